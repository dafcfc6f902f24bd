#pragma once

// Launching kernels. Every kernel is a loop over tasks that any number of blocks can share, with
// one writer for each result and a fixed order of addition. So runs repeat, bit for bit.
//
// nvcc takes a `[=] __device__` lambda only in a named function, and not inside a generic lambda.
// That is why each kernel is a function template, which its family's class calls with the type.
// Nor does it compile fmt 9, so .cu files do without core/fail.hpp and ops/check.hpp.

#include <algorithm>

#include "autodiff/core/into.hpp"
#include "core/parallel.hpp"
#include "cuda/context.hpp"

namespace autodiff::gpu {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;
inline constexpr int warps_per_block = block_size / warp_size;

// Launch bounds of two blocks allow 128 registers. Without them, the compiler spills registers.
template <class Body>
__global__ void __launch_bounds__(block_size, 2) kernel(const __grid_constant__ Body body) {
  body();
}

/// Runs `body()` in each thread of up to that many blocks.
template <class Body>
void launch(Device device, Index blocks, std::size_t shared_bytes, const Body& body) {
  if (blocks == 0) return;
  const Context& owner = context(device);
  // A few waves of blocks balance the load. More would only add launch overhead.
  const auto grid =
      static_cast<unsigned>(std::min(blocks, 4 * owner.resident_threads() / block_size));
  make_current(device);
#ifdef __CUDACC__
  kernel<<<grid, block_size, shared_bytes, owner.stream()>>>(body);
#else
  simulator::launch(kernel<Body>, grid, block_size, shared_bytes, owner.stream(), body);
#endif
  check(cudaGetLastError(), "a kernel launch");
}

/// The block's dynamic shared memory.
__device__ inline char* shared_memory() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) char bytes[];
  return bytes;
#else
  return simulator::shared_memory();
#endif
}

/// first, first + step, ... up to `last`, for a range-based loop.
struct Steps {
  [[nodiscard]] __device__ Steps begin() const { return *this; }
  [[nodiscard]] __device__ Index end() const { return last; }
  __device__ Index operator*() const { return first; }
  __device__ void operator++() { first += step; }
  __device__ bool operator!=(Index bound) const { return first < bound; }

  Index first;
  Index last;
  Index step;
};

template <class Body>
struct EachElement {
  __device__ void operator()() const {
    const Index first = Index{blockIdx.x} * block_size + threadIdx.x;
    for (const Index i : Steps{first, count, Index{gridDim.x} * block_size}) body(i);
  }

  Index count;
  Body body;
};

template <class Body>
struct AsCell {
  __device__ void operator()(Index i) const { body(i / columns, i % columns); }

  Index columns;
  Body body;
};

/// Calls `body(i)` for each i in [0, count). Neighbours run side by side, so their loads coalesce.
template <class Body>
void for_each(Device device, Index count, const Body& body) {
  launch(device, ceil_div(count, block_size), 0, EachElement<Body>{count, body});
}

/// Calls `body(row, column)` for each cell of a matrix.
template <class Body>
void for_each(Device device, Index rows, Index columns, const Body& body) {
  for_each(device, rows * columns, AsCell<Body>{columns, body});
}

/// The elements of a tensor, or null if it is undefined.
template <class T>
const T* optional_input(const Tensor& tensor) {
  return tensor.defined() ? input<T>(tensor) : nullptr;
}

template <class T>
T* optional_output(Tensor& tensor) {
  return tensor.defined() ? output<T>(tensor) : nullptr;
}

/// An `Into`, as a kernel sees it.
template <class T>
struct Sink {
  explicit Sink(Into into)
      : data(into ? output<T>(*into.tensor) : nullptr), add(into.write == Write::add) {}

  __device__ explicit operator bool() const { return data != nullptr; }
  __device__ void put(Index at, T value) const { data[at] = add ? T(data[at] + value) : value; }

  T* data;
  bool add;
};

/// How a kernel reports a bad value, such as an index out of range, which it must then leave
/// unused. The next wait throws ValueError, with the numbers in the message's `{}`.
class Alarm {
 public:
  Alarm(Device device, const char* message)
      : fault_(context(device).fault()), message_(message_number(message)) {}

  __device__ void raise(Index a, Index b, Index c = 0, Index d = 0) const {
    if (atomicCAS(&fault_->message, 0, message_) == 0) fault_->numbers = {a, b, c, d};
  }

 private:
  Fault* fault_;
  int message_;
};

}  // namespace autodiff::gpu
