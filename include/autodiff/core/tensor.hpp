#pragma once

// The array type, and write access to it.

#include <concepts>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "autodiff/detail/tensor_block.hpp"
#include "autodiff/detail/watch.hpp"

namespace autodiff {

template <Element T>
class Writer;
class Var;

/// A handle to a contiguous, row-major array. Copies and views share the elements, which live until
/// the last handle goes; `clone` copies them. Any number of threads may read one tensor.
class Tensor {
 public:
  /// An undefined tensor: only `defined` may be asked of it.
  Tensor() = default;

  Tensor(const Tensor& other) noexcept
      : block_(other.block_ != nullptr ? other.share() : nullptr) {}
  Tensor(Tensor&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {
    detail::note_change(&other, detail::Change::destroyed);
  }
  Tensor& operator=(Tensor other) & noexcept {
    detail::note_change(this, detail::Change::assigned);
    std::swap(block_, other.block_);
    return *this;
  }
  ~Tensor() {
    if (block_ != nullptr) release();
  }

  /// Views host memory that something else owns, without copying. `owner`, if given, is kept until
  /// the last handle goes. Writes made behind the tensor's back do not raise its `version`.
  static Tensor borrow(void* data, const Shape& shape, DType dtype,
                       std::shared_ptr<void> owner = nullptr);

  /// False if it was default-constructed or moved from.
  [[nodiscard]] bool defined() const { return block_ != nullptr; }
  /// The sizes of all axes, or of one; a negative axis counts from the end.
  [[nodiscard]] const Shape& shape() const { return block().shape; }
  [[nodiscard]] Index shape(int axis) const { return shape()[axis]; }
  /// The number of axes; 0 for a scalar.
  [[nodiscard]] int rank() const { return shape().rank(); }
  /// The number of elements.
  [[nodiscard]] Index size() const { return block().size; }
  /// The type of the elements.
  [[nodiscard]] DType dtype() const { return block().dtype; }
  /// Where the elements live.
  [[nodiscard]] Device device() const { return block().device; }

  /// Rises with every write to the elements, through this handle or any other.
  [[nodiscard]] std::uint64_t version() const { return block().storage->version; }

  /// The elements of a host tensor whose type is exactly T, valid while any handle lives.
  template <Element T>
  [[nodiscard]] std::span<const T> values() const& {
    return {static_cast<const T*>(host_data(dtype_of<T>)), static_cast<std::size_t>(size())};
  }
  template <Element T>
  std::span<const T> values() const&& = delete;  // would dangle: use to_vector

  /// The elements of a host tensor as raw bytes, valid while any handle lives.
  [[nodiscard]] std::span<const std::byte> bytes() const&;
  [[nodiscard]] std::span<const std::byte> bytes() const&& = delete;

  /// Opens the elements for writing, for as long as the result lives.
  template <Element T>
  [[nodiscard]] Writer<T> write() {
    return Writer<T>(*this);
  }

  /// A copy of the elements, converted to T, from any device.
  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const {
    const Tensor converted = to(Device::cpu()).to(dtype_of<T>);
    const auto elements = converted.values<T>();
    return {elements.begin(), elements.end()};
  }

  /// The only element, converted to T.
  template <Element T = double>
  [[nodiscard]] T item() const {
    const Tensor converted = as_scalar().to(Device::cpu()).to(dtype_of<T>);
    return converted.values<T>()[0];
  }

  /// A view with the same elements in the same order. One size may be -1, and is then worked out.
  [[nodiscard]] Tensor reshape(const Shape& shape) const;
  [[nodiscard]] Tensor reshape(std::initializer_list<Index> sizes) const {
    return reshape(detail::reshaped(shape(), sizes));
  }

  /// A view of one position of the first axis, or with `operator()` of the first few, without those
  /// axes: `t[i]`, `t(i, j)`. Negative ones count from the end; one past an end throws ValueError.
  template <std::integral Position>
  Tensor operator[](Position i) const {
    return (*this)(i);
  }
  template <std::integral... Positions>
  Tensor operator()(Positions... positions) const {
    return at({static_cast<Index>(positions)...});
  }

  /// A copy of the positions of the first axis that integers name, or of the elements where a bool
  /// mask holds.
  Tensor operator[](const Tensor& selection) const;
  Var operator[](const Var& selection) const;

  /// A view of positions [begin, end) of the first axis.
  [[nodiscard]] Tensor rows(Index begin, Index end) const;

  /// A copy with elements of its own, on the same device.
  [[nodiscard]] Tensor clone() const;

  /// The tensor itself if it has that type, or else a converted copy. Reals convert to integers by
  /// rounding towards zero and saturating; NaN gives 0.
  [[nodiscard]] Tensor to(DType dtype) const;

  /// The tensor itself if it is on that device, or else a copy there.
  [[nodiscard]] Tensor to(Device device) const;

  /// Sets every element, which all handles and views see.
  void fill(double value);

  /// Overwrites the elements with those of a tensor of the same shape and type.
  void copy_from(const Tensor& source);

 private:
  friend struct detail::TensorAccess;
  friend class Var;
  template <Element T>
  friend class Writer;

  [[nodiscard]] detail::TensorBlock* share() const noexcept;
  void release() noexcept;
  [[nodiscard]] bool has_origin() const {
    return block_ != nullptr && block_->storage->origin != detail::Origin::none;
  }
  [[nodiscard]] Tensor blank_copy(DType dtype, Device device) const;
  [[nodiscard]] Tensor at(std::initializer_list<Index> positions) const;
  [[nodiscard]] detail::TensorBlock& block() const {
    if (block_ == nullptr) detail::throw_undefined_tensor();
    return *block_;
  }
  [[nodiscard]] const void* host_data(DType expected) const;
  [[nodiscard]] void* writable_host_data(DType expected);
  [[nodiscard]] const Tensor& as_scalar() const;

  detail::TensorBlock* block_ = nullptr;
};

/// Scoped write access to a host tensor. The scope tells the tape, and caches of packed weights,
/// that the elements changed, so do not keep a pointer beyond it.
template <Element T>
class Writer {
 public:
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { count_writer(-1); }

  /// `data` and `begin` point to the first element, and `end` points `size` elements further.
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index size() const { return tensor_.size(); }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size(); }
  /// The element at a row-major position, which is not checked.
  T& operator[](Index position) const { return data_[position]; }

 private:
  friend class Tensor;

  explicit Writer(const Tensor& tensor)
      : tensor_(tensor), data_(static_cast<T*>(tensor_.writable_host_data(dtype_of<T>))) {
    count_writer(1);
  }

  void count_writer(int change) {
    tensor_.block_->storage->open_writers += change;
    ++tensor_.block_->storage->version;
  }

  Tensor tensor_;
  T* data_;
};

}  // namespace autodiff
