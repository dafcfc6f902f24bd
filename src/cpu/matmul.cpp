// Chooses how a stack of products is computed: which of its axes run together, whether as c or as
// its transpose, and whether by BLAS. Each choice follows from the sizes alone.

#include "kernels/matmul.hpp"

#include "cpu/blas.hpp"
#include "cpu/block_copy.hpp"
#include "cpu/long_sums.hpp"
#include "kernels/strides.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul.cpp"
#include <hwy/foreach_target.h>

#include "cpu/packed-inl.hpp"
#include "cpu/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// Leading axes, outermost first, merged where all three operands run on.
class Axes {
 public:
  void add(Repeat axis) {
    if (axis.count == 1) return;
    if (rank_ > 0) {
      const Repeat& last = axes_[rank_ - 1];
      if (last.a == axis.count * axis.a && last.b == axis.count * axis.b &&
          last.c == axis.count * axis.c) {
        axis.count *= axes_[--rank_].count;
      }
    }
    axes_[rank_++] = axis;
  }

  Repeat take_longest() {
    if (rank_ == 0) return {};
    auto* longest =
        std::ranges::max_element(axes_.data(), axes_.data() + rank_, {}, &Repeat::count);
    std::rotate(longest, longest + 1, axes_.data() + rank_);
    return axes_[--rank_];
  }

  [[nodiscard]] Index size() const {
    Index size = 1;
    for (int axis = 0; axis < rank_; ++axis) size *= axes_[axis].count;
    return size;
  }

  /// The product at that place along these axes.
  template <class T>
  [[nodiscard]] Matmul<T> at(Matmul<T> p, Index place) const {
    for (int axis = rank_ - 1; axis >= 0; place /= axes_[axis--].count) {
      const Index i = place % axes_[axis].count;
      p.a.data += i * axes_[axis].a;
      p.b.data += i * axes_[axis].b;
      p.c.data += i * axes_[axis].c;
    }
    return p;
  }

 private:
  std::array<Repeat, Shape::max_rank> axes_;
  int rank_ = 0;
};

/// Products that share b are one tall product, if their rows lie evenly.
template <class T>
Matmul<T> folded(Matmul<T> p) {
  const Index rows = p.size.rows;
  if (p.repeat.count == 1 || p.repeat.b != 0) return p;
  if (rows == 1 && p.a.column_step == 1) {
    p.a.row_step = p.repeat.a;
    p.c.row_step = p.repeat.c;
  }
  if (p.repeat.a != rows * p.a.row_step || p.repeat.c != rows * p.c.row_step) return p;
  p.size.rows *= std::exchange(p.repeat, {}).count;
  return p;
}

/// Roughly, in vector multiply-adds: those, packing b, and transposing c.
template <class T>
Index cost_of(const Matmul<T>& p) {
  const auto [rows, columns, depth] = p.size;
  const Index vectors = ceil_div(columns, Vec<T>::lanes);
  const Index packing = depth * vectors * (p.b.column_step == 1 ? 3 : 8);
  const Index each = rows * vectors * (depth + 2) + (p.c.column_step == 1 ? 0 : 4 * rows * columns);
  return p.repeat.count * each + (p.repeat.b == 0 ? 1 : p.repeat.count) * packing;
}

/// Each row's dot product with the vector, for matrices too small to be worth a call of BLAS.
template <class T>
HWY_NOINLINE void multiply_by_dots(const Matmul<T> p) {
  constexpr Index lanes = Vec<T>::lanes;
  const Index depth = p.size.depth;
  const Sink<T> c(p.c.data, p.write);
  for (Index i = 0; i < p.repeat.count; ++i) {
    const T* x = p.b.data + i * p.repeat.b;
    for (Index row = 0; row < p.size.rows; ++row) {
      const T* a = p.a.at(row, 0).data + i * p.repeat.a;
      Vec<T> sums;
      Index k = 0;
      for (; k + lanes <= depth; k += lanes) {
        sums = mul_add(Vec<T>::load(a + k), Vec<T>::load(x + k), sums);
      }
      T sum = k > 0 ? sums.sum() : 0;
      for (Index j = 0; j < lanes - 1 && k + j < depth; ++j) sum += a[k + j] * x[k + j];
      c.put(i * p.repeat.c + row, sum);
    }
  }
}

/// Returns false unless it is a matrix times a vector, of a kind that the tiles would be slower on.
template <class T>
bool multiply_vectors(const Matmul<T>& p) {
  const auto [rows, columns, depth] = p.size;
  if (columns != 1 || p.c.row_step != 1 || depth == 1) return false;
  const bool is_small = rows * depth < 256;
  if (is_small && (p.a.column_step != 1 || p.b.row_step != 1)) return false;
  parallel_for(p.repeat.count, row_grain(rows * depth / 2), [&](Index begin, Index end) {
    if (is_small) return multiply_by_dots(p.matrices(begin, end));
    for (Index i = begin; i < end; ++i) {
      const Matmul<T> one = p.matrices(i, i + 1);
      matrix_times_vector(p.size.rows, p.size.depth, one.a, one.b.data, p.b.row_step, one.c.data,
                          p.write);
    }
  });
  return true;
}

