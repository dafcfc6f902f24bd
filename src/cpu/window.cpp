#include "kernels/window.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/window.cpp"
#include <hwy/foreach_target.h>

#include "cpu/sequences.hpp"
#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// Each row of dx gathers the blocks that copied it, so it has one writer.
template <class T>
void fold_windows(const T* dy, Index width, Index window, const Layout& layout, RowRange rows,
                  Sink<T> dx) {
  const Index dy_width = (2 * window + 1) * width;
  SequenceCursor cursor(layout, rows.begin);
  for (Index row = rows.begin; row < rows.end; ++row) {
    const RowRange sequence = cursor.sequence_of(row);
    const Index first = std::max(row - window, sequence.begin);
    const Index last = std::min(row + window, sequence.end - 1);
    for_lanes<T>(width, [&](auto at) {
      Vec<T> sum;
      for (Index reader = first; reader <= last; ++reader) {
        sum += at.load(dy + reader * dy_width + (row - reader + window) * width);
      }
      at.store(dx + row * width, sum);
    });
  }
}

struct HostWindow final : WindowKernels {
  void seq2col(const Tensor& x, Index window, const Layout& layout, Tensor& y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      T* columns = output<T>(y);
      parallel_for(x.shape(0), row_grain(y.shape(1)), [&](Index begin, Index end) {
        gather_windows(input<T>(x), x.shape(1), window, layout, {begin, end},
                       columns + begin * y.shape(1));
      });
    });
  }

  void backprop_seq2col(const Tensor& dy, Index window, const Layout& layout,
                        Into dx) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const Sink<T> sink(dx);
      parallel_for(dy.shape(0), row_grain(dy.shape(1)), [&](Index begin, Index end) {
        fold_windows(input<T>(dy), dx.tensor->shape(1), window, layout, {begin, end}, sink);
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(WindowKernels, HostWindow)
