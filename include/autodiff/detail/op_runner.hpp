#pragma once

// The templates behind `apply`: they run an op's forward, and move the op onto the tape.

#include <array>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "autodiff/core/error.hpp"
#include "autodiff/detail/recorded_op.hpp"

namespace autodiff::detail {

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
  /// What `apply` gives for an op whose forward takes these values.
  template <class Op, class... Values>
  using Result = std::conditional_t<
      std::is_same_v<std::decay_t<decltype(std::declval<Op&>().forward(
                         std::declval<Forward&>(), std::declval<const Values&>()...))>,
                     Tensor>,
      Var, std::vector<Var>>;

  /// `Inputs` is OneByOne or AsList: how the op's functions take their inputs.
  template <class Inputs, class Op, class... Values>
  static Result<Op, Values...> run(Op& op, std::span<const Var* const> inputs,
                                   const Values&... values) {
#ifdef AUTODIFF_LIST_OPS
    if constexpr (!std::is_member_pointer_v<decltype(&Op::name)>) static_cast<void>(listed_op<Op>);
#endif
    const std::string_view name = op.name;
    try {
      Forward call(name, inputs, backprop_of<Op>());
      if constexpr (HasRule<Op, Rule::reference>) {
        if (call.needs_rule_) return Inputs::reference(op, inputs);
      }
      if (any_thread_traces()) [[unlikely]] {
        call.begin_traced(copy_of<!std::is_same_v<Result<Op, Values...>, Var>, Inputs>(op),
                          author_of<Op, Values...>());
      }
      auto result = op.forward(call, values...);
      if constexpr (std::is_same_v<decltype(result), Tensor>) {
        Var output(std::move(result));
        call.finish(record<false, Inputs>(call, op), {&output, 1});
        return output;
      } else {
        std::vector<Var> outputs(result.begin(), result.end());
        call.finish(record<true, Inputs>(call, op), outputs);
        return outputs;
      }
    } catch (Error& error) {
      error.add_context(name);
      throw;
    }
  }

  template <class Numbers>
  struct OneByOne;

  template <std::size_t... Number>
  struct OneByOne<std::index_sequence<Number...>> {
    template <class Op>
    static auto run(Op op, [[maybe_unused]] std::span<const Var> inputs) {
      return run_on_vars(op, inputs[Number]...);
    }

    template <class Op>
    static auto reference(Op& op, [[maybe_unused]] std::span<const Var* const> inputs) {
      return op.reference(*inputs[Number]...);
    }
  };

  struct AsList {
    template <class Op>
    static Result<Op, std::span<const Tensor>> run(Op op, std::span<const Var> inputs) {
      std::vector<const Var*> pointers(inputs.size());
      std::vector<Tensor> values(inputs.size());
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        pointers[i] = &inputs[i];
        values[i] = inputs[i].value();
      }
      return OpRunner::run<AsList>(op, pointers, std::span<const Tensor>(values));
    }

    template <class Op>
    static auto reference(Op& op, std::span<const Var* const> inputs) {
      std::vector<Var> vars(inputs.size());
      for (std::size_t i = 0; i < inputs.size(); ++i) vars[i] = *inputs[i];
      return op.reference(std::span<const Var>(vars));
    }
  };

  template <class Op, class... Vars>
  static Result<Op, std::conditional_t<true, Tensor, Vars>...> run_on_vars(Op& op,
                                                                           const Vars&... inputs) {
    const std::array<const Var*, sizeof...(Vars)> pointers{&inputs...};
    return run<OneByOne<std::index_sequence_for<Vars...>>>(op, pointers, inputs.value()...);
  }

  template <bool ManyOutputs, class Inputs, class Op>
  static RecordedOp* copy_of([[maybe_unused]] const Op& op) {
    if constexpr (std::is_copy_constructible_v<Op>) {
      return new Recorded<Op, ManyOutputs, Inputs>(Op(op));
    } else {
      return nullptr;
    }
  }

  template <class Op, class... Values>
  static constexpr Author author_of() {
#ifdef AUTODIFF_LIBRARY
    return Author::library;
#else
    constexpr bool is_stateless = requires(const Op& op, Forward& call, const Values&... values) {
      op.forward(call, values...);
    };
    return is_stateless ? Author::user_stateless : Author::user;
#endif
  }

  template <bool ManyOutputs, class Inputs, class Op>
  static RecordedOp* record([[maybe_unused]] Forward& call, [[maybe_unused]] Op& op) {
    if constexpr (HasBackprop<Op> || hooks_of<Op>().has_rule()) {
      using Record = Recorded<Op, ManyOutputs, Inputs>;
      if (call.recording()) {
        return new (call.allocate(sizeof(Record), alignof(Record))) Record(std::move(op));
      }
    }
    return nullptr;
  }
};

}  // namespace autodiff::detail
