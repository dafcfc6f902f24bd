#include "kernels/select.hpp"

#include "autodiff/core/error.hpp"
#include "cuda/algorithms.hpp"
#include "cuda/families.hpp"
#include "cuda/strided_index.cuh"
#include "kernels/wrapping.hpp"

namespace autodiff::gpu {
namespace {

/// Turns an index into a place, or reports it and gives -1.
struct CheckedRange {
  CheckedRange(Device device, IndexRange of) : range(of), alarm(device, IndexRange::complaint) {}

  __device__ Index operator()(Index index) const {
    if (range.holds(range.place(index))) return range.place(index);
    alarm.raise(index, range.size);
    return -1;
  }

  IndexRange range;
  Alarm alarm;
};

/// Both x and the values as rows of `width` elements, which one index moves together.
struct PickedRows {
  explicit PickedRows(const Picks& picks)
      : lanes(picks.indices.shape(2)),
        width(lanes == 1 ? picks.inner : 1),
        per_outer(picks.count * lanes),
        count(picks.outer * per_outer),
        shared(picks.indices.shape(0) == 1),
        indices(input<Index>(picks.indices)),
        checked(picks.indices.device(), picks.range) {}

  /// The row of x that goes with a row of the values, or -1.
  __device__ Index operator[](Index row) const {
    const Index place = checked(indices[shared ? row % per_outer : row]);
    return place < 0 ? -1 : (row / per_outer * checked.range.size + place) * lanes + row % lanes;
  }

  Index lanes;
  Index width;
  Index per_outer;
  Index count;
  bool shared;
  const Index* indices;
  CheckedRange checked;
};

void resolve_indices(const Tensor& indices, IndexRange range, Tensor& places) {
  const CheckedRange checked(indices.device(), range);
  const auto* from = input<Index>(indices);
  auto* to = output<Index>(places);
  for_each(indices.device(), indices.size(), [=] __device__(Index i) { to[i] = checked(from[i]); });
}

template <class T>
void gather_values(const Tensor& x, const PickedRows rows, Tensor& values) {
  const T* from = input<T>(x);
  T* to = output<T>(values);
  for_each(x.device(), rows.count, rows.width, [=] __device__(Index row, Index column) {
    const Index source = rows[row];
    to[row * rows.width + column] = source < 0 ? T{} : from[source * rows.width + column];
  });
}

constexpr std::uint32_t nowhere = ~std::uint32_t{0};

/// The rows of the values, and where they go, in the order of the latter.
void sort_by_target(Device device, const PickedRows rows, std::uint32_t* targets,
                    std::uint32_t* sources) {
  for_each(device, rows.count, [=] __device__(Index row) {
    targets[row] = static_cast<std::uint32_t>(rows[row]);
    sources[row] = static_cast<std::uint32_t>(row);
  });
  stable_sort_by_key(device, targets, sources, rows.count);
}

// Sorting gives each element one writer, which goes in the host's order, without atomics.
template <class T>
void scatter_values(const Tensor& values, const PickedRows rows, bool add, Tensor& x) {
  const Index count = rows.count;
  const Index width = rows.width;
  if (count * width == 0) return;
  if (std::max(count, x.size() / width) >= nowhere) {
    throw ShapeError("a device scatters fewer than 2^32 - 1 values, into as few places");
  }
  const Buffer<std::uint32_t> memory(x.device(), 2 * count);
  std::uint32_t* targets = memory.data();
  std::uint32_t* sources = targets + count;
  sort_by_target(x.device(), rows, targets, sources);
  const T* from = input<T>(values);
  T* to = output<T>(x);
  for_each(x.device(), count, width, [=] __device__(Index first, Index column) {
    const std::uint32_t target = targets[first];
    if (target == nowhere || (first > 0 && targets[first - 1] == target)) return;
    Carry<T> cell = to[target * width + column];
    for (Index i = first; i < count && targets[i] == target; ++i) {
      const Carry<T> value = from[sources[i] * width + column];
      cell = add ? Carry<T>(cell + value) : value;
    }
    to[target * width + column] = static_cast<T>(cell);
  });
}

struct DeviceSelect final : SelectKernels {
  void resolve(const Tensor& indices, IndexRange range, Tensor& places) const override {
    resolve_indices(indices, range, places);
  }

  void gather(const Tensor& x, const Picks& picks, Tensor& values) const override {
    with_bits_type(x.dtype(), [&]<class T>(T) { gather_values<T>(x, PickedRows(picks), values); });
  }

  void scatter(const Tensor& values, const Picks& picks, Write write, Tensor& x) const override {
    const bool add = write == Write::add;
    const auto run = [&]<class T>(T) { scatter_values<T>(values, PickedRows(picks), add, x); };
    add&& is_real(x.dtype()) ? with_real_type(x.dtype(), run) : with_bits_type(x.dtype(), run);
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(SelectKernels, DeviceSelect)

}  // namespace autodiff::gpu
