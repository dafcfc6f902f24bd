#pragma once

#include "autodiff/ops/recurrent.hpp"

namespace autodiff {

/// `recurrent`, made of ordinary ops. `inputs` has the settings, and the values of the other three.
RecurrentOutput recurrent_reference(const RecurrentInputs& inputs, const Var& x,
                                    std::span<const CellWeights<Var>> weights,
                                    const RecurrentState& initial);

}  // namespace autodiff
