#include "kernels/maxout.hpp"

#include "kernels/pieces.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/maxout.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// Pieces lie side by side, so a vector of one piece is a strided gather. For the usual counts the
// stride is a constant, and the compiler turns the gather into shuffles.
template <class T, class Count>
void best_pieces(const T* x, Index size, Count pieces, T* y, std::int32_t* which) {
  for_lanes<T>(size, [&](auto at) {
    Vec<T> best;
    Vec<T> winner;
    for (Index piece = 0; piece < pieces; ++piece) {
      std::array<T, Vec<T>::lanes> gathered{};
      for (Index i = 0; i < at.count; ++i) gathered[i] = x[(at.index + i) * pieces + piece];
      const Vec<T> candidate = Vec<T>::load(gathered.data());
      if (piece == 0) best = candidate;
      const auto wins = beats(candidate, best);
      best = select(wins, candidate, best);
      winner = select(wins, Vec<T>(piece), winner);
    }
    at.store(y, best);
    at.store_integers(which, winner);
  });
}

struct HostMaxout final : MaxoutKernels {
  void maxout(const Tensor& x, MaxoutResult& result) const override {
    const Index pieces = x.shape(-1);
    with_real_type(x.dtype(), [&]<class T>(T) {
      T* y = output<T>(result.y);
      auto* which = output<std::int32_t>(result.which);
      parallel_for(result.y.size(), row_grain(pieces), [&](Index begin, Index end) {
        const auto run = [&](auto count) {
          best_pieces(input<T>(x) + begin * pieces, end - begin, count, y + begin, which + begin);
        };
        pieces <= 4 ? with_constant<4>(pieces, run) : run(pieces);
      });
    });
  }

  void backprop_maxout(const Tensor& dy, const Tensor& which, Into dx) const override {
    const Index pieces = dx.tensor->shape(-1);
    check_piece_range(which, pieces);
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const Sink<T> sink(dx);
      const T* arriving = input<T>(dy);
      const auto* winners = input<std::int32_t>(which);
      parallel_for(dy.size(), row_grain(pieces), [=](Index begin, Index end) {
        if (!sink.add) std::fill(sink.data + begin * pieces, sink.data + end * pieces, T{0});
        for (Index i = begin; i < end; ++i) sink.put(i * pieces + winners[i], arriving[i]);
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(MaxoutKernels, HostMaxout)
