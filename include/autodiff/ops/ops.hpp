#pragma once

// All kernels, without a tape.

#include "autodiff/ops/accumulate.hpp"
#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/attention.hpp"
#include "autodiff/ops/crf.hpp"
#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/diagonal.hpp"
#include "autodiff/ops/dropout.hpp"
#include "autodiff/ops/einsum.hpp"
#include "autodiff/ops/embedding.hpp"
#include "autodiff/ops/linalg.hpp"
#include "autodiff/ops/loss.hpp"
#include "autodiff/ops/matmul.hpp"
#include "autodiff/ops/maxout.hpp"
#include "autodiff/ops/norm.hpp"
#include "autodiff/ops/packing.hpp"
#include "autodiff/ops/pooling.hpp"
#include "autodiff/ops/position.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/recurrent.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/ops/scan.hpp"
#include "autodiff/ops/select.hpp"
#include "autodiff/ops/shaping.hpp"
#include "autodiff/ops/softmax.hpp"
#include "autodiff/ops/sort.hpp"
#include "autodiff/ops/statistics.hpp"
#include "autodiff/ops/update.hpp"
#include "autodiff/ops/window.hpp"

namespace autodiff {

/// Every kernel, callable without a tape: `Ops::seq2col(x, 1)` and `Ops::backprop_seq2col(...)`.
/// Each checks its operands before it writes anything, and runs on their device. A backprop takes
/// dy, the gradient of the result, and puts each operand's gradient Into a destination.
///
/// The kernels are declared beside their ops, in base structs whose names may change, so call them
/// through `Ops`.
struct Ops final : AccumulateOps,
                   ActivationOps,
                   ArithmeticOps,
                   AttentionOps,
                   CRFOps,
                   DenseOps,
                   DropoutOps,
                   EmbeddingOps,
                   LossOps,
                   MatmulOps,
                   MaxoutOps,
                   NormOps,
                   PackingOps,
                   PoolingOps,
                   PositionOps,
                   RearrangeOps,
                   RecurrentOps,
                   ReduceOps,
                   SoftmaxOps,
                   UpdateOps,
                   WindowOps {};

}  // namespace autodiff
