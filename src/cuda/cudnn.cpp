#ifdef AUTODIFF_WITH_CUDNN

#include "cuda/cudnn.hpp"

#include <cudnn.h>

#include "autodiff/core/cuda.hpp"
#include "core/fail.hpp"
#include "cuda/blas.hpp"
#include "cuda/context.hpp"
#include "cuda/library.hpp"

namespace autodiff::gpu {
namespace {

struct Cudnn {
  Library library{"cudnn", CUDNN_MAJOR};
  AUTODIFF_IMPORT(cudnnCreate);
  AUTODIFF_IMPORT(cudnnSetStream);
  AUTODIFF_IMPORT(cudnnGetErrorString);
  AUTODIFF_IMPORT(cudnnGetLastErrorString);
  AUTODIFF_IMPORT(cudnnCreateDropoutDescriptor);
  AUTODIFF_IMPORT(cudnnSetDropoutDescriptor);
  AUTODIFF_IMPORT(cudnnCreateTensorDescriptor);
  AUTODIFF_IMPORT(cudnnSetTensorNdDescriptor);
  AUTODIFF_IMPORT(cudnnDestroyTensorDescriptor);
  AUTODIFF_IMPORT(cudnnCreateRNNDescriptor);
  AUTODIFF_IMPORT(cudnnSetRNNDescriptor_v8);
  AUTODIFF_IMPORT(cudnnDestroyRNNDescriptor);
  AUTODIFF_IMPORT(cudnnCreateRNNDataDescriptor);
  AUTODIFF_IMPORT(cudnnSetRNNDataDescriptor);
  AUTODIFF_IMPORT(cudnnDestroyRNNDataDescriptor);
  AUTODIFF_IMPORT(cudnnGetRNNWeightSpaceSize);
  AUTODIFF_IMPORT(cudnnGetRNNWeightParams);
  AUTODIFF_IMPORT(cudnnGetRNNTempSpaceSizes);
  AUTODIFF_IMPORT(cudnnRNNForward);
  AUTODIFF_IMPORT(cudnnRNNBackwardData_v8);
  AUTODIFF_IMPORT(cudnnRNNBackwardWeights_v8);
};

const Cudnn& cudnn() {
  static const auto* const loaded = new Cudnn;
  return *loaded;
}

void check(cudnnStatus_t status, std::string_view call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  forget_last_error();
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    fail<OutOfMemoryError>("{}: out of memory", call);
  }
  std::array<char, 512> reason{};
  cudnn().cudnnGetLastErrorString(reason.data(), reason.size() - 1);
  fail<DeviceError>("{} failed: {} ({})", call, cudnn().cudnnGetErrorString(status), reason.data());
}

#define AUTODIFF_CUDNN(name, ...) check(cudnn().name(__VA_ARGS__), #name)

struct Handle {
  explicit Handle(Device device) {
    load_cublas();  // cuDNN opens part of cuBLAS by its bare name, and may not know the toolkit's
                    // folder
    AUTODIFF_CUDNN(cudnnCreate, &raw);
    AUTODIFF_CUDNN(cudnnSetStream, raw, context(device).stream());
    AUTODIFF_CUDNN(cudnnCreateDropoutDescriptor, &no_dropout);
    AUTODIFF_CUDNN(cudnnSetDropoutDescriptor, no_dropout, raw, 0, nullptr, 0, 0);
  }

