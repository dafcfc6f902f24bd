// Every conversion goes through a ragged batch and one `take`, which supply the gradients.

#include "autodiff/ops/packing.hpp"

#include <algorithm>
#include <numeric>

#include "autodiff/ops/rearrange.hpp"
#include "core/context.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

/// Where the rows of a ragged batch lie in another array: row t of sequence s at starts[s] + t *
/// step.
struct RowPositions {
  std::vector<Index> starts;
  Index step = 1;

  template <class Visit>
  void for_each_row(const Layout& layout, const Visit& visit) const {
    Index row = 0;
    for (Index s = 0; s < layout.count(); ++s) {
      const Index length = layout.length(s);
      for (Index t = 0; t < length; ++t) visit(row++, starts[s] + t * step);
    }
  }
};

/// Puts a batch's rows at their places among `grid` rows of zeros.
Var spread(const Var& batch, const Layout& layout, const RowPositions& places, const Shape& grid) {
  std::vector<Index> rows(grid.size(), -1);
  places.for_each_row(layout, [&](Index row, Index place) { rows[place] = row; });
  return take(batch, tensor(rows, grid).to(batch.device()));
}

Var collect(const Var& x, const Layout& layout, const RowPositions& places) {
  std::vector<Index> rows(layout.rows());
  places.for_each_row(layout, [&](Index row, Index place) { rows[row] = place; });
  return take(x, tensor(rows).to(x.device())).with_layout(layout);
}

Var join(const Check& check, const std::vector<Var>& sequences) {
  if (sequences.empty()) check.fail<ValueError>("there must be at least one sequence");
  return with_context("the sequences do not agree", [&] {
    const Var rows = concat(sequences);
    std::vector<Index> lengths(sequences.size());
    for (std::size_t s = 0; s < lengths.size(); ++s) lengths[s] = sequences[s].shape(0);
    return rows.with_layout(Layout(lengths));
  });
}

std::vector<Var> separate(const Var& x, const Layout& layout) {
  return split(x.with_layout({}), layout.lengths());
}

/// The places with `pad` rows around the sequences that are not empty, and the rows in all.
std::pair<RowPositions, Index> with_gaps(const Check& check, const Layout& layout, Index pad) {
  if (pad < 0) check.fail<ValueError>("pad must not be negative, but is {}", pad);
  static_cast<void>(Shape{pad, layout.count() + 1});  // refuses a pad that would overflow
  RowPositions places;
  Index next = pad;
  for (const Index length : layout.lengths()) {
    places.starts.push_back(next);
    if (length > 0) next += length + pad;
  }
  return {places, layout.rows() == 0 ? 0 : next};
}

RowPositions batch_major(Index count, Index steps) {
  RowPositions places{std::vector<Index>(count)};
  for (Index s = 0; s < count; ++s) places.starts[s] = s * steps;
  return places;
}

/// (A, B, ...) as (A * B, ...).
Var merge_first_axes(const Var& x) {
  std::vector<Index> sizes(x.shape().begin() + 1, x.shape().end());
  sizes[0] *= x.shape(0);
  return reshape(x, sizes);
}

void check_lengths(const Check& check, const Var& x, const Layout& lengths, int batch_axis) {
  if (x.rank() < 2 || x.shape(batch_axis) != lengths.count() ||
      x.shape(1 - batch_axis) < lengths.max_length()) {
    check.fail<ShapeError>("{} does not hold {} sequences of up to {} rows", x.shape(),
                           lengths.count(), lengths.max_length());
  }
}

Tensor int32_vector(const std::vector<Index>& values) { return tensor(values).to(DType::i32); }

std::vector<Var> constants(const std::vector<Tensor>& tensors) {
  return {tensors.begin(), tensors.end()};
}

std::vector<Tensor> values_of(const std::vector<Var>& vars) {
  std::vector<Tensor> values(vars.size());
  for (std::size_t i = 0; i < vars.size(); ++i) values[i] = vars[i].value();
  return values;
}

}  // namespace

Var flatten(const std::vector<Var>& sequences, const FlattenOptions& options) {
  const Check check("flatten");
  if (sequences.empty()) {
    if (options.rank_if_empty < 1) check.fail<ValueError>("rank_if_empty must be at least 1");
    const Shape nothing(std::vector<Index>(options.rank_if_empty, 0));
    return Ragged(zeros(nothing, options.dtype_if_empty), Layout(std::span<const Index>()));
  }
  Var batch = join(check, sequences);
  if (options.pad == 0) return batch;
  const auto [places, rows] = with_gaps(check, batch.layout(), options.pad);
  return spread(batch, batch.layout(), places, {rows}).with_layout({});  // the gaps part them
}

std::vector<Var> unflatten(const Var& x, const Layout& lengths, Index pad) {
  const Check check("unflatten");
  const Layout layout = lengths.defined() || lengths.lost() ? lengths : x.ragged().layout();
  const auto [places, rows] = with_gaps(check, layout, pad);
  if (x.shape(0) != rows) {
    check.fail<ShapeError>("x is {} but the lengths and padding need {} rows", x.shape(), rows);
  }
  return separate(pad == 0 ? x : collect(x, layout, places), layout);
}

