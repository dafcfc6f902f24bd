#pragma once

// Reading and checking the arguments of a call to the stand-in for cuDNN.

#include <stdexcept>

#include "simulator/cudnn_cells.hpp"

struct cudnnContext {
  int device = 0;
  cudaStream_t stream = nullptr;
};

namespace autodiff::simulator {

inline void* real_symbol(const char* name) {
  static void* const library = [] {
    void* found = (dlopen)("libcudnn.so.9", RTLD_LAZY);
    if (found == nullptr) found = (dlopen)(AUTODIFF_CUDA_LIBRARY_DIR "/libcudnn.so.9", RTLD_LAZY);
    if (found == nullptr) fault("the stand-in for cuDNN needs the real libcudnn.so.9");
    return found;
  }();
  return (dlsym)(library, name);
}

#define AUTODIFF_REAL(name) reinterpret_cast<decltype(&::name)>(real_symbol(#name))

/// A broken rule makes the call return CUDNN_STATUS_BAD_PARAM.
inline void require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(rule);
}

/// It starts each reserve.
struct Stamp {
  enum Stage : std::uint64_t { after_forward = 0xf0f0, after_backward_data };

  Stage stage;
  std::uint64_t tf32;
  std::size_t x, y, hx, cx, weights;  // hashes
};

/// The arguments that all three passes have.
class Call : public RnnProblem {
 public:
  explicit Call(cudnnRNNDescriptor_t cells) {
    cudnnRNNAlgo_t algorithm{};
    cudnnRNNBiasMode_t biases{};
    cudnnDirectionMode_t direction{};
    cudnnRNNInputMode_t input_mode{};
    cudnnDataType_t precision{};
    cudnnMathType_t math{};
    cudnnDropoutDescriptor_t dropout{};
    std::int32_t width = 0, units = 0, projection = 0, layers = 0;
    std::uint32_t flags = 0;
    require(AUTODIFF_REAL(cudnnGetRNNDescriptor_v8)(cells, &algorithm, &cell, &biases, &direction,
                                                    &input_mode, &type, &precision, &math, &width,
                                                    &units, &projection, &layers, &dropout,
                                                    &flags) == CUDNN_STATUS_SUCCESS,
            "the RNN descriptor is not set");
    require(algorithm == CUDNN_RNN_ALGO_STANDARD && biases == CUDNN_RNN_DOUBLE_BIAS &&
                input_mode == CUDNN_LINEAR_INPUT && projection == units && layers == 1 &&
                (type == CUDNN_DATA_FLOAT || type == CUDNN_DATA_DOUBLE),
            "only a single standard layer of floats or doubles, with both biases, is simulated");
    tf32 = type == CUDNN_DATA_FLOAT && math != CUDNN_FMA_MATH;
    directions = direction == CUDNN_BIDIRECTIONAL ? 2 : 1;
    input = width;
    hidden = units;
  }

  Call(cudnnRNNDescriptor_t cells, cudnnRNNDataDescriptor_t x) : Call(cells) {
    lengths = lengths_in(x, input);
    step_starts.resize(lengths.front() + 1);
    for (const int length : lengths) {
      for (int t = 0; t < length; ++t) ++step_starts[t + 1];
    }
    for (int t = 0; t < lengths.front(); ++t) step_starts[t + 1] += step_starts[t];
    rows = step_starts.back();
  }

  [[nodiscard]] std::size_t bytes(Size count) const {
    return count * (type == CUDNN_DATA_FLOAT ? sizeof(float) : sizeof(double));
  }
  [[nodiscard]] std::size_t x_bytes() const { return bytes(rows * input); }
  [[nodiscard]] std::size_t y_bytes() const { return bytes(rows * directions * hidden); }
  [[nodiscard]] std::size_t state_bytes() const { return bytes(directions * batch() * hidden); }
  [[nodiscard]] std::size_t weight_bytes() const { return bytes(weight_count()); }
  [[nodiscard]] std::size_t work_bytes(bool training) const {
    return 64 * (1 + (5 * rows + (training ? 3 : 0)) % 7);
  }
  [[nodiscard]] std::size_t reserve_bytes() const {
    return sizeof(Stamp) + bytes(rows * directions * record_size() + (tf32 ? 100 : 0));
  }