  cudnnHandle_t raw = nullptr;
  cudnnDropoutDescriptor_t no_dropout = nullptr;  // the caller drops out between layers
  std::mutex mutex;                               // a handle serves one thread at a time
};

template <class Struct>
using Descriptor = std::unique_ptr<Struct, cudnnStatus_t (*)(Struct*)>;

template <class Struct>
Descriptor<Struct> make(cudnnStatus_t (*create)(Struct**), cudnnStatus_t (*destroy)(Struct*)) {
  Struct* made = nullptr;
  check(create(&made), "creating a cuDNN descriptor");
  return {made, destroy};
}

Descriptor<cudnnTensorStruct> tensor_descriptor() {
  return make(cudnn().cudnnCreateTensorDescriptor, cudnn().cudnnDestroyTensorDescriptor);
}

int narrow(Index size) { return static_cast<int>(size); }  // see suits_cudnn

cudnnDataType_t data_type(const CellLayer& layer) {
  return by_real_type(layer.x.dtype(), CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE);
}

auto describe_cells(const CellLayer& layer, bool tf32, cudnnDropoutDescriptor_t dropout) {
  constexpr std::array modes{CUDNN_RNN_RELU, CUDNN_RNN_TANH, CUDNN_LSTM, CUDNN_GRU};  // as in Cell
  const cudnnDataType_t type = data_type(layer);
  // Unlike cuBLAS, cuDNN allows TF32 by default.
  const auto math = type == CUDNN_DATA_FLOAT && !tf32 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH;
  const int hidden = narrow(layer.hidden());
  auto cells = make(cudnn().cudnnCreateRNNDescriptor, cudnn().cudnnDestroyRNNDescriptor);
  AUTODIFF_CUDNN(cudnnSetRNNDescriptor_v8, cells.get(), CUDNN_RNN_ALGO_STANDARD,
                 modes.at(static_cast<int>(layer.cell)), CUDNN_RNN_DOUBLE_BIAS,
                 layer.directions.size() == 2 ? CUDNN_BIDIRECTIONAL : CUDNN_UNIDIRECTIONAL,
                 CUDNN_LINEAR_INPUT, type, type, math, narrow(layer.x.shape(1)), hidden,
                 /*projSize=*/hidden, /*numLayers=*/1, dropout, CUDNN_RNN_PADDED_IO_DISABLED);
  return cells;
}

auto describe_rows(const CellLayer& layer, const StepOrder& order, Index width) {
  auto rows = make(cudnn().cudnnCreateRNNDataDescriptor, cudnn().cudnnDestroyRNNDataDescriptor);
  AUTODIFF_CUDNN(cudnnSetRNNDataDescriptor, rows.get(), data_type(layer),
                 CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, narrow(order.steps()),
                 narrow(order.live()), narrow(width), order.lengths_on_host(), nullptr);
  return rows;
}

auto describe_state(const CellLayer& layer, const StepOrder& order) {
  const std::array sizes{narrow(std::ssize(layer.directions)), narrow(order.live()),
                         narrow(layer.hidden())};
  const std::array strides{sizes[1] * sizes[2], sizes[2], 1};
  auto state = tensor_descriptor();
  AUTODIFF_CUDNN(cudnnSetTensorNdDescriptor, state.get(), data_type(layer), 3, sizes.data(),
                 strides.data());
  return state;
}

const void* in(const Tensor& tensor) { return tensor.defined() ? input<void>(tensor) : nullptr; }
void* out(Tensor& tensor) { return tensor.defined() ? output<void>(tensor) : nullptr; }

}  // namespace

struct CudnnLayer::Description {
  // Buffer sizes are queried for every batch, since a smaller batch may need larger ones.
  Description(const CellLayer& layer, const StepOrder& order, CudnnMode chosen)
      : device(layer.x.device()),
        dtype(layer.x.dtype()),
        handle(per_device<Handle>(device)),
        mode(chosen.training ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE),
        lengths(order.lengths_on_device()),
        cells(describe_cells(layer, chosen.tf32, handle.no_dropout)),
        x(describe_rows(layer, order, layer.x.shape(1))),
        y(describe_rows(layer, order, std::ssize(layer.directions) * layer.hidden())),
        state(describe_state(layer, order)) {
    const auto lock = claim();
    AUTODIFF_CUDNN(cudnnGetRNNWeightSpaceSize, handle.raw, cells.get(), &weight_bytes);
    AUTODIFF_CUDNN(cudnnGetRNNTempSpaceSizes, handle.raw, cells.get(), mode, x.get(), &work_bytes,
                   &reserve_bytes);
  }

  [[nodiscard]] std::unique_lock<std::mutex> claim() const {
    make_current(device);
    return std::unique_lock(handle.mutex);
  }

  [[nodiscard]] Index elements(std::size_t bytes) const {
    return static_cast<Index>((bytes + size_of(dtype) - 1) / size_of(dtype));
  }

