// Thrust's scan is of no use here: its order of addition differs from run to run.

#include "kernels/scan.hpp"

#include "cuda/families.hpp"
#include "cuda/launch.cuh"
#include "kernels/wrapping.hpp"

namespace autodiff::gpu {
namespace {

constexpr Index stretch = 64;  // the steps that one thread takes

/// A scan's operands, of which one may be null.
template <class T>
struct Recurrence {
  [[nodiscard]] __host__ __device__ Index stretches() const {
    return ceil_div(sizes.size, stretch);
  }

  /// Calls `body(at)` for each element of a stretch, which is a row of (outer * stretches, inner).
  template <class Body>
  __device__ void along(Index row, Index column, const Body& body) const {
    const Index first = row % stretches() * stretch;
    for (Index k = first; k < first + stretch && k < sizes.size; ++k) {
      const Index place = reverse ? sizes.size - 1 - k : k;
      body((row / stretches() * sizes.size + place) * sizes.inner + column);
    }
  }

  [[nodiscard]] __device__ Carry<T> next(Carry<T> carry, Index at) const {
    if (factors != nullptr) carry *= factors[at];
    return terms != nullptr ? carry + terms[at] : carry;
  }

  const T* factors;
  const T* terms;
  Around sizes;
  bool reverse = false;
  bool inclusive = false;
};

/// A stretch acts on the value that enters it as one step would, with this factor and term.
template <class T>
void summarize(Device device, const Recurrence<T> r, Carry<T>* factors, Carry<T>* terms) {
  const Index inner = r.sizes.inner;
  for_each(device, r.sizes.outer * r.stretches(), inner, [=] __device__(Index row, Index column) {
    Carry<T> factor = 1;
    Carry<T> term = 0;
    r.along(row, column, [&](Index at) {
      if (factors != nullptr) factor *= r.factors[at];
      if (terms != nullptr) term = r.next(term, at);
    });
    if (factors != nullptr) factors[row * inner + column] = factor;
    if (terms != nullptr) terms[row * inner + column] = term;
  });
}

/// Takes every step, given the value that enters each stretch, if there are several.
template <class T>
void finish(Device device, const Recurrence<T> r, const Carry<T>* starts, T* y) {
  const Index inner = r.sizes.inner;
  for_each(device, r.sizes.outer * r.stretches(), inner, [=] __device__(Index row, Index column) {
    Carry<T> carry = r.terms != nullptr ? 0 : 1;
    if (starts != nullptr) carry = starts[row * inner + column];
    r.along(row, column, [&](Index at) {
      const Carry<T> before = carry;
      carry = r.next(carry, at);
      y[at] = static_cast<T>(r.inclusive ? carry : before);
    });
  });
}

template <class T>
void scan_stretches(Device device, const Recurrence<T>& r, T* y) {
  if (r.stretches() <= 1) return finish<T>(device, r, nullptr, y);
  const Around sizes{r.sizes.outer, r.stretches(), r.sizes.inner};
  const Index count = sizes.outer * sizes.size * sizes.inner;
  const Buffer<Carry<T>> memory(device, 3 * count);
  Carry<T>* starts = memory.data();
  Carry<T>* factors = r.factors != nullptr ? starts + count : nullptr;
  Carry<T>* terms = r.terms != nullptr ? starts + 2 * count : nullptr;
  summarize(device, r, factors, terms);
  scan_stretches<Carry<T>>(device, {factors, terms, sizes}, starts);
  finish(device, r, starts, y);
}

struct DeviceScan final : ScanKernels {
  void scan(const Tensor& factors, const Tensor& terms, Around sizes, bool reverse,
            Tensor& y) const override {
    const auto run = [&]<class T>(T) {
      scan_stretches<T>(y.device(),
                        {optional_input<T>(factors), optional_input<T>(terms), sizes, reverse,
                         !factors.defined()},
                        output<T>(y));
    };
    is_real(y.dtype()) ? with_real_type(y.dtype(), run) : run(std::uint64_t{});
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(ScanKernels, DeviceScan)

}  // namespace autodiff::gpu
