// A stand-in for the calls of cuDNN that take a handle. The descriptors are the real library's,
// which needs no driver for them, and so are the checks of packed lengths. The stand-in holds its
// caller to the other documented rules: weights lie at odd offsets, their gradients are only added
// to, the workspace's size goes up and down with the batch and nothing in it survives a call, and a
// reserve serves one backward pass, data first, with the operands and the maths of its forward
// pass.

#ifdef AUTODIFF_WITH_CUDNN

#include "simulator/cudnn_call.hpp"

namespace autodiff::simulator {
namespace {

thread_local std::string last_refusal;

template <class Body>
cudnnStatus_t checked(cudnnHandle_t handle, const Body& body) {
  const auto lock = lock_machine();
  try {
    int device = 0;
    cudaGetDevice(&device);
    require(device == handle->device, "the handle belongs to another device");
    body();
    return CUDNN_STATUS_SUCCESS;
  } catch (const std::invalid_argument& refusal) {
    last_refusal = refusal.what();
    return CUDNN_STATUS_BAD_PARAM;
  }
}

template <class T>
const T* as(const void* data) {
  return static_cast<const T*>(data);
}

template <class T>
T* as(void* data) {
  return static_cast<T*>(data);
}

void require_unchanged(bool unchanged) {
  if (!unchanged) fault("cuDNN's backward pass was not given what its forward pass had");
}

cudnnStatus_t forward(cudnnHandle_t handle, cudnnRNNDescriptor_t cells, cudnnForwardMode_t mode,
                      const std::int32_t* lengths, cudnnRNNDataDescriptor_t x_rows, const void* x,
                      cudnnRNNDataDescriptor_t y_rows, void* y, cudnnTensorDescriptor_t h,
                      const void* hx, void* hy, cudnnTensorDescriptor_t c, const void* cx, void* cy,
                      std::size_t weight_size, const void* w, std::size_t work_size, void* work,
                      std::size_t reserve_size, void* reserve) {
  return checked(handle, [&] {
    const Call call(cells, x_rows);
    call.check_output(y_rows);
    call.check_state(h, {hx, hy});
    call.check_state(c, {cx, cy});
    Call::check_array(x, call.x_bytes());
    Call::check_array(y, call.y_bytes());
    Call::check_space(w, weight_size, call.weight_bytes());
    const bool training = mode == CUDNN_FWD_MODE_TRAINING;
    require(!training || reserve != nullptr, "training needs a reserve");
    call.run(handle, lengths, work_size, work, reserve_size, training ? reserve : nullptr,
             [=]<class T>(const PlainRnn<T>& rnn, Stamp& stamp) {
               rnn.forward(as<T>(w), as<T>(x), as<T>(hx), as<T>(cx), as<T>(y), as<T>(hy),
                           as<T>(cy));
               stamp = call.stamp(x, y, hx, cx, w);
             });
  });
}

cudnnStatus_t backward_data(cudnnHandle_t handle, cudnnRNNDescriptor_t cells,
                            const std::int32_t* lengths, cudnnRNNDataDescriptor_t y_rows,
                            const void* y, const void* dy, cudnnRNNDataDescriptor_t x_rows,
                            void* dx, cudnnTensorDescriptor_t h, const void* hx, const void* dhy,
                            void* dhx, cudnnTensorDescriptor_t c, const void* cx, const void* dcy,
                            void* dcx, std::size_t weight_size, const void* w,
                            std::size_t work_size, void* work, std::size_t reserve_size,
                            void* reserve) {
  return checked(handle, [&] {
    const Call call(cells, x_rows);
    call.check_output(y_rows);
    call.check_state(h, {hx, dhy, dhx});
    call.check_state(c, {cx, dcy, dcx});
    Call::check_array(dx, call.x_bytes());
    for (const void* array : {y, dy}) Call::check_array(array, call.y_bytes());
    Call::check_space(w, weight_size, call.weight_bytes());
    require(reserve != nullptr, "training needs a reserve");
    call.run(handle, lengths, work_size, work, reserve_size, reserve,
             [=]<class T>(const PlainRnn<T>& rnn, Stamp& stamp) {
               if (std::exchange(stamp.stage, Stamp::after_backward_data) != Stamp::after_forward) {
                 fault("cuDNN's reserve is not fresh from a forward pass");
               }
               const Stamp now = call.stamp(nullptr, y, hx, cx, w);
               require_unchanged(now.tf32 == stamp.tf32 && now.y == stamp.y && now.hx == stamp.hx &&
                                 now.cx == stamp.cx && now.weights == stamp.weights);
               rnn.backward_data(as<T>(w), as<T>(dy), as<T>(dhy), as<T>(dcy), as<T>(dx), as<T>(dhx),
                                 as<T>(dcx));
             });
  });
}

cudnnStatus_t backward_weights(cudnnHandle_t handle, cudnnRNNDescriptor_t cells,
                               cudnnWgradMode_t mode, const std::int32_t* lengths,
                               cudnnRNNDataDescriptor_t x_rows, const void* x,
                               cudnnTensorDescriptor_t h, const void* hx,
                               cudnnRNNDataDescriptor_t y_rows, const void* y,
                               std::size_t weight_size, void* dw, std::size_t work_size, void* work,
                               std::size_t reserve_size, void* reserve) {
  return checked(handle, [&] {
    const Call call(cells, x_rows);
    require(mode == CUDNN_WGRAD_MODE_ADD, "weight gradients can only be added");
    call.check_output(y_rows);
    call.check_state(h, {hx});
    Call::check_array(x, call.x_bytes());
    Call::check_array(y, call.y_bytes());
    Call::check_space(dw, weight_size, call.weight_bytes());
    require(reserve != nullptr, "training needs a reserve");
    call.run(handle, lengths, work_size, work, reserve_size, reserve,
             [=]<class T>(const PlainRnn<T>& rnn, const Stamp& stamp) {
               if (stamp.stage != Stamp::after_backward_data) {
                 fault("cuDNN was asked for the weights' gradients before the data's");
               }
               const Stamp now = call.stamp(x, y, hx, nullptr, nullptr);
               require_unchanged(now.tf32 == stamp.tf32 && now.x == stamp.x && now.y == stamp.y &&
                                 now.hx == stamp.hx);
               rnn.backward_weights(as<T>(x), as<T>(hx), as<T>(y), as<T>(dw));
             });
  });
}

cudnnStatus_t weight_space_size(cudnnHandle_t handle, cudnnRNNDescriptor_t cells,
                                std::size_t* size) {
  return checked(handle, [&] { *size = Call(cells).weight_bytes(); });
}

cudnnStatus_t weight_params(cudnnHandle_t handle, cudnnRNNDescriptor_t cells,
                            std::int32_t direction, std::size_t size, const void* space,
                            std::int32_t id, cudnnTensorDescriptor_t /*matrix_shape*/,
                            void** matrix, cudnnTensorDescriptor_t /*bias_shape*/, void** bias) {
  return checked(handle, [&] {
    const Call call(cells);
    Call::check_space(space, size, call.weight_bytes());
    require(direction >= 0 && direction < call.directions && id >= 0 && id < 2 * call.gates(),
            "there is no such pseudo-layer or linear layer");
    char* start = static_cast<char*>(const_cast<void*>(space));
    *matrix = start + call.bytes(call.matrix_at(direction, id));
    *bias = start + call.bytes(call.bias_at(direction, id));
  });
}

cudnnStatus_t temp_space_sizes(cudnnHandle_t handle, cudnnRNNDescriptor_t cells,
                               cudnnForwardMode_t mode, cudnnRNNDataDescriptor_t x,
                               std::size_t* work, std::size_t* reserve) {
  return checked(handle, [&] {
    const Call call(cells, x);
    *work = call.work_bytes(mode == CUDNN_FWD_MODE_TRAINING);
    *reserve = mode == CUDNN_FWD_MODE_TRAINING ? call.reserve_bytes() : 0;
  });
}

cudnnStatus_t create(cudnnHandle_t* handle) {
  *handle = new cudnnContext;
  cudaGetDevice(&(*handle)->device);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t set_stream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t set_dropout(cudnnDropoutDescriptor_t /*dropout*/, cudnnHandle_t handle, float rate,
                          void* /*states*/, std::size_t /*size*/, unsigned long long /*seed*/) {
  return checked(handle, [&] { require(rate == 0, "dropout is not simulated"); });
}

void last_error(char* message, std::size_t size) {
  if (last_refusal.empty()) return AUTODIFF_REAL(cudnnGetLastErrorString)(message, size);
  message[std::exchange(last_refusal, "").copy(message, size - 1)] = '\0';
}

}  // namespace

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define AUTODIFF_PASS_ON(name) AUTODIFF_STAND_IN(name, AUTODIFF_REAL(name))

const Symbols& cudnn_symbols() {
  static const Symbols symbols{
      AUTODIFF_STAND_IN(cudnnCreate, create),
      AUTODIFF_STAND_IN(cudnnSetStream, set_stream),
      AUTODIFF_STAND_IN(cudnnGetLastErrorString, last_error),
      AUTODIFF_STAND_IN(cudnnSetDropoutDescriptor, set_dropout),
      AUTODIFF_STAND_IN(cudnnGetRNNWeightSpaceSize, weight_space_size),
      AUTODIFF_STAND_IN(cudnnGetRNNWeightParams, weight_params),
      AUTODIFF_STAND_IN(cudnnGetRNNTempSpaceSizes, temp_space_sizes),
      AUTODIFF_STAND_IN(cudnnRNNForward, forward),
      AUTODIFF_STAND_IN(cudnnRNNBackwardData_v8, backward_data),
      AUTODIFF_STAND_IN(cudnnRNNBackwardWeights_v8, backward_weights),
      AUTODIFF_PASS_ON(cudnnGetErrorString),
      AUTODIFF_PASS_ON(cudnnCreateDropoutDescriptor),
      AUTODIFF_PASS_ON(cudnnCreateTensorDescriptor),
      AUTODIFF_PASS_ON(cudnnSetTensorNdDescriptor),
      AUTODIFF_PASS_ON(cudnnDestroyTensorDescriptor),
      AUTODIFF_PASS_ON(cudnnCreateRNNDescriptor),
      AUTODIFF_PASS_ON(cudnnSetRNNDescriptor_v8),
      AUTODIFF_PASS_ON(cudnnDestroyRNNDescriptor),
      AUTODIFF_PASS_ON(cudnnCreateRNNDataDescriptor),
      AUTODIFF_PASS_ON(cudnnSetRNNDataDescriptor),
      AUTODIFF_PASS_ON(cudnnDestroyRNNDataDescriptor),
  };
  return symbols;
}

}  // namespace autodiff::simulator

#endif
