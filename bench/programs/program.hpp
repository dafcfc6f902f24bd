#pragma once

// A program is a function of Vars, with the data to call it on.

#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "autodiff/autodiff.hpp"

namespace bench {

namespace ad = autodiff;
using ad::DType, ad::Index, ad::Tensor, ad::Var;

enum class Mode { plain, compiled };

class Program {
 public:
  virtual ~Program() = default;

  // Appends the results to `kept`. Without it, nothing is allocated but by the function.
  virtual void call(Mode mode, std::vector<Tensor>* kept) = 0;
  virtual std::string explain() = 0;
};

template <class Function, std::size_t Count>
class ProgramOf final : public Program {
 public:
  ProgramOf(const Function& function, std::array<Tensor, Count> arguments)
      : plain_(function), compiled_(ad::compile(function)), arguments_(std::move(arguments)) {}

  void call(Mode mode, std::vector<Tensor>* kept) override {
    if (mode == Mode::plain) {
      keep(std::apply(plain_, arguments_), kept);
    } else {
      keep(std::apply(compiled_, arguments_), kept);
    }
  }

  std::string explain() override { return compiled_.explain(); }

 private:
  template <class Result>
  static void keep(const Result& result, std::vector<Tensor>* kept) {
    if (kept == nullptr) return;
    if constexpr (requires { std::tuple_size<Result>::value; }) {
      for (const auto& part : result) keep(part, kept);
    } else {
      kept->push_back(Var(result).value());
    }
  }

  Function plain_;
  decltype(ad::compile(std::declval<const Function&>())) compiled_;
  std::array<Tensor, Count> arguments_;
};

template <class Function, class... Arguments>
std::unique_ptr<Program> program(const Function& function, Arguments&&... arguments) {
  return std::make_unique<ProgramOf<Function, sizeof...(Arguments)>>(
      function, std::array<Tensor, sizeof...(Arguments)>{std::forward<Arguments>(arguments)...});
}

struct NamedProgram {
  std::string name;
  std::unique_ptr<Program> (*make)();
};

// Each list is in the file of that name.
std::vector<NamedProgram> array_programs();
std::vector<NamedProgram> derivative_programs();
std::vector<NamedProgram> field_programs();

// The same numbers as `data` and `real` give in peers/framework.py.
inline Tensor data(const ad::Shape& shape, int seed, double scale, DType type = DType::f64) {
  std::vector<double> values(shape.size());
  for (Index i = 0; i < shape.size(); ++i) {
    values[i] = scale * std::sin(seed + 0.37 * static_cast<double>(i) +
                                 1.3 * static_cast<double>(i * i % 101));
  }
  return ad::tensor(values, shape).to(type);
}

inline Tensor real(const ad::Shape& shape, int seed, double scale) {
  return data(shape, seed, scale, DType::f32);
}

}  // namespace bench
