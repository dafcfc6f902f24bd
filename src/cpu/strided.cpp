#include "cpu/strided.hpp"

#include "kernels/backend.hpp"

#include "autodiff/detail/xtensor_headers.hpp"
#include "core/access.hpp"
#include "core/parallel.hpp"

namespace autodiff {
namespace {

// xtensor steps through views of a fixed rank several times faster, so further axes are loops.
constexpr int view_rank = 3;

template <class T>
auto view(T* data, const Walk& walk, const Strides& strides) {
  std::array<std::size_t, view_rank> sizes{1, 1, 1};
  std::array<std::ptrdiff_t, view_rank> steps{};
  for (int back = 1; back <= std::min(view_rank, walk.rank); ++back) {
    const Index size = walk.sizes[walk.rank - back];
    sizes[view_rank - back] = size;
    steps[view_rank - back] = size == 1 ? 0 : strides.steps[walk.rank - back];
  }
  return xt::adapt(std::move(data), sizes[0] * sizes[1] * sizes[2], xt::no_ownership(), sizes,
                   steps);
}

template <class T>
void copy_from_axis(int axis, const Walk& walk, const T* from, T* to, Write write) {
  if (walk.rank - axis > view_rank) {
    for (Index i = 0; i < walk.sizes[axis]; ++i) {
      copy_from_axis(axis + 1, walk, from + i * walk.first.steps[axis],
                     to + i * walk.second.steps[axis], write);
    }
    return;
  }
  const auto source = view(from, walk, walk.first);
  auto destination = view(to, walk, walk.second);
  // By iterators, because assignment takes equal strides for a sign of contiguous memory.
  if (write == Write::overwrite) {
    std::copy(source.begin(), source.end(), destination.begin());
  } else if constexpr (std::is_floating_point_v<T>) {
    auto target = destination.begin();
    for (const T value : source) {
      *target += value;
      ++target;
    }
  }
}

template <class T>
void copy_as(const Walk& walk, const Tensor& source, Into destination) {
  const T* from = input<T>(source) + walk.first.offset;
  T* to = output<T>(*destination.tensor) + walk.second.offset;
  Index width = 1;
  for (int axis = 1; axis < walk.rank; ++axis) width *= walk.sizes[axis];
  parallel_for(walk.sizes[0], row_grain(width), [&](Index begin, Index end) {
    Walk piece = walk;
    piece.sizes[0] = end - begin;
    copy_from_axis(0, piece, from + begin * walk.first.steps[0], to + begin * walk.second.steps[0],
                   destination.write);
  });
}

template <class T, class Sum>
Tensor sum_as(const Walk& walk, const Tensor& x, DType dtype) {
  const std::vector<std::size_t> sizes(walk.sizes.begin(), walk.sizes.begin() + walk.rank);
  std::vector<std::size_t> axes;
  for (int axis = 0; axis < walk.rank; ++axis) {
    if (walk.second.steps[axis] == 0) axes.push_back(axis);
  }
  // Lazily, because xtensor 0.24's immediate strategy crashes here.
  const auto sums = xt::sum<Sum>(xt::adapt(input<T>(x), x.size(), xt::no_ownership(), sizes), axes);
  Tensor y = empty({static_cast<Index>(sums.size())}, dtype);
  std::copy(sums.begin(), sums.end(), output<Sum>(y));
  return y;
}

}  // namespace

void copy_strided(const Walk& walk, const Tensor& source, Into destination) {
  if (is_real(source.dtype())) {
    return with_real_type(source.dtype(),
                          [&]<class T>(T) { copy_as<T>(walk, source, destination); });
  }
  switch (size_of(source.dtype())) {
    case 1: return copy_as<unsigned char>(walk, source, destination);
    case 4: return copy_as<std::uint32_t>(walk, source, destination);
    default: return copy_as<std::uint64_t>(walk, source, destination);
  }
}

Tensor broadcast_unless_scalar(const Tensor& x, const Shape& shape) {
  if (x.size() == 1 || x.size() == shape.size()) return x;
  Tensor y = empty_like(x, shape);
  if (y.size() == 0) return y;
  copy_strided({shape, strides_of(x.shape(), shape.rank()), strides_of(shape)}, x, overwrite(y));
  return y;
}

Tensor sum_strided(const Walk& walk, const Tensor& x) {
  if (!is_real(x.dtype())) return sum_as<std::uint64_t, std::uint64_t>(walk, x, x.dtype());
  return with_real_type(x.dtype(),
                        [&]<class T>(T) { return sum_as<T, double>(walk, x, DType::f64); });
}

}  // namespace autodiff
