#pragma once

// The templates behind `apply`: they run an op's forward, and move the op onto the tape.

#include <array>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "autodiff/core/error.hpp"
#include "autodiff/tape/op_call.hpp"

namespace autodiff::detail {

class RecordedOp {
 public:
  virtual ~RecordedOp() = default;
  virtual void backprop(Backward& call, std::span<const Tensor> dy) = 0;
};

struct WithBackprop {
  int backprop;
};

// The name is ambiguous here if the op has it too, however it is declared there. So a backprop that
// is overloaded gets called, and one that is private or takes other types does not compile.
template <class Op>
struct BackpropProbe : std::conditional_t<std::is_final_v<Op>, std::false_type, Op>,
                       WithBackprop {};

template <class Op>
concept HasBackprop = (requires { &Op::backprop; }) ||
                      !(requires { &BackpropProbe<Op>::backprop; });

template <class Op>
concept HasBackward = std::is_member_function_pointer_v<decltype(&Op::backward)> ||
    std::is_function_v<decltype(Op::backward)>;

template <class Op>
inline constexpr Backprop backprop_of = HasBackprop<Op>   ? Backprop::present
                                        : HasBackward<Op> ? Backprop::misnamed
                                                          : Backprop::none;

template <class Op, bool ManyOutputs>
class Recorded final : public RecordedOp {
 public:
  explicit Recorded(Op&& op) : op_(std::move(op)) {}

  void backprop(Backward& call, std::span<const Tensor> dy) override {
    if constexpr (ManyOutputs) {
      op_.backprop(call, dy);
    } else {
      op_.backprop(call, dy[0]);
    }
  }

 private:
  Op op_;
};

/// The names of the library's own ops, so that its tests can tell that they reach every one. An op
/// is listed because code applies it, whether or not that code runs.
struct ListedOp {
  explicit ListedOp(std::string_view op) noexcept : name(op), next(std::exchange(first, this)) {}

  static inline const ListedOp* first = nullptr;
  std::string_view name;
  const ListedOp* next;
};

template <class Op>
inline const ListedOp listed_op(Op::name);

struct OpRunner {
  template <class Op, class... Values>
  static auto run(Op& op, std::span<const Var* const> inputs, const Values&... values) {
#ifdef AUTODIFF_LIST_OPS
    if constexpr (!std::is_member_pointer_v<decltype(&Op::name)>) static_cast<void>(listed_op<Op>);
#endif
    const std::string_view name = op.name;
    try {
      Forward call(name, inputs, backprop_of<Op>);
      auto result = op.forward(call, values...);
      if constexpr (std::is_same_v<decltype(result), Tensor>) {
        Var output(std::move(result));
        call.finish(record<false>(call, op), {&output, 1});
        return output;
      } else {
        std::vector<Var> outputs(result.begin(), result.end());
        call.finish(record<true>(call, op), outputs);
        return outputs;
      }
    } catch (Error& error) {
      error.add_context(name);
      throw;
    }
  }

  template <class Op, class... Vars>
  static auto run_on_vars(Op& op, const Vars&... inputs) {
    const std::array<const Var*, sizeof...(Vars)> pointers{&inputs...};
    return run(op, pointers, inputs.value()...);
  }

  template <bool ManyOutputs, class Op>
  static RecordedOp* record([[maybe_unused]] Forward& call, [[maybe_unused]] Op& op) {
    if constexpr (HasBackprop<Op>) {
      using Record = Recorded<Op, ManyOutputs>;
      if (call.recording()) {
        return new (call.allocate(sizeof(Record), alignof(Record))) Record(std::move(op));
      }
    }
    return nullptr;
  }
};

}  // namespace autodiff::detail
