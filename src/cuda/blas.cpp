#include "cuda/blas.hpp"

#include <cublas_v2.h>

#include <algorithm>

#include "autodiff/core/cuda.hpp"
#include "core/fail.hpp"
#include "cuda/context.hpp"
#include "cuda/library.hpp"

namespace autodiff::gpu {
namespace {

struct Cublas {
  Library library{"cublas", CUBLAS_VER_MAJOR};
  AUTODIFF_IMPORT(cublasCreate_v2);
  AUTODIFF_IMPORT(cublasSetStream_v2);
  AUTODIFF_IMPORT(cublasSetMathMode);
  AUTODIFF_IMPORT(cublasGetStatusString);
  AUTODIFF_IMPORT(cublasSgemm_v2_64);
  AUTODIFF_IMPORT(cublasDgemm_v2_64);
  AUTODIFF_IMPORT(cublasSgemmStridedBatched_64);
  AUTODIFF_IMPORT(cublasDgemmStridedBatched_64);
};

const Cublas& cublas() {
  static const auto* const loaded = new Cublas;
  return *loaded;
}

void check(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  forget_last_error();
  if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<OutOfMemoryError>("{}: out of memory", call);
  fail<DeviceError>("{} failed: {}", call, cublas().cublasGetStatusString(status));
}

struct Handle {
  explicit Handle(Device device) {
    check(cublas().cublasCreate_v2(&raw), "cublasCreate");
    check(cublas().cublasSetStream_v2(raw, context(device).stream()), "cublasSetStream");
  }

  void allow_tf32(bool allowed) {
    if (allowed == tf32) return;
    const cublasMath_t mode = allowed ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
    check(cublas().cublasSetMathMode(raw, mode), "cublasSetMathMode");
    tf32 = allowed;
  }

  cublasHandle_t raw = nullptr;
  bool tf32 = false;
  std::mutex mutex;  // a product may be several kernels that share the handle's workspace
};

template <class T, class Single, class Double>
auto for_type(Single single, Double wide) {
  if constexpr (std::is_same_v<T, float>) {
    return single;
  } else {
    return wide;
  }
}

template <class T>
void clear_product(Device device, ProductSize size, Product<T> c) {
  make_current(device);
  for (Index batch = 0; batch < size.batches; ++batch) {
    gpu::check(cudaMemset2DAsync(c.data + batch * c.batch_step, c.stride * sizeof(T), 0,
                                 size.columns * sizeof(T), size.rows, context(device).stream()),
               "cudaMemset2DAsync");
  }
}

}  // namespace

void load_cublas() { cublas(); }

// cuBLAS is column-major, and reads a row-major matrix as its transpose. So it is asked for
// C' = B' A'.
template <class T>
void multiply(Device device, ProductSize size, Factor<T> a, Factor<T> b, Product<T> c) {
  if (size.rows == 0 || size.columns == 0 || size.batches == 0) return;
  if (size.depth == 0) {
    if (c.write == Write::overwrite) clear_product(device, size, c);
    return;
  }
  // cuBLAS may sum any depth in one chain, whose error grows with its length.
  constexpr Index deepest = 8192;
  constexpr Index block = 1024;
  if (size.depth > deepest) {
    for (Index left = size.depth; left > 0; left -= block, c.write = Write::add) {
      size.depth = std::min(block, left);
      multiply(device, size, a, b, c);
      a.data += size.depth * (a.transposed ? a.stride : 1);
      b.data += size.depth * (b.transposed ? 1 : b.stride);
    }
    return;
  }
  auto& handle = per_device<Handle>(device);
  make_current(device);
  const std::scoped_lock lock(handle.mutex);
  handle.allow_tf32(cuda_options().tf32);

  const Cublas& api = cublas();
  const T alpha = 1;
  const T beta = c.write == Write::add ? 1 : 0;
  const cublasOperation_t on_a = a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  const cublasOperation_t on_b = b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  if (size.batches == 1) {
    const auto gemm = for_type<T>(api.cublasSgemm_v2_64, api.cublasDgemm_v2_64);
    return check(gemm(handle.raw, on_b, on_a, size.columns, size.rows, size.depth, &alpha, b.data,
                      b.stride, a.data, a.stride, &beta, c.data, c.stride),
                 "cuBLAS gemm");
  }
  const auto gemm = for_type<T>(api.cublasSgemmStridedBatched_64, api.cublasDgemmStridedBatched_64);
  check(gemm(handle.raw, on_b, on_a, size.columns, size.rows, size.depth, &alpha, b.data, b.stride,
             b.batch_step, a.data, a.stride, a.batch_step, &beta, c.data, c.stride, c.batch_step,
             size.batches),
        "cuBLAS batched gemm");
}

template void multiply(Device, ProductSize, Factor<float>, Factor<float>, Product<float>);
template void multiply(Device, ProductSize, Factor<double>, Factor<double>, Product<double>);

}  // namespace autodiff::gpu