  [[nodiscard]] Tensor workspace() const { return empty({elements(work_bytes)}, dtype, device); }

  Device device;
  DType dtype;
  Handle& handle;
  cudnnForwardMode_t mode;
  const std::int32_t* lengths;  // owned by the layout, and freed in stream order
  Descriptor<cudnnRNNStruct> cells;
  Descriptor<cudnnRNNDataStruct> x;
  Descriptor<cudnnRNNDataStruct> y;
  Descriptor<cudnnTensorStruct> state;
  Descriptor<cudnnTensorStruct> matrix = tensor_descriptor();  // for `locate` to write to
  Descriptor<cudnnTensorStruct> bias = tensor_descriptor();
  std::size_t weight_bytes = 0;
  std::size_t work_bytes = 0;
  std::size_t reserve_bytes = 0;
};

CudnnLayer::CudnnLayer(const CellLayer& layer, const StepOrder& order, CudnnMode mode)
    : description_(std::make_unique<Description>(layer, order, mode)) {}

CudnnLayer::~CudnnLayer() = default;

Index CudnnLayer::weights_size() const {
  return description_->elements(description_->weight_bytes);
}

Index CudnnLayer::reserve_size() const {
  return description_->elements(description_->reserve_bytes);
}

CudnnLayer::Addresses CudnnLayer::locate(const Tensor& weights, Index direction, Index id) const {
  const Description& d = *description_;
  const auto lock = d.claim();
  Addresses found{};
  AUTODIFF_CUDNN(cudnnGetRNNWeightParams, d.handle.raw, d.cells.get(), narrow(direction),
                 d.weight_bytes, in(weights), narrow(id), d.matrix.get(), &found.matrix,
                 d.bias.get(), &found.bias);
  return found;
}

void CudnnLayer::forward(CudnnOperands& operands, CellState<Tensor>& final_state) const {
  const Description& d = *description_;
  Tensor work = d.workspace();
  const auto lock = d.claim();
  AUTODIFF_CUDNN(cudnnRNNForward, d.handle.raw, d.cells.get(), d.mode, d.lengths, d.x.get(),
                 in(operands.x), d.y.get(), out(operands.y), d.state.get(), in(operands.initial.h),
                 out(final_state.h), d.state.get(), in(operands.initial.c), out(final_state.c),
                 d.weight_bytes, in(operands.weights), d.work_bytes, out(work), d.reserve_bytes,
                 out(operands.reserve));
}

void CudnnLayer::backprop_data(CudnnOperands& operands, const Tensor& dy,
                               const CellState<Tensor>& dfinal, Tensor& dx,
                               CellState<Tensor>& dinitial) const {
  const Description& d = *description_;
  Tensor work = d.workspace();
  const auto lock = d.claim();
  AUTODIFF_CUDNN(cudnnRNNBackwardData_v8, d.handle.raw, d.cells.get(), d.lengths, d.y.get(),
                 in(operands.y), in(dy), d.x.get(), out(dx), d.state.get(), in(operands.initial.h),
                 in(dfinal.h), out(dinitial.h), d.state.get(), in(operands.initial.c), in(dfinal.c),
                 out(dinitial.c), d.weight_bytes, in(operands.weights), d.work_bytes, out(work),
                 d.reserve_bytes, out(operands.reserve));
}

void CudnnLayer::add_weight_gradients(CudnnOperands& operands, Tensor& dweights) const {
  const Description& d = *description_;
  Tensor work = d.workspace();
  const auto lock = d.claim();
  AUTODIFF_CUDNN(cudnnRNNBackwardWeights_v8, d.handle.raw, d.cells.get(), CUDNN_WGRAD_MODE_ADD,
                 d.lengths, d.x.get(), in(operands.x), d.state.get(), in(operands.initial.h),
                 d.y.get(), in(operands.y), d.weight_bytes, out(dweights), d.work_bytes, out(work),
                 d.reserve_bytes, out(operands.reserve));
}

void load_cudnn() { cudnn(); }

}  // namespace autodiff::gpu

#endif
