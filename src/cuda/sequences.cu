#include "core/weight_cache.hpp"
#include "cuda/algorithms.hpp"
#include "cuda/sequences.cuh"

namespace autodiff::gpu {
namespace {

// Each sequence writes its number in its first row, and a scan carries it down the others.
Tensor number_rows(Device device, const Layout& layout) {
  Tensor numbers = zeros({layout.rows()}, DType::i32, device);
  auto* of_row = output<std::int32_t>(numbers);
  const Index* offsets = offsets_on(device, layout);
  if (layout.count() == 1) return numbers;
  for_each(device, layout.count(), [=] __device__(Index s) {
    if (offsets[s] < offsets[s + 1]) of_row[offsets[s]] = static_cast<std::int32_t>(s);
  });
  running_maximum(device, of_row, layout.rows());
  return numbers;
}

}  // namespace

const Index* offsets_on(Device device, const Layout& layout) {
  static char key;
  return input<Index>(cached(layout, device, &key, [&] {
    return tensor(layout.offsets(), {layout.count() + 1}).to(device);
  }));
}

Sequences::Sequences(Device device, const Layout& layout) : offsets(offsets_on(device, layout)) {
  static char key;
  of_row = input<std::int32_t>(
      cached(layout, device, &key, [&] { return number_rows(device, layout); }));
}

}  // namespace autodiff::gpu
