#include "compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace autodiff::conformance {
namespace {

std::vector<Index> unravel(Index position, const Shape& shape) {
  std::vector<Index> index(shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

/// Describes the first element that differs; empty if none does.
template <Element T, class Agree>
std::string compare_elements(const Tensor& got, const Tensor& want, const Agree& agree) {
  const std::vector<T> ours = got.to_vector<T>();
  const std::vector<T> theirs = want.to_vector<T>();
  Index first = 0;
  Index wrong = 0;
  for (Index k = 0; k < want.size(); ++k) {
    if (!agree(ours[k], theirs[k]) && wrong++ == 0) first = k;
  }
  if (wrong == 0) return {};
  return fmt::format("[{}]: got {}, want {} ({} of {} elements differ)",
                     fmt::join(unravel(first, want.shape()), ", "), ours[first], theirs[first],
                     wrong, want.size());
}

std::string compare_tensor(const Tensor& got, const Tensor& want, const Precision& precision) {
  if (got.shape() != want.shape()) {
    return fmt::format(": got shape {}, want {}", to_string(got.shape()), to_string(want.shape()));
  }
  const DType dtype = is_real(want.dtype()) ? precision.dtype : want.dtype();
  if (got.dtype() != dtype) {
    return fmt::format(": got type {}, want {}", to_string(got.dtype()), to_string(dtype));
  }
  if (is_real(dtype)) {
    return compare_elements<double>(got, want, [&](double ours, double theirs) {
      return std::isfinite(ours) && std::isfinite(theirs) &&
             std::abs(ours - theirs) <= precision.tolerance * (1 + std::abs(theirs));
    });
  }
  const auto equal = [](auto ours, auto theirs) { return ours == theirs; };
  return dtype == DType::u64 ? compare_elements<std::uint64_t>(got, want, equal)
                             : compare_elements<std::int64_t>(got, want, equal);
}

}  // namespace

std::vector<std::string> compare(const std::string& prefix, const Tensors& got, const Tensors& want,
                                 const Precision& precision) {
  std::vector<std::string> faults;
  for (const auto& [name, expected] : want) {
    const std::string fault =
        got.contains(name) ? compare_tensor(got.at(name), expected, precision) : ": not produced";
    if (!fault.empty()) faults.push_back(fmt::format("{}{}{}", prefix, name, fault));
  }
  for (const auto& [name, value] : got) {
    if (!want.contains(name)) faults.push_back(fmt::format("{}{}: not expected", prefix, name));
  }
  return faults;
}

}  // namespace autodiff::conformance
