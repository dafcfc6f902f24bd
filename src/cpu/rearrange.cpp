#include "kernels/rearrange.hpp"

#include <cstring>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "cpu/strided.hpp"

namespace autodiff {
namespace {

/// Calls `body(from, to, count)` on the runs of a walk whose last axis is contiguous in both.
template <class Body>
void for_each_run(const Walk& walk, Index elements, const Body& body) {
  const int last = walk.rank - 1;
  const Index width = walk.sizes[last];
  if (last == 0) {
    return parallel_for(width, 4 * element_grain, [&](Index begin, Index end) {
      body(walk.first.offset + begin, walk.second.offset + begin, end - begin);
    });
  }
  parallel_for(elements / width, row_grain(width), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      Index from = walk.first.offset;
      Index to = walk.second.offset;
      Index rest = row;
      for (int axis = last - 1; axis > 0; rest /= walk.sizes[axis--]) {
        from += rest % walk.sizes[axis] * walk.first.steps[axis];
        to += rest % walk.sizes[axis] * walk.second.steps[axis];
      }
      body(from + rest * walk.first.steps[0], to + rest * walk.second.steps[0], width);
    }
  });
}

struct HostRearrange final : RearrangeKernels {
  void copy(const Shape& block, const Tensor& source, const Strides& from, Into destination,
            const Strides& to) const override {
    const Index elements = block.size();
    if (elements == 0) return;
    const Walk walk(block, from, to);
    if (walk.first.steps[walk.rank - 1] != 1 || walk.second.steps[walk.rank - 1] != 1) {
      return copy_strided(walk, source, destination);
    }
    if (destination.write == Write::add) {
      return with_real_type(source.dtype(), [&]<class T>(T) {
        const T* x = input<T>(source);
        T* y = output<T>(*destination.tensor);
        for_each_run(walk, elements, [=](Index in_x, Index in_y, Index count) {
          for (Index i = 0; i < count; ++i) y[in_y + i] += x[in_x + i];
        });
      });
    }
    const char* x = input<char>(source);
    char* y = output<char>(*destination.tensor);
    const std::size_t bytes = size_of(source.dtype());
    for_each_run(walk, elements, [=](Index in_x, Index in_y, Index count) {
      std::memcpy(y + in_y * bytes, x + in_x * bytes, count * bytes);
    });
  }

  void take(const Tensor& x, const Tensor& indices, Tensor& y) const override {
    for (const Index row : indices.values<Index>()) {
      if (row >= x.shape(0)) {
        fail<ValueError>("take: index {} is outside the {} rows of x", row, x.shape(0));
      }
    }
    const auto* rows = input<Index>(indices);
    const Index width = x.shape().with(0, 1).size();
    const std::size_t bytes = width * size_of(x.dtype());
    const char* from = input<char>(x);
    char* to = output<char>(y);
    parallel_for(indices.size(), row_grain(width), [=](Index begin, Index end) {
      for (Index n = begin; n < end; ++n) {
        rows[n] < 0 ? std::memset(to + n * bytes, 0, bytes)
                    : std::memcpy(to + n * bytes, from + rows[n] * bytes, bytes);
      }
    });
  }
};

}  // namespace

const RearrangeKernels& RearrangeKernels::host() {
  static const HostRearrange implementation;
  return implementation;
}

}  // namespace autodiff
