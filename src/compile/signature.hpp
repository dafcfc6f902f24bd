#pragma once

#include <typeinfo>

#include "autodiff/detail/compiled.hpp"
#include "cpu/steps.hpp"
#include "tape/state.hpp"

namespace autodiff::compiler {

/// All that a program assumes of a call.
class Signature {
 public:
  Signature(const detail::FlatCall& call, std::span<const Var> arguments,
            const detail::TapeState& home);

  [[nodiscard]] bool fits(const detail::FlatCall& call, std::span<const Var> arguments,
                          const detail::TapeState& home) const;

  /// As in "(float32 [3], tracked float64 [])".
  [[nodiscard]] std::string text() const;

  /// Of the shapes and lengths.
  static std::size_t hash(std::span<const Var> arguments);

 private:
  struct Form {
    bool defined = false;
    bool tracked = false;
    bool is_on_tape = false;
    const detail::ParameterState* parameter = nullptr;
    DType dtype = DType::f32;
    Shape shape;
    Layout layout;
  };

  struct Setting {
    Setting(const detail::FlatCall& flat, const detail::TapeState& home)
        : call(&typeid(flat)), mode(home.mode), records(home.records()) {}
    friend bool operator==(const Setting&, const Setting&) = default;

    const std::type_info* call;
    Mode mode;
    bool records;
    const StepLoops* instruction_set = &StepLoops::host();
  };

  Setting setting_;
  std::vector<Form> arguments_;
};

}  // namespace autodiff::compiler
