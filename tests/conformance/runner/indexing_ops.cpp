// Shapes, selection, sorting, scans and statistics.

#include "autodiff/ops/ops.hpp"
#include "ops.hpp"

namespace autodiff::conformance {
namespace {

std::vector<int> axis_list(Run& r) {
  const std::vector<Index> values = r.integers("axes");
  return {values.begin(), values.end()};
}

Var mask_from(Run& r, const std::string& name) { return cast(r.in(name), DType::boolean); }

Implementation along_axis(const char* op, Var (*function)(const Var&, int)) {
  return {op, [=](Run& r) { r.out(function(r.in("X"), r.axis())); }};
}

Implementation between_axes(const char* op, Var (*function)(const Var&, int, int)) {
  return {op, [=](Run& r) { r.out(function(r.in("X"), axis_list(r).at(0), axis_list(r).at(1))); }};
}

Implementation with_offset(const char* op, Var (*function)(const Var&, Index)) {
  return {op, [=](Run& r) { r.out(function(r.in("X"), r.integer("offset"))); }};
}

Implementation reading(const char* op, Var (*function)(const Var&, int, const Var&)) {
  return {op, [=](Run& r) { r.out(function(r.in("X"), r.axis(), r.in("indices"))); }};
}

Implementation writing(const char* op,
                       Var (*function)(const Var&, int, const Var&, const Operand&)) {
  return {op,
          [=](Run& r) { r.out(function(r.in("X"), r.axis(), r.in("indices"), r.in("values"))); }};
}

Implementation spread(const char* op,
                      Var (*function)(const Var&, const Axes&, const VarianceOptions&)) {
  return {op, [=](Run& r) {
            r.out(function(r.in("X"), axis_list(r), {r.number("correction"), r.flag("keepdims")}));
          }};
}

void run_pad_constant(Run& r) {
  const std::vector<Index> before = r.integers("before");
  const std::vector<Index> after = r.integers("after");
  std::vector<PadWidth> widths(before.size());
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    widths[axis] = {before[axis], after.at(axis)};
  }
  r.out(pad(r.in("X"), widths, r.number("value")));
}

void run_meshgrid(Run& r) {
  const bool xy = r.text("indexing") == "xy";
  r.out_list("Y", meshgrid(r.list("X"), xy ? GridIndexing::xy : GridIndexing::ij));
}

void run_diagonal(Run& r) {
  r.out(diagonal(r.in("X"), r.integer("offset"), axis_list(r).at(0), axis_list(r).at(1)));
}

void run_subscript(Run& r) {
  r.out(r.in("X")[r.flag("as_mask") ? mask_from(r, "indices") : r.in("indices")]);
}

void run_sort(Run& r) {
  const SortOptions options{.descending = r.flag("descending")};
  r.out(sort(r.in("X"), r.axis(), options));
  r.out("indices", argsort(r.in("X"), r.axis(), options));
}

void run_topk(Run& r) {
  const auto [values, indices] = topk(r.in("X"), r.integer("k"), r.axis(), {r.flag("largest")});
  r.out(values);
  r.out("indices", indices);
}

void run_counts(Run& r) {
  r.out(count_nonzero(r.in("X"), r.axis()));
  r.out("any", cast(any(r.in("X"), r.axis()), DType::i64));
  r.out("all", cast(all(r.in("X"), r.axis()), DType::i64));
}

}  // namespace

Implementations indexing_ops() {
  return {
      {"squeeze", [](Run& r) { r.out(squeeze(r.in("X"), r.axis())); }},
      along_axis("unsqueeze", unsqueeze),
      {"unsqueeze", [](Run& r) { r.out(expand_dims(r.in("X"), r.axis())); }, "expand_dims"},
      between_axes("swapaxes", swapaxes),
      between_axes("moveaxis", moveaxis),
      {"permute", [](Run& r) { r.out(permute(r.in("X"), axis_list(r))); }},
      {"unstack", [](Run& r) { r.out_list("Y", unstack(r.in("X"), r.axis())); }},
      {"flip", [](Run& r) { r.out(flip(r.in("X"), axis_list(r))); }},
      {"roll", [](Run& r) { r.out(roll(r.in("X"), r.integers("shifts"), axis_list(r))); }},
      {"pad_constant", run_pad_constant},
      {"tile_axes", [](Run& r) { r.out(tile(r.in("X"), r.integers("reps"))); }},
      {"repeat", [](Run& r) { r.out(repeat(r.in("X"), r.integer("reps"), r.axis())); }},
      {"diff", [](Run& r) { r.out(diff(r.in("X"), r.integer("n"), r.axis())); }},
      {"meshgrid", run_meshgrid},
      with_offset("tril", tril),
      with_offset("triu", triu),
      with_offset("diag", diag),
      with_offset("diag_embed", diag_embed),
      {"diagonal", run_diagonal},

      {"take_along_axis",
       [](Run& r) { r.out(take_along_axis(r.in("X"), r.in("indices"), r.axis())); }},
      reading("gather", gather),
      reading("index_select", index_select),
      writing("scatter", scatter),
      {"scatter",
       [](Run& r) { r.out(put_along_axis(r.in("X"), r.in("indices"), r.in("values"), r.axis())); },
       "put_along_axis"},
      writing("scatter_add_axis", scatter_add),
      writing("index_add", index_add),
      {"subscript", run_subscript},
      {"masked_select", [](Run& r) { r.out(masked_select(r.in("X"), mask_from(r, "mask"))); }},
      {"masked_fill",
       [](Run& r) { r.out(masked_fill(r.in("X"), mask_from(r, "mask"), r.number("value"))); }},
      {"nonzero", [](Run& r) { r.out(nonzero(r.in("X"))); }},
      {"one_hot",
       [](Run& r) { r.out(one_hot(r.in("indices"), r.integer("classes"), DType::i64)); }},
      {"sort", run_sort},
      {"topk", run_topk},

      along_axis("cumsum", cumsum),
      along_axis("cumprod", cumprod),
      {"prod", [](Run& r) { r.out(prod(r.in("X"), r.axis())); }},
      {"median", [](Run& r) { r.out(median(r.in("X"), r.axis())); }},
      spread("var", var),
      spread("stddev", stddev),
      {"norm", [](Run& r) { r.out(norm(r.in("X"), std::stod(r.text("p")), axis_list(r))); }},
      {"count_nonzero", run_counts},
  };
}

}  // namespace autodiff::conformance
