// The life of a TensorBlock. A host tensor's header and elements share one allocation; a view is a
// header alone, which holds a reference to the block with the elements. A device tensor's header
// is on the host, and owns memory on the device.

#include <new>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "core/allocator.hpp"
#include "core/backend.hpp"
#include "core/extras.hpp"
#include "core/fail.hpp"
#include "core/observer.hpp"

namespace autodiff {
namespace {

using detail::TensorAccess;
using detail::TensorBlock;

constexpr std::size_t header_bytes = 2 * block_alignment;
static_assert(sizeof(TensorBlock) <= header_bytes);

TensorBlock* new_block(const Shape& shape, DType dtype, Device device, bool with_elements) {
  const Index size = shape.size();
  const HostBlock memory =
      allocate_block(header_bytes + (with_elements ? size * size_of(dtype) : 0));
  return new (memory.memory) TensorBlock{.data = static_cast<char*>(memory.memory) + header_bytes,
                                         .size = size,
                                         .size_class = memory.size_class,
                                         .dtype = dtype,
                                         .device = device,
                                         .shape = shape};
}

}  // namespace

Tensor view_at(const Tensor& whole, const Shape& shape, Index first_element) {
  const TensorBlock& parent = TensorAccess::block(whole);
  TensorBlock* block = new_block(shape, parent.dtype, parent.device, false);
  block->data = static_cast<char*>(parent.data) + first_element * size_of(parent.dtype);
  block->storage = parent.storage;
  block->storage->references.fetch_add(1, std::memory_order_relaxed);
  Tensor view = TensorAccess::adopt(block);
  if (Observer* observer = Observer::current()) observer->viewed(whole, view);
  return view;
}

TensorBlock* Tensor::share() const noexcept {
  if (Observer* observer = Observer::current()) [[unlikely]] {
    if (Tensor copy = observer->copy_of(*this); copy.defined()) {
      return std::exchange(copy.block_, nullptr);
    }
  }
  block_->references.fetch_add(1, std::memory_order_relaxed);
  return block_;
}

void Tensor::release() noexcept {
  detail::note_change(this, detail::Change::destroyed);
  // A sole owner races with nobody, and skips the locked instruction.
  if (block_->references.load(std::memory_order_acquire) != 1 &&
      block_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  if (block_->traced != detail::Traced::no) [[unlikely]] {
    block_->references.store(0, std::memory_order_release);
    Observer* observer = Observer::current();
    if (observer == nullptr) return;  // the trace frees it when it ends
    observer->released(*block_);
  }
  if (block_->storage != block_) {
    TensorAccess::adopt(block_->storage);  // drops the view's reference
  } else if (!block_->device.is_cpu() && block_->data != nullptr) {
    device_backend()->free(block_->device, block_->data);
  }
  delete block_->extras.load(std::memory_order_acquire);
  free_block({block_, block_->size_class});
}

Tensor empty(const Shape& shape, DType dtype, Device device) {
  if (device.is_cpu()) {
    Tensor tensor = TensorAccess::adopt(new_block(shape, dtype, device, true));
    if (Observer* observer = Observer::current()) observer->allocated(tensor);
    return tensor;
  }
  cannot_be_replayed("uses a device");
  TensorBlock* block = new_block(shape, dtype, device, false);
  block->data = nullptr;
  Tensor tensor = TensorAccess::adopt(block);  // frees the header if the device is full
  block->data = backend_of(device).allocate(device, byte_size(tensor));
  return tensor;
}

Tensor Tensor::borrow(void* data, const Shape& shape, DType dtype, std::shared_ptr<void> owner) {
  if (shape.size() > 0 &&
      (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % size_of(dtype) != 0)) {
    fail<ValueError>("borrow: the pointer is null, or not aligned for {}", dtype);
  }
  cannot_be_replayed("borrows memory");
  Tensor tensor = TensorAccess::adopt(new_block(shape, dtype, Device::cpu(), false));
  if (data != nullptr) tensor.block_->data = data;
  tensor.block_->borrowed = true;
  if (owner) tensor.block_->extras = new detail::TensorExtras{.owner = std::move(owner)};
  return tensor;
}

Tensor Tensor::reshape(const Shape& new_shape) const {
  if (new_shape == shape()) return *this;
  if (new_shape.size() != size()) {
    fail<ShapeError>("reshape: {} has {} elements but {} needs {}", shape(), size(), new_shape,
                     new_shape.size());
  }
  return view_at(*this, new_shape, 0);
}

Tensor Tensor::rows(Index begin, Index end) const {
  if (rank() == 0 || begin < 0 || begin > end || end > shape(0)) {
    fail<ShapeError>("rows [{}, {}) are not within shape {}", begin, end, shape());
  }
  return view_at(*this, shape().with(0, end - begin), shape().with(0, begin).size());
}

Tensor Tensor::at(std::initializer_list<Index> positions) const {
  const detail::Part part = detail::part_at(shape(), positions);
  return view_at(*this, part.shape, part.offset);
}

Tensor Tensor::blank_copy(DType new_dtype, Device new_device) const {
  Tensor copy = empty(shape(), new_dtype, new_device);
  if (has_origin() && is_real(new_dtype)) {
    set_origin(*copy.block_, detail::Origin::copy_of_var, block_->storage->extras.load()->origin);
  }
  return copy;
}

}  // namespace autodiff
