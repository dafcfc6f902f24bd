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

Tensor view_of(const TensorBlock& parent, const Shape& shape, Index first_element) {
  TensorBlock* view = new_block(shape, parent.dtype, parent.device, false);
  view->data = static_cast<char*>(parent.data) + first_element * size_of(parent.dtype);
  view->storage = parent.storage;
  view->storage->references.fetch_add(1, std::memory_order_relaxed);
  return TensorAccess::adopt(view);
}

}  // namespace

void detail::destroy(TensorBlock* block) noexcept {
  if (block->storage != block) {
    TensorAccess::adopt(block->storage);  // drops the view's reference
  } else if (!block->device.is_cpu() && block->data != nullptr) {
    device_backend()->free(block->device, block->data);
  }
  delete block->extras.load(std::memory_order_acquire);
  free_block({block, block->size_class});
}

Tensor empty(const Shape& shape, DType dtype, Device device) {
  if (device.is_cpu()) return TensorAccess::adopt(new_block(shape, dtype, device, true));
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
  return view_of(block(), new_shape, 0);
}

Tensor Tensor::rows(Index begin, Index end) const {
  if (rank() == 0 || begin < 0 || begin > end || end > shape(0)) {
    fail<ShapeError>("rows [{}, {}) are not within shape {}", begin, end, shape());
  }
  return view_of(block(), shape().with(0, end - begin), shape().with(0, begin).size());
}

Tensor Tensor::at(std::initializer_list<Index> positions) const {
  const detail::Part part = detail::part_at(shape(), positions);
  return view_of(block(), part.shape, part.offset);
}

Tensor Tensor::blank_copy(DType new_dtype, Device new_device) const {
  Tensor copy = empty(shape(), new_dtype, new_device);
  if (has_origin() && is_real(new_dtype)) {
    set_origin(*copy.block_, detail::Origin::copy_of_var, block_->storage->extras.load()->origin);
  }
  return copy;
}

}  // namespace autodiff
