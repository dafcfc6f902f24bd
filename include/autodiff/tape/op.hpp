#pragma once

// How to write an op. The library's ops are written in the same way.
//
// An op is a struct. Its fields are its attributes, and what its backprop needs from its forward:
//
//     struct Tanh {
//       static constexpr std::string_view name = "tanh";  // must outlive the tape
//       Saved output;
//
//       Tensor forward(Forward& call, const Tensor& x);   // one parameter per input
//       void backprop(Backward& call, const Tensor& dy) const;
//     };
//     Var tanh(const Var& x) { return apply(Tanh{}, x); }
//
// An op with several outputs returns a `std::vector<Tensor>`, and its backprop takes a
// `std::span<const Tensor>`, in which an unused real output has zeros. Neither function may write
// to its inputs or to dy. For forward mode and higher derivatives the op needs a rule too
// (rule.hpp), which can stand in for the backprop. An op with neither gives constants; if it saves
// a tensor or has a `backward`, a tracked input throws StateError.

#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include "autodiff/detail/op_runner.hpp"
#include "autodiff/tape/op_call.hpp"
#include "autodiff/tape/rule.hpp"

namespace autodiff {

/// Runs the op on Vars, tensors or ragged batches, and records it if any input is tracked. Returns
/// a Var, or a `std::vector<Var>` for an op with several outputs. Throws StateError if the inputs
/// are on unrelated tapes, or on one that has ended.
template <class Op, std::convertible_to<Var>... Inputs>
auto apply(Op op, const Inputs&... inputs) {
  return detail::OpRunner::run_on_vars(op, static_cast<const Var&>(inputs)...);
}

/// As `apply`, for any number of inputs. The op's forward takes a `std::span<const Tensor>`.
template <class Op>
auto apply_list(Op op, std::span<const Var> inputs) {
  return detail::OpRunner::AsList::run(std::move(op), inputs);
}

}  // namespace autodiff
