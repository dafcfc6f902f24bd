// The projections u = W x + b of a recurrent layer's input, which do not depend on the step before.
// A row of x that repeats, as a common word's does, is projected once. The others are projected a
// few steps ahead, so that they are still in cache when their step comes.

#include "autodiff/core/create.hpp"
#include "cpu/packed-inl.hpp"
#include "cpu/repeated_rows.hpp"

#if defined(AUTODIFF_PROJECTIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_PROJECTIONS_INL
#undef AUTODIFF_PROJECTIONS_INL
#else
#define AUTODIFF_PROJECTIONS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// What the sweeps of one direction share.
template <class T>
struct Projections {
  Projections(const Tensor& inputs, const RepeatedRows& repeated, Packed<T> packed,
              const T* offsets)
      : x(input<T>(inputs)), repeats(repeated), weights(std::move(packed)), bias(offsets) {
    const Index count = std::ssize(repeats.examples());
    if (count == 0) return;
    Tensor examples = empty({count, weights.depth}, dtype_of<T>);
    for (Index set = 0; set < count; ++set) {
      copy_input(repeats.examples()[set], output<T>(examples) + set * weights.depth);
    }
    of_repeats = empty({count, weights.columns}, dtype_of<T>);
    weights.multiply_all(input<T>(examples), count, bias, Sink<T>(overwrite(of_repeats)));
  }

  void copy_input(Index row, T* to) const {
    put_row<T>({to, Write::overwrite}, x + row * weights.depth, weights.depth);
  }

  const T* x;
  const RepeatedRows& repeats;
  Packed<T> weights;
  const T* bias;
  Tensor of_repeats;
};

/// A queue of one sweep's upcoming rows: `add` them, `project`, and `take` them in the same order.
template <class T>
class ProjectionQueue {
 public:
  /// `most_added` is the most rows that one `add` brings.
  ProjectionQueue(const Projections<T>& source, Index most_added)
      : source_(source),
        depth_(source.weights.depth),
        columns_(source.weights.columns),
        x_(empty({Packed<T>::block_rows + most_added, depth_}, dtype_of<T>)),
        u_(empty({x_.shape(0), columns_}, dtype_of<T>)) {}

  void clear() { added_ = taken_ = 0; }
  [[nodiscard]] bool full() const { return added_ >= Packed<T>::block_rows; }

  void add(std::span<const std::int32_t> rows) {
    T* x = output<T>(x_);
    for (const Index row : rows) {
      if (source_.repeats.set_of(row) < 0) source_.copy_input(row, x + added_++ * depth_);
    }
  }

  void project() {
    source_.weights.multiply(input<T>(x_), depth_, added_, source_.bias, Sink<T>(overwrite(u_)),
                             columns_);
  }

  const T* take(Index row) {
    const Index set = source_.repeats.set_of(row);
    return set < 0 ? input<T>(u_) + taken_++ * columns_
                   : input<T>(source_.of_repeats) + set * columns_;
  }

 private:
  const Projections<T>& source_;
  Index depth_;
  Index columns_;
  Tensor x_;
  Tensor u_;
  Index added_ = 0;
  Index taken_ = 0;
};

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
