#include "kernels/sort.hpp"

#include "autodiff/core/error.hpp"
#include "cuda/algorithms.hpp"
#include "cuda/families.hpp"
#include "cuda/launch.cuh"

namespace autodiff::gpu {
namespace {

/// All elements of x, by number. They are sorted by 32 bits at a time, the weakest first: the
/// halves of their keys, and then their lines.
struct Order {
  void sort() const { stable_sort_by_key(device, digits, elements, count); }

  Device device;
  Index count;
  std::uint32_t* digits;
  std::uint32_t* elements;
};

template <class T>
void sort_by_value(const Tensor& x, bool descending, const Order order) {
  const auto* bits = input<SortKey<T>>(x);
  for (unsigned shift = 0; shift < 8 * sizeof(T); shift += 32) {
    for_each(order.device, order.count, [=] __device__(Index i) {
      if (shift == 0) order.elements[i] = static_cast<std::uint32_t>(i);
      const auto digit = static_cast<std::uint32_t>(sort_key<T>(bits[order.elements[i]]) >> shift);
      order.digits[i] = descending ? ~digit : digit;
    });
    order.sort();
  }
}

void sort_by_line(Around sizes, const Order order) {
  for_each(order.device, order.count, [=] __device__(Index i) {
    const Index element = order.elements[i];
    const Index line = element / (sizes.size * sizes.inner) * sizes.inner + element % sizes.inner;
    order.digits[i] = static_cast<std::uint32_t>(line);
  });
  order.sort();
}

void write_positions(Around sizes, Index count, const Order order, Tensor& positions) {
  auto* to = output<Index>(positions);
  for_each(order.device, sizes.outer * count, sizes.inner, [=] __device__(Index row, Index i) {
    const Index line = row / count * sizes.inner + i;
    const Index element = order.elements[line * sizes.size + row % count];
    to[row * sizes.inner + i] = element / sizes.inner % sizes.size;
  });
}

struct DeviceSort final : SortKernels {
  void argsort(const Tensor& x, Around sizes, Index count, bool descending,
               Tensor& positions) const override {
    if (x.size() >> 32 != 0) throw ShapeError("a device sorts fewer than 2^32 elements");
    const Buffer<std::uint32_t> memory(x.device(), 2 * x.size());
    const Order order{x.device(), x.size(), memory.data(), memory.data() + x.size()};
    with_any_type(x.dtype(), [&]<class T>(T) {
      if constexpr (!std::is_same_v<T, bool>) sort_by_value<T>(x, descending, order);
    });
    if (x.size() > sizes.size) sort_by_line(sizes, order);
    write_positions(sizes, count, order, positions);
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(SortKernels, DeviceSort)

}  // namespace autodiff::gpu