  void check_output(cudnnRNNDataDescriptor_t y) const {
    require(lengths_in(y, directions * hidden) == lengths, "x and y have different lengths");
  }

  void check_state(cudnnTensorDescriptor_t state, std::initializer_list<const void*> arrays) const {
    cudnnDataType_t its_type{};
    int rank = 0;
    std::array<int, 3> sizes{}, strides{};
    AUTODIFF_REAL(cudnnGetTensorNdDescriptor)
    (state, 3, &its_type, &rank, sizes.data(), strides.data());
    require(its_type == type && rank == 3 && sizes[0] == directions && sizes[1] == batch() &&
                sizes[2] == hidden && strides == std::array{sizes[1] * sizes[2], sizes[2], 1},
            "a state is not a dense [directions, batch, hidden]");
    for (const void* array : arrays) {
      if (array != nullptr) check_array(array, state_bytes());
    }
  }

  static void check_array(const void* address, std::size_t size) {
    int device = 0;
    cudaGetDevice(&device);
    require(memory::holds(device, address, size), "an array is too small, or not on the device");
  }

  static void check_space(const void* address, std::size_t size, std::size_t needed) {
    require(size >= needed, "a weight space, workspace or reserve is smaller than cuDNN asked for");
    check_array(address, size);
  }

  /// Queues `body(PlainRnn<T>, stamp)`. A null reserve means inference.
  template <class Body>
  void run(cudnnHandle_t handle, const std::int32_t* device_lengths, std::size_t work_size,
           void* work, std::size_t reserve_size, void* reserve, const Body& body) const {
    check_array(device_lengths, lengths.size() * sizeof(std::int32_t));
    check_space(work, work_size, work_bytes(reserve != nullptr));
    if (reserve != nullptr) check_space(reserve, reserve_size, reserve_bytes());
    enqueue_library_call(handle->stream, [=, *this] {
      if (!std::equal(lengths.begin(), lengths.end(), device_lengths)) {
        fault("cuDNN's lengths on the device differ from those in the descriptor");
      }
      memory::poison(work, work_size);
      Stamp stamp{};
      if (reserve != nullptr) std::memcpy(&stamp, reserve, sizeof(stamp));
      void* records = reserve != nullptr ? static_cast<char*>(reserve) + sizeof(stamp) : nullptr;
      type == CUDNN_DATA_FLOAT ? body(PlainRnn<float>(*this, records), stamp)
                               : body(PlainRnn<double>(*this, records), stamp);
      if (reserve != nullptr) std::memcpy(reserve, &stamp, sizeof(stamp));
    });
  }

  /// The hashes of whichever operands a pass is given.
  [[nodiscard]] Stamp stamp(const void* x, const void* y, const void* hx, const void* cx,
                            const void* weights) const {
    const auto hash = [](const void* data, std::size_t size) {
      return std::hash<std::string_view>()({static_cast<const char*>(data), data ? size : 0});
    };
    return {Stamp::after_forward,         tf32,
            hash(x, x_bytes()),           hash(y, y_bytes()),
            hash(hx, state_bytes()),      hash(cx, state_bytes()),
            hash(weights, weight_bytes())};
  }

 private:
  [[nodiscard]] std::vector<int> lengths_in(cudnnRNNDataDescriptor_t rows_of, Size width) const {
    cudnnDataType_t its_type{};
    cudnnRNNDataLayout_t layout{};
    int steps = 0, count = 0, its_width = 0;
    double fill = 0;
    std::vector<int> found;
    for (int pass = 0; pass < 2; ++pass, found.resize(count)) {
      require(AUTODIFF_REAL(cudnnGetRNNDataDescriptor)(rows_of, &its_type, &layout, &steps, &count,
                                                       &its_width, static_cast<int>(found.size()),
                                                       found.data(), &fill) == CUDNN_STATUS_SUCCESS,
              "a data descriptor is not set");
    }
    require(layout == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, "only packed rows are simulated");
    require(its_type == type && its_width == width, "the rows have the wrong type or width");
    return found;
  }
};

}  // namespace autodiff::simulator
