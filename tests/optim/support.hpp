#pragma once

#include "autodiff/ops/embedding.hpp"
#include "autodiff/optim/optimizer.hpp"
#include "autodiff/tape/tape.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

/// Gives a table a sparse gradient: dy[n] for row ids[n].
inline void look_up(const Parameter& table, const Tensor& ids, const Tensor& dy) {
  Tape tape;
  tape.backward(gather_add(tape.parameter(table), tape.input(ids)), dy);
}

inline Optimizer make_optimizer(std::string_view kind, const std::vector<Parameter>& parameters,
                                const OptimizerOptions& options) {
  if (kind == "SGD") return SGD(parameters, options);
  if (kind == "Adam") return Adam(parameters, options);
  return RAdam(parameters, options);
}

}  // namespace autodiff::test
