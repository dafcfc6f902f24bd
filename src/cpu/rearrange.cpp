#include "kernels/rearrange.hpp"

#include "core/access.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "cpu/strided.hpp"

namespace autodiff {
namespace {

struct HostRearrange final : RearrangeKernels {
  void copy(const Shape& block, const Tensor& source, const Strides& from, Into destination,
            const Strides& to) const override {
    if (block.size() > 0) strided::copy(block, source, from, destination, to);
  }

  void take(const Tensor& x, const Tensor& indices, Tensor& y) const override {
    const auto rows = indices.values<Index>();
    const Index count = x.shape(0);
    const Index width = x.shape().with(0, 1).size();
    const auto bytes = static_cast<Index>(width * size_of(x.dtype()));
    const auto check = [&] {
      for (const Index row : rows) {
        if (row < count) continue;
        fail<ValueError>("take: index {} is outside the {} rows of x", row, count);
      }
    };
    if (width == 0) return check();
    char* to = output<char>(y);
    parallel_for(indices.size(), row_grain(width), [&](Index begin, Index end) {
      const auto part = rows.subspan(begin, end - begin);
      if (!strided::CopyLoops::host().take(input<void>(x), count, part, bytes,
                                           to + begin * bytes)) {
        check();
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
