// A stand-in for cuBLAS, which holds its caller to the documented rules: column-major matrices,
// leading dimensions of at least 1 and at least a column, a handle that stays on its device, C
// unread if beta is 0, products that do not overlap, and TF32 only if asked for.

#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "simulator/machine.hpp"

struct cublasContext {
  int device = 0;
  cudaStream_t stream = nullptr;
  cublasMath_t mode = CUBLAS_DEFAULT_MATH;
};

namespace autodiff::simulator {
namespace {

using Size = std::int64_t;

template <class T>
struct Operand {
  /// Whether the leading dimension suits a matrix of that size, after any transposition.
  [[nodiscard]] bool fits(Size rows, Size columns) const {
    return leading >= std::max<Size>(1, operation == CUBLAS_OP_N ? rows : columns);
  }

  [[nodiscard]] T& at(Size batch, Size row, Size column) const {
    if (operation != CUBLAS_OP_N) std::swap(row, column);
    return data[batch * step + column * leading + row];
  }

  T* data;
  cublasOperation_t operation;
  Size leading;
  Size step;
};

template <class T>
cublasStatus_t gemm_batched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                            Size m, Size n, Size k, const T* alpha, const T* a_data, Size lda,
                            long long a_step, const T* b_data, Size ldb, long long b_step,
                            const T* beta, T* c_data, Size ldc, long long c_step, Size batches) {
  const Operand<const T> a{a_data, on_a, lda, a_step};
  const Operand<const T> b{b_data, on_b, ldb, b_step};
  const Operand<T> c{c_data, CUBLAS_OP_N, ldc, c_step};
  if (std::min({m, n, k, batches}) < 0 || !a.fits(m, k) || !b.fits(k, n) || !c.fits(m, n)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const auto lock = lock_machine();
  int device = 0;
  cudaGetDevice(&device);
  if (device != handle->device) fault("a cuBLAS handle was used on another device");
  if (!memory::holds(device, a.data, 0) || !memory::holds(device, b.data, 0) ||
      !memory::holds(device, c.data, 0)) {
    fault("cuBLAS was given a matrix that is not on its device");
  }
  const bool side_by_side = std::abs(c.step) >= m && std::abs(c.step) * (batches - 1) + m <= ldc;
  if (batches > 1 && !side_by_side && std::abs(c.step) < (n - 1) * ldc + m) {
    fault("the products of a cuBLAS batch overlap");
  }
  const bool tf32 = handle->mode == CUBLAS_TF32_TENSOR_OP_MATH;
  enqueue_library_call(handle->stream, [=, scale = *alpha, kept = *beta] {
    for (Size batch = 0; batch < batches; ++batch) {
      std::vector<T> left(m * k);  // as columns, so that the inner loop runs along memory
      for (Size i = 0; i < m * k; ++i) left[i] = as_multiplied(a.at(batch, i % m, i / m), tf32);
      for (Size column = 0; column < n; ++column) {
        std::vector<T> sums(m);
        for (Size inner = 0; inner < k; ++inner) {
          const T right = as_multiplied(b.at(batch, inner, column), tf32);
          for (Size row = 0; row < m; ++row) sums[row] += left[inner * m + row] * right;
        }
        for (Size row = 0; row < m; ++row) {
          T& result = c.at(batch, row, column);
          result = scale * sums[row] + (kept == 0 ? 0 : kept * result);
        }
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, Size m,
                    Size n, Size k, const T* alpha, const T* a, Size lda, const T* b, Size ldb,
                    const T* beta, T* c, Size ldc) {
  return gemm_batched(handle, on_a, on_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
}

cublasStatus_t create(cublasHandle_t* handle) {
  *handle = new cublasContext;
  cudaGetDevice(&(*handle)->device);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set_stream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set_math_mode(cublasHandle_t handle, cublasMath_t mode) {
  handle->mode = mode;
  return CUBLAS_STATUS_SUCCESS;
}

const char* status_string(cublasStatus_t /*status*/) {
  return "the stand-in refused its arguments";
}

}  // namespace

const Symbols& cublas_symbols() {
  static const Symbols symbols{
      AUTODIFF_STAND_IN(cublasCreate_v2, create),
      AUTODIFF_STAND_IN(cublasSetStream_v2, set_stream),
      AUTODIFF_STAND_IN(cublasSetMathMode, set_math_mode),
      AUTODIFF_STAND_IN(cublasGetStatusString, status_string),
      AUTODIFF_STAND_IN(cublasSgemm_v2_64, gemm<float>),
      AUTODIFF_STAND_IN(cublasDgemm_v2_64, gemm<double>),
      AUTODIFF_STAND_IN(cublasSgemmStridedBatched_64, gemm_batched<float>),
      AUTODIFF_STAND_IN(cublasDgemmStridedBatched_64, gemm_batched<double>),
  };
  return symbols;
}

}  // namespace autodiff::simulator