/// For a c whose columns are contiguous.
template <class T>
void multiply_and_transpose(const Matmul<T>& p) {
  const auto [rows, columns, depth] = p.size;
  Tensor results = empty({p.repeat.count, rows, columns}, dtype_of<T>);
  Matmul<T> plain = p;
  plain.c = {output<T>(results), columns, 1};
  plain.repeat.c = rows * columns;
  plain.write = Write::overwrite;
  multiply(plain);
  parallel_for(p.repeat.count, row_grain(rows * columns), [&](Index first, Index last) {
    parallel_for(columns, row_grain(rows), [&](Index begin, Index end) {
      const std::array<strided::CopyAxis, 3> axes{{{last - first, plain.repeat.c, p.repeat.c},
                                                   {end - begin, 1, p.c.column_step},
                                                   {rows, columns, 1}}};
      strided::BlockCopy copy;
      copy.plan(axes, dtype_of<T>, p.write);
      copy(plain.matrices(first, last).c.at(0, begin).data,
           p.matrices(first, last).c.at(0, begin).data);
    });
  });
}

/// `weight` is b's tensor if that is a single matrix, whose panels may then be kept.
template <class T>
void multiply_best_way(const Matmul<T>& product, const Tensor* weight) {
  if (product.size.rows == 0 || product.size.columns == 0) return;
  Matmul<T> p = folded(product);
  const Matmul<T> turned = folded(product.transposed());
  const Index count = std::min(p.repeat.count, turned.repeat.count);
  if (p.repeat.count == count && multiply_vectors(p)) return;
  if (turned.repeat.count == count && multiply_vectors(turned)) return;
  if (3 * cost_of(turned) < 2 * cost_of(p)) {
    return turned.c.column_step == 1 ? multiply(turned) : multiply_and_transpose(turned);
  }
  // Beside many rows packing costs little, and beside a transposed a, b is seldom a weight.
  Tensor panels;
  if (weight != nullptr && p.a.column_step == 1 && p.size.rows <= 512 && p.size.depth > 1) {
    panels = Packed<T>::if_reused(*weight, p.b.column_step != 1).panels;
  }
  if (panels.defined()) p.panels = input<T>(panels);
  multiply(p);
}

template <class T>
Strided<const T> matrix_of(const Tensor& x, bool transposed) {
  const Strided<const T> matrix{input<T>(x), x.shape(-1), 1};
  return transposed ? matrix.transposed() : matrix;
}

template <class T>
void multiply_stacks(const Tensor& a, const Tensor& b, GemmOptions options, Into y) {
  const Shape& shape = y.tensor->shape();
  const int rank = shape.rank();
  Matmul<T> first{.size = {shape[-2], shape[-1], a.shape(options.transpose_a ? -2 : -1)},
                  .a = matrix_of<T>(a, options.transpose_a),
                  .b = matrix_of<T>(b, options.transpose_b),
                  .c = {output<T>(*y.tensor), shape[-1], 1},
                  .write = y.write};
  const Strides in_a = strides_of(a.shape(), rank);
  const Strides in_b = strides_of(b.shape(), rank);
  const Strides in_y = strides_of(shape);
  Axes kept;
  Axes summed;
  for (int axis = 0; axis < rank - 2; ++axis) {
    const bool is_summed = shape[axis] == 1 && in_a.steps[axis] != 0;
    (is_summed ? summed : kept)
        .add({is_summed ? a.shape(axis - rank) : shape[axis], in_a.steps[axis], in_b.steps[axis],
              in_y.steps[axis]});
  }
  const Index terms = summed.size();
  if (terms == 1) first.repeat = kept.take_longest();
  const Index area = first.size.rows * first.size.columns;
  const Index work = first.repeat.count * terms * area * (first.size.depth + 4);
  // A few large products are better shared out one by one.
  const Index count = kept.size();
  const Index grain = count < 4 * threads() ? count : row_grain(work / 64);
  parallel_for(count, grain, [&](Index begin, Index end) {
    for (Index place = begin; place < end; ++place) {
      Matmul<T> p = kept.at(first, place);
      LongSums<T> sums(p.c.data, area);
      for (Index term = 0; term < terms; ++term, p.write = Write::add) {
        sums.next_block();
        multiply_best_way(summed.at(p, term), b.rank() == 2 && count == 1 ? &b : nullptr);
      }
    }
  });
}

void multiply_floats(const Matmul<float>& p) { multiply_best_way(p, nullptr); }
void multiply_doubles(const Matmul<double>& p) { multiply_best_way(p, nullptr); }

struct HostMatmul final : MatmulKernels {
  void matmul(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const override {
    if (y.tensor->size() == 0) return;
    if (a.size() == 0) return clear_unless_adding(y);
    with_real_type(a.dtype(), [&]<class T>(T) { multiply_stacks<T>(a, b, options, y); });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(MatmulKernels, HostMatmul)

#if HWY_ONCE
namespace autodiff {

HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_doubles);

void matrix_product(const Matmul<float>& product) {
  HWY_DYNAMIC_DISPATCH(multiply_floats)(product);
}

void matrix_product(const Matmul<double>& product) {
  HWY_DYNAMIC_DISPATCH(multiply_doubles)(product);
}

}  // namespace autodiff
#endif
