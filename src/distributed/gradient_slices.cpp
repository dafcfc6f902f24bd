#include "distributed/gradient_slices.hpp"

#include <bit>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/accumulate.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "kernels/rearrange.hpp"
#include "tape/gradient.hpp"

namespace autodiff::detail {
namespace {

using Bits = std::vector<std::uint64_t>;
constexpr Index word_bits = 64;

enum Presence : std::uint64_t { absent = 0, in_rows = 1, dense = 2 };

Bits united(Coordinator& coordinator, const Bits& own) {
  if (own.empty()) return own;
  const Tensor all = tensor(own);
  coordinator.host().unite(all);
  coordinator.wait(coordinator.host());
  return all.to_vector<std::uint64_t>();
}

/// A bit for each row of the table.
Index words_for(const Parameter& table) {
  return (table.value().shape(0) + word_bits - 1) / word_bits;
}

void mark_rows(const Tensor& rows, std::span<std::uint64_t> marks) {
  for (const Index row : rows.to_vector<Index>()) {
    if (row >= 0) marks[row / word_bits] |= std::uint64_t{1} << row % word_bits;
  }
}

Tensor marked_rows(std::span<const std::uint64_t> marks) {
  std::vector<Index> rows;
  for (Index word = 0; word < std::ssize(marks); ++word) {
    for (std::uint64_t left = marks[word]; left != 0; left &= left - 1) {
      rows.push_back(word * word_bits + std::countr_zero(left));
    }
  }
  return tensor(rows);
}

}  // namespace

Shape GradientSlice::shape() const {
  const Shape& whole = parameter.value().shape();
  return rows.defined() ? whole.with(0, rows.size()) : whole;
}

void GradientSlice::pack(Tensor slot, double scale) const {
  const Tensor& sum = ParameterAccess::gradient(parameter).sum();
  if (!sum.defined() || scale == 0) return slot.fill(0);
  slot = slot.reshape(shape());
  if (rows.defined() && scale == 1) {
    return kernels<RearrangeKernels>(sum.device()).take(sum, rows, slot);
  }
  AccumulateOps::accumulate(rows.defined() ? RearrangeOps::take(sum, rows) : sum, overwrite(slot),
                            scale);
}

void GradientSlice::unpack(const Tensor& slot) const {
  Gradient& gradient = ParameterAccess::gradient(parameter);
  const Tensor& value = parameter.value();
  // The rows are noted in one order on all ranks, so their norms are summed alike, to the bit.
  if (rows.defined()) return gradient.assign_rows(value, rows, slot);
  gradient.clear();
  *gradient.dense().tensor = slot.reshape(value.shape());
}

std::vector<GradientSlice> agree_on_slices(Coordinator& coordinator,
                                           std::span<const Parameter> parameters,
                                           bool contributes) {
  std::vector<Tensor> touched(parameters.size());
  Bits presence(parameters.size(), absent);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!contributes || !parameters[i].has_grad()) continue;
    touched[i] = ParameterAccess::gradient(parameters[i]).touched_rows();
    presence[i] = touched[i].defined() ? in_rows : dense;
  }
  presence = united(coordinator, presence);

  Bits marks;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (presence[i] != in_rows) continue;
    marks.resize(marks.size() + words_for(parameters[i]));
    if (touched[i].defined())
      mark_rows(touched[i], std::span(marks).last(words_for(parameters[i])));
  }
  marks = united(coordinator, marks);

  std::vector<GradientSlice> slices;
  std::span<const std::uint64_t> unread = marks;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (presence[i] == absent) continue;
    GradientSlice& slice = slices.emplace_back(GradientSlice{parameters[i]});
    if (presence[i] != in_rows) continue;
    const Index words = words_for(slice.parameter);
    slice.rows = marked_rows(unread.first(words)).to(slice.parameter.value().device());
    unread = unread.subspan(words);
  }
  return slices;
}

}  // namespace autodiff::detail
