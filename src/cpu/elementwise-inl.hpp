// How a typed kernel enters the strided engine, and the way round it for small, flat operands.

#include "cpu/simd-inl.hpp"
#include "cpu/strided.hpp"

#if defined(AUTODIFF_ELEMENTWISE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_ELEMENTWISE_INL
#undef AUTODIFF_ELEMENTWISE_INL
#else
#define AUTODIFF_ELEMENTWISE_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// A small operand as a dense array: its own elements, or copies of its only one.
template <class T>
class Flat {
 public:
  static constexpr Index capacity = 1024;

  HWY_INLINE Flat(const Tensor& x, Index count) : data_(input<T>(x)) {
    if (x.size() == count) return;
    const T value = *data_;
    for (Index i = 0; i < count; i += line) std::fill_n(copies_.data() + i, line, value);
    data_ = copies_.data();
  }
  Flat(const Flat&) = delete;
  Flat& operator=(const Flat&) = delete;

  [[nodiscard]] const T* data() const { return data_; }

 private:
  static constexpr Index line = 64 / sizeof(T);

  alignas(64) std::array<T, capacity> copies_;
  const T* data_;
};

/// Calls `kernel(count, Sink<Out>, const In*...)` until it has covered the shape that the inputs
/// and y broadcast to. If y is smaller than that, the results are summed into it.
template <class Out, class... In, class Kernel, std::same_as<Tensor>... Tensors>
HWY_INLINE void map_elements(const Kernel& kernel, Into y, const Tensors&... inputs) {
  const Index count = y.tensor->size();
  if (count <= Flat<Out>::capacity &&
      ((inputs.size() == 1 || inputs.shape() == y.tensor->shape()) && ...)) {
    return kernel(count, Sink<Out>(y), Flat<In>(inputs, count).data()...);
  }
  strided::map({&inputs...}, y, [&](const strided::Tile& tile) {
    constexpr std::size_t last = sizeof...(In);
    [&]<std::size_t... Number>(std::index_sequence<Number...>) {
      kernel(tile.count, Sink<Out>(tile.at<Out>(last), tile.writes[last]),
             tile.at<const In>(Number)...);
    }
    (std::index_sequence_for<In...>());
  });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
