#pragma once

// cuDNN 9's calls for one recurrent layer. Defined only with AUTODIFF_WITH_CUDNN.

#include <memory>

#include "cuda/step_order.hpp"

namespace autodiff::gpu {

/// In cuDNN's own arrangement: rows packed, states by rank, and the weights in one vector. The
/// backward calls need the same inputs as the forward call, and its outputs.
struct CudnnOperands {
  Tensor x;
  CellState<Tensor> initial;
  Tensor weights;
  Tensor y;
  Tensor reserve;  ///< Undefined in inference.
};

struct CudnnMode {
  bool training;
  bool tf32;
};

/// A layer and a batch, described to cuDNN. Sizes are in elements.
class CudnnLayer {
 public:
  CudnnLayer(const CellLayer& layer, const StepOrder& order, CudnnMode mode);
  ~CudnnLayer();

  [[nodiscard]] Index weights_size() const;
  [[nodiscard]] Index reserve_size() const;

  struct Addresses {
    void* matrix;
    void* bias;
  };

  /// Where one gate lies in a vector of weights. The gates on the input's side have the first ids.
  [[nodiscard]] Addresses locate(const Tensor& weights, Index direction, Index id) const;

  void forward(CudnnOperands& operands, CellState<Tensor>& final_state) const;

  /// Rewrites the reserve, so it runs once, and before `add_weight_gradients`.
  void backprop_data(CudnnOperands& operands, const Tensor& dy, const CellState<Tensor>& dfinal,
                     Tensor& dx, CellState<Tensor>& dinitial) const;

  void add_weight_gradients(CudnnOperands& operands, Tensor& dweights) const;

 private:
  struct Description;
  std::unique_ptr<const Description> description_;
};

/// Opens cuDNN and finds every function that `CudnnLayer` calls, which needs no GPU.
void load_cudnn();

}  // namespace autodiff::gpu
