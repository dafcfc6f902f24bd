// Maxout, alone and as the end of a window layer, which here is one dense product by cuBLAS.

#include "kernels/maxout.hpp"

#include "cuda/families.hpp"
#include "cuda/launch.cuh"
#include "cuda/scalar.cuh"
#include "kernels/dense.hpp"
#include "kernels/window.hpp"
#include "kernels/window_maxout.hpp"

namespace autodiff::gpu {
namespace {

/// `bias` is broadcast along x. Both it and `result.which` may be undefined.
template <class T>
void best_pieces(const Tensor& x, const Tensor& bias, Index pieces, MaxoutResult& result) {
  const T* values = input<T>(x);
  const T* biases = optional_input<T>(bias);
  const Index outputs = bias.defined() ? bias.size() / pieces : 1;
  T* y = output<T>(result.y);
  auto* which = optional_output<std::int32_t>(result.which);
  for_each(x.device(), result.y.size(), [=] __device__(Index i) {
    const Index first_bias = i % outputs * pieces;
    T best = 0;
    std::int32_t winner = 0;
    for (std::int32_t piece = 0; piece < pieces; ++piece) {
      T candidate = values[i * pieces + piece];
      if (biases != nullptr) candidate += biases[first_bias + piece];
      if (piece > 0 && !beats(candidate, best)) continue;
      best = candidate;
      winner = piece;
    }
    y[i] = best;
    if (which != nullptr) which[i] = winner;
  });
}

template <class T>
void spread_to_winners(const Tensor& dy, const Tensor& which, Index pieces, Into dx) {
  const T* arriving = input<T>(dy);
  const auto* winners = input<std::int32_t>(which);
  const Sink<T> sink(dx);
  const Alarm alarm(dy.device(), "maxout: which names piece {} of {}");
  for_each(dy.device(), dy.size(), pieces, [=] __device__(Index i, Index piece) {
    if (winners[i] < 0 || winners[i] >= pieces) alarm.raise(winners[i], pieces);
    sink.put(i * pieces + piece, piece == winners[i] ? arriving[i] : T(0));
  });
}

struct DeviceMaxout final : MaxoutKernels {
  void maxout(const Tensor& x, MaxoutResult& result) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { best_pieces<T>(x, {}, x.shape(-1), result); });
  }

  void backprop_maxout(const Tensor& dy, const Tensor& which, Into dx) const override {
    with_real_type(dy.dtype(),
                   [&]<class T>(T) { spread_to_winners<T>(dy, which, dx.tensor->shape(-1), dx); });
  }
};

/// A window layer as three matrices: pieces = windows weight'.
struct Unfolded {
  explicit Unfolded(const WindowMaxout& of_layer)
      : layer(of_layer),
        device(layer.x.device()),
        weight(layer.weight.reshape({layer.outputs() * layer.pieces(), layer.depth()})),
        pieces(rows_of(weight.shape(0))) {}

  [[nodiscard]] Tensor rows_of(Index width) const {
    return empty({layer.rows(), width}, layer.x.dtype(), device);
  }

  [[nodiscard]] Tensor windows() const {
    if (layer.window == 0) return layer.x;
    Tensor wide = rows_of(layer.depth());
    kernels<WindowKernels>(device).seq2col(layer.x, layer.window, layer.layout, wide);
    return wide;
  }

  const WindowMaxout& layer;
  Device device;
  Tensor weight;
  Tensor pieces;
};

struct DeviceWindowMaxout final : WindowMaxoutKernels {
  void forward(const WindowMaxout& layer, const Tensor& bias, MaxoutResult& result) const override {
    Unfolded all(layer);
    kernels<DenseKernels>(all.device).affine(all.windows(), all.weight, {}, all.pieces);
    with_real_type(bias.dtype(),
                   [&]<class T>(T) { best_pieces<T>(all.pieces, bias, layer.pieces(), result); });
  }

  void backprop(const WindowMaxout& layer, const Tensor& dy, const Tensor& which, Into dx,
                Into dweight, Into dbias) const override {
    Unfolded all(layer);
    const auto& dense = kernels<DenseKernels>(all.device);
    with_real_type(dy.dtype(), [&]<class T>(T) {
      spread_to_winners<T>(dy, which, layer.pieces(), overwrite(all.pieces));
    });
    if (dbias) dense.column_sums(all.pieces, dbias);
    if (dweight) {
      Tensor matrix = dweight.tensor->reshape(all.weight.shape());
      dense.gemm(all.pieces, all.windows(), {.transpose_a = true}, {&matrix, dweight.write});
    }
    if (!dx) return;
    if (layer.window == 0) return dense.gemm(all.pieces, all.weight, {}, dx);
    Tensor dwindows = all.rows_of(layer.depth());
    dense.gemm(all.pieces, all.weight, {}, overwrite(dwindows));
    kernels<WindowKernels>(all.device).backprop_seq2col(dwindows, layer.window, layer.layout, dx);
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(MaxoutKernels, DeviceMaxout)
AUTODIFF_DEVICE_KERNELS(WindowMaxoutKernels, DeviceWindowMaxout)

}  // namespace autodiff::gpu
