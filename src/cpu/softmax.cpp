#include "kernels/softmax.hpp"

#include "cpu/regrouping.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/softmax.cpp"
#include <hwy/foreach_target.h>

#include "cpu/axis_loops-inl.hpp"
#include "cpu/streaming-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// Only a line that is masked throughout sums to 0. Dividing it by 1 leaves its zeros.
template <class T>
HWY_INLINE Vec<T> divisor(Vec<T> sum) {
  return select(equal(sum, 0), Vec<T>(1), sum);
}

template <class T>
void softmax_lines(auto lines, const T* x, T scale, T* y) {
  const auto shifts = lines.exp_shifts(x);
  auto factors = lines.sums([&](auto at, Index k) {
    const Vec<T> e = exp_of_negative((at.load_filled(x) - shifts[k]) * scale);
    at.store(y, e);
    return e;
  });
  lines.each_line([&](auto, Index k) { factors[k] = 1 / divisor(factors[k]); });
  lines.each([&](auto at, Index k) { at.store(y, at.load(y) * factors[k]); });
}

template <class T>
void backprop_softmax_lines(auto lines, const T* dy, const T* y, T scale, Sink<T> dx) {
  const auto means = lines.dots(y, dy);
  lines.each(
      [&](auto at, Index k) { at.store(dx, at.load(y) * (at.load(dy) - means[k]) * scale); });
}

// The same for rows out of cache. Memory must not idle while a row is read the second time, so that
// pass asks for what comes next.
template <class T>
void stream_backprop_softmax(Index size, Index width, const T* dy, const T* y, T scale,
                             Outlet<T> dx) {
  dx.write([=](auto store) {
    for (Index first = 0; first < size; first += width) {
      const Vec<T> mean = dot(y + first, dy + first, width);
      const Index ahead = std::min<Index>(256, size - first - width);
      for_lanes<T>(width, [&](auto in_row) {
        const auto at = moved(in_row, first);
        prefetch(y + at.index + ahead, 1);
        prefetch(dy + at.index + ahead, 1);
        store(at, at.load(y) * (at.load(dy) - mean) * scale);
      });
    }
  });
  dx.flush();
}

template <class T>
void log_softmax_lines(auto lines, const T* x, T scale, T* y) {
  const auto shifts = lines.exp_shifts(x);
  const auto shifted = [&](auto at, Index k) { return (at.load_filled(x) - shifts[k]) * scale; };
  auto logs = lines.sums([&](auto at, Index k) { return exp_of_negative(shifted(at, k)); });
  lines.each_line([&](auto, Index k) { logs[k] = log(divisor(logs[k])); });
  lines.each([&](auto at, Index k) { at.store(y, shifted(at, k) - logs[k]); });
}

template <class T>
void backprop_log_softmax_lines(auto lines, const T* dy, const T* y, T scale, Sink<T> dx) {
  const auto sums = lines.sums([&](auto at, Index) { return at.load(dy); });
  lines.each(
      [&](auto at, Index k) { at.store(dx, (at.load(dy) - exp(at.load(y)) * sums[k]) * scale); });
}

template <class T>
void logsumexp_lines(auto lines, const T* x, T* y) {
  const auto shifts = lines.exp_shifts(x);
  const auto sums =
      lines.sums([&](auto at, Index k) { return exp(at.load_filled(x) - shifts[k]); });
  lines.each_line([&](auto at, Index k) { at.store(y, shifts[k] + log(sums[k])); });
}

// The softmax is made afresh: e^(x - y) would magnify the rounding error of a large y.
template <class T>
void backprop_logsumexp_lines(auto lines, const T* dy, const T* x, Sink<T> dx) {
  const auto shifts = lines.exp_shifts(x);
  const auto weight = [&](auto at, Index k) { return exp(at.load_filled(x) - shifts[k]); };
  auto factors = lines.sums(weight);
  lines.each_line([&](auto at, Index k) { factors[k] = at.load(dy) / divisor(factors[k]); });
  lines.each([&](auto at, Index k) { at.store(dx, weight(at, k) * factors[k]); });
}

/// Calls `formula(lines, a, b, sink)` until it has covered the groups. b may be undefined.
template <class Formula>
void along_lines(const ColumnGroups& groups, const Tensor& a, const Tensor& b, Into y,
                 const Formula& formula) {
  const Index size = b.defined() ? b.size() : a.size();
  const auto run = [&](const ColumnGroups& form, const Tensor& p, const Tensor& q, Into to) {
    with_real_type(a.dtype(), [&]<class T>(T) {
      const T* second = q.defined() ? input<T>(q) : nullptr;
      for_lines<T>(form, size, [&, sink = Sink<T>(to)](auto lines) {
        formula(lines, input<T>(p), second, sink);
      });
    });
  };
  run_regrouped(groups, a, b, y, run);
}

struct HostSoftmax final : SoftmaxKernels {
  void softmax(const Tensor& x, const ColumnGroups& groups, double scale,
               Tensor& y) const override {
    along_lines(groups, x, {}, overwrite(y),
                [=]<class T>(auto lines, const T* from, const T* /*none*/, Sink<T> to) {
                  softmax_lines(lines, from, static_cast<T>(scale), to.data);
                });
  }

  void backprop_softmax(const Tensor& dy, const Tensor& y, const ColumnGroups& groups, double scale,
                        Into dx) const override {
    const bool streamed = with_real_type(y.dtype(), [&]<class T>(T) {
      const Index width = groups.rows;
      const Outlet<T> outlet(dx, width);
      if (!outlet.streams() || groups.columns > 1 || groups.layout.defined()) return false;
      parallel_for(y.size(), 4 * width * row_grain(width), [&](Index begin, Index end) {
        stream_backprop_softmax(end - begin, width, input<T>(dy) + begin, input<T>(y) + begin,
                                static_cast<T>(scale), outlet + begin);
      });
      return true;
    });
    if (streamed) return;
    along_lines(groups, dy, y, dx,
                [=]<class T>(auto lines, const T* arriving, const T* shares, Sink<T> to) {
                  backprop_softmax_lines(lines, arriving, shares, static_cast<T>(scale), to);
                });
  }

  void log_softmax(const Tensor& x, const ColumnGroups& groups, double scale,
                   Tensor& y) const override {
    along_lines(groups, x, {}, overwrite(y),
                [=]<class T>(auto lines, const T* from, const T* /*none*/, Sink<T> to) {
                  log_softmax_lines(lines, from, static_cast<T>(scale), to.data);
                });
  }

  void backprop_log_softmax(const Tensor& dy, const Tensor& y, const ColumnGroups& groups,
                            double scale, Into dx) const override {
    along_lines(groups, dy, y, dx,
                [=]<class T>(auto lines, const T* arriving, const T* logs, Sink<T> to) {
                  backprop_log_softmax_lines(lines, arriving, logs, static_cast<T>(scale), to);
                });
  }

  void logsumexp(const Tensor& x, const ColumnGroups& groups, Tensor& y) const override {
    along_lines(groups, x, {}, overwrite(y),
                []<class T>(auto lines, const T* from, const T* /*none*/, Sink<T> to) {
                  logsumexp_lines(lines, from, to.data);
                });
  }

  void backprop_logsumexp(const Tensor& dy, const Tensor& x, const ColumnGroups& groups,
                          Into dx) const override {
    along_lines(groups, dy, x, dx,
                []<class T>(auto lines, const T* arriving, const T* from, Sink<T> to) {
                  backprop_logsumexp_lines(lines, arriving, from, to);
                });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(SoftmaxKernels, HostSoftmax)