Var pad(const Var& batch, Index round_to) {
  if (round_to < 1) Check("pad").fail<ValueError>("round_to must be at least 1, not {}", round_to);
  const Layout layout = batch.ragged().layout();
  const Index longest = layout.max_length();
  const Shape grid{layout.count(), longest + (round_to - longest % round_to) % round_to};
  return spread(batch, layout, batch_major(grid[0], grid[1]), grid);
}

Var pad(const std::vector<Var>& sequences, Index round_to) {
  return pad(join(Check("pad"), sequences), round_to);
}

Var unpad_ragged(const Var& x, const Layout& lengths) {
  check_lengths(Check("unpad"), x, lengths, 0);
  return collect(merge_first_axes(x), lengths, batch_major(x.shape(0), x.shape(1)));
}

std::vector<Var> unpad(const Var& x, const Layout& lengths) {
  return separate(unpad_ragged(x, lengths), lengths);
}

Var insert_into(const Shape& shape, const std::vector<Var>& sequences) {
  const Check check("insert_into");
  const Var batch = join(check, sequences);
  const Layout& layout = batch.layout();
  if (shape.rank() != batch.rank() + 1 || shape[0] < layout.count() ||
      shape[1] < layout.max_length() ||
      !std::equal(shape.begin() + 2, shape.end(), batch.shape().begin() + 1)) {
    check.fail<ShapeError>("{} sequences of up to {} do not fit into {}", layout.count(),
                           batch.shape().with(0, layout.max_length()), shape);
  }
  return spread(batch, layout, batch_major(layout.count(), shape[1]), {shape[0], shape[1]});
}

Padded<Var> list2padded(const std::vector<Var>& sequences) {
  if (sequences.empty()) {
    return {zeros({0, 0, 0}), int32_vector({}), int32_vector({}), int32_vector({})};
  }
  const Var batch = join(Check("list2padded"), sequences);
  const Layout& layout = batch.layout();
  const Index count = layout.count();
  std::vector<Index> order(count);
  std::iota(order.rbegin(), order.rend(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return layout.length(a) > layout.length(b); });
  RowPositions places{std::vector<Index>(count), count};
  std::vector<Index> lengths(count);
  std::vector<Index> size_at_t(layout.max_length());
  for (Index column = 0; column < count; ++column) {
    places.starts[order[column]] = column;
    lengths[column] = layout.length(order[column]);
    std::fill_n(size_at_t.begin(), lengths[column], column + 1);
  }
  return {spread(batch, layout, places, {layout.max_length(), count}), int32_vector(size_at_t),
          int32_vector(lengths), int32_vector(order)};
}

std::vector<Var> padded2list(const Padded<Var>& padded) {
  const Check check("padded2list");
  const Layout sorted(padded.lengths);
  const Index count = sorted.count();
  check_lengths(check, padded.data, sorted, 1);
  check.shape("indices", padded.indices, {count});
  const auto order = check.indices("indices", padded.indices, padded.indices).to_vector<Index>();
  RowPositions places{std::vector<Index>(count, -1), count};
  std::vector<Index> lengths(count);
  for (Index column = 0; column < count; ++column) {
    const Index s = order[column];
    if (s < 0 || s >= count || places.starts[s] >= 0) {
      check.fail<ValueError>("indices must name each of the {} sequences once", count);
    }
    places.starts[s] = column;
    lengths[s] = sorted.length(column);
  }
  const Layout layout(lengths);
  return separate(collect(merge_first_axes(padded.data), layout, places), layout);
}

Tensor PackingOps::flatten(const std::vector<Tensor>& sequences, const FlattenOptions& options) {
  return autodiff::flatten(constants(sequences), options).value();
}

std::vector<Tensor> PackingOps::unflatten(const Tensor& x, const Layout& lengths, Index pad) {
  return values_of(autodiff::unflatten(x, lengths, pad));
}

Tensor PackingOps::pad(const std::vector<Tensor>& sequences, Index round_to) {
  return autodiff::pad(constants(sequences), round_to).value();
}

std::vector<Tensor> PackingOps::unpad(const Tensor& x, const Layout& lengths) {
  return values_of(autodiff::unpad(x, lengths));
}

Tensor PackingOps::insert_into(const Shape& shape, const std::vector<Tensor>& sequences) {
  return autodiff::insert_into(shape, constants(sequences)).value();
}

Padded<Tensor> PackingOps::list2padded(const std::vector<Tensor>& sequences) {
  const Padded<Var> padded = autodiff::list2padded(constants(sequences));
  return {padded.data.value(), padded.size_at_t, padded.lengths, padded.indices};
}

std::vector<Tensor> PackingOps::padded2list(const Padded<Tensor>& padded) {
  return values_of(
      autodiff::padded2list({padded.data, padded.size_at_t, padded.lengths, padded.indices}));
}

}  // namespace autodiff
