#include "cpu/regrouping.hpp"

#include "cpu/strided.hpp"

namespace autodiff {

void run_regrouped(const ColumnGroups& groups, const Tensor& a, const Tensor& b, Into y,
                   LineKernel kernel) {
  constexpr Index narrow = 16;
  constexpr Index plenty = 64;
  const auto& [count, rows, columns, layout] = groups;
  const Index lines = count * columns;
  const bool is_narrow = columns > 1 ? columns < narrow && columns % 8 != 0 : rows < narrow;
  if (layout.defined() || !is_narrow || rows < 2 || lines == 0 || std::max(rows, lines) < plenty) {
    return kernel(groups, a, b, y);
  }

  const Shape block{count, rows, columns};
  const bool into_rows = rows >= plenty;
  const Strides moved{into_rows ? PerAxis{columns * rows, 1, rows} : PerAxis{columns, lines, 1}};
  const auto is_whole = [&](const Tensor& x) { return x.defined() && x.size() == block.size(); };
  const auto regrouped = [&](const Tensor& x) {
    if (!is_whole(x)) return x;
    Tensor copy = empty_like(x);
    strided::copy(block, x, strides_of(block), overwrite(copy), moved);
    return copy;
  };
  const ColumnGroups form = into_rows ? ColumnGroups{lines, rows, 1} : ColumnGroups{1, rows, lines};
  if (!is_whole(*y.tensor)) return kernel(form, regrouped(a), regrouped(b), y);
  Tensor result = empty_like(*y.tensor);
  kernel(form, regrouped(a), regrouped(b), overwrite(result));
  strided::copy(block, result, moved, y, strides_of(block));
}

}  // namespace autodiff
