#include "tape/gradient.hpp"

#include <cstring>
#include <limits>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/accumulate.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "core/access.hpp"
#include "core/backend.hpp"
#include "core/fail.hpp"
#include "kernels/embedding.hpp"

namespace autodiff::detail {

Tensor Gradient::touched_rows() const {
  if (sparse_) return tensor(rows_);
  if (!device_marks_.defined()) return {};
  const Tensor rows = arange(0, static_cast<double>(device_marks_.size()), 1, DType::i64);
  return where(device_marks_ > 0, rows.to(device_marks_.device()), -1).value();
}

Into Gradient::dense() {
  forget_rows();
  return add_to(sum_);
}

Into Gradient::at_rows(const Tensor& value, const Tensor& indices) {
  const Index row_count = value.shape(0);
  if (!sum_.defined()) {
    sum_ = zeros_.defined() ? std::move(zeros_) : zeros_like(value);
    if (!value.device().is_cpu()) {
      device_marks_ = zeros({row_count}, DType::i32, value.device());
    } else if (row_count <= std::numeric_limits<std::int32_t>::max()) {
      row_marks_.resize(row_count);
      sparse_ = true;
    }
  }
  if (device_marks_.defined()) {
    backend_of(value.device()).mark(indices.to(DType::i64), device_marks_);
  }
  if (!sparse_) return add_to(sum_);
  const Tensor wide = indices.to(DType::i64);
  for (const Index row : wide.values<Index>()) {
    if (row >= row_count) fail<ValueError>("row {} is outside a table of {}", row, row_count);
    if (row < 0 || row_marks_[row] != 0) continue;
    rows_.push_back(static_cast<std::int32_t>(row));
    row_marks_[row] = 1;
  }
  return add_to(sum_);
}

void Gradient::assign_rows(const Tensor& value, const Tensor& rows, const Tensor& values) {
  if (!sparse_ || values.size() == 0) {
    clear();
    const Shape flat{value.shape(0), value.shape().with(0, 1).size()};
    Tensor table = at_rows(value, rows).tensor->reshape(flat);
    return kernels<EmbeddingKernels>(value.device())
        .scatter_add(values.reshape(flat.with(0, rows.size())), rows.reshape({rows.size(), 1}),
                     add_to(table));
  }
  // The old rows are all about to be overwritten, and need no clearing.
  forget_rows();
  sparse_ = true;
  char* bytes = output<char>(*at_rows(value, rows).tensor);
  const std::size_t row_bytes = byte_size(sum_) / row_marks_.size();
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    std::memcpy(bytes + rows_[i] * row_bytes, input<char>(values) + i * row_bytes, row_bytes);
  }
}

void Gradient::add(const Gradient& other) {
  if (!other.sum_.defined()) return;
  const Tensor touched = other.touched_rows();
  const Into whole = touched.defined() ? at_rows(other.sum_, touched) : dense();
  if (!other.sparse_) return AccumulateOps::accumulate(other.sum_, whole);
  for (const Index row : other.rows_) {
    Tensor destination = sum_.rows(row, row + 1);
    AccumulateOps::accumulate(other.sum_.rows(row, row + 1), add_to(destination));
  }
}

void Gradient::clear() noexcept {
  if (sparse_) {
    char* bytes = output<char>(sum_);
    const std::size_t row_bytes = rows_.empty() ? 0 : byte_size(sum_) / row_marks_.size();
    for (const std::int32_t row : rows_) std::memset(bytes + row * row_bytes, 0, row_bytes);
    zeros_ = std::move(sum_);
    forget_rows();
  }
  sum_ = {};
  device_marks_ = {};
}

Tensor Gradient::copy(const Tensor& value) const {
  return sum_.defined() ? sum_.clone() : zeros_like(value);
}

Gradient Gradient::to(Device device) const {
  Gradient moved;
  if (!sum_.defined()) return moved;
  const Tensor values = sum_.to(device);
  const Tensor touched = touched_rows();
  if (touched.defined()) moved.at_rows(values, touched.to(device));
  moved.sum_ = values;
  return moved;
}

void Gradient::forget_rows() noexcept {
  for (const std::int32_t row : rows_) row_marks_[row] = 0;
  rows_.clear();
  device_marks_ = {};
  sparse_ = false;
}

}  // namespace autodiff::detail
