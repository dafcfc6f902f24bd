#include "autodiff/ops/embedding.hpp"

#include "autodiff/ops/accumulate.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/embedding.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

Tensor gather_indices(const Check& check, const Tensor& indices, const Tensor& other) {
  const Tensor wide = check.indices("the indices", indices, other);
  if (wide.rank() != 1 && wide.rank() != 2) {
    check.fail<ShapeError>("the indices are {} but must have rank 1 or 2", wide.shape());
  }
  return wide.rank() == 1 ? wide.reshape({wide.size(), 1}) : wide;
}

Shape scattered_shape(const Tensor& indices, Index width) {
  std::vector<Index> sizes(indices.shape().begin(), indices.shape().end());
  sizes.push_back(width);
  return Shape(sizes);
}

}  // namespace

Tensor EmbeddingOps::gather_add(const Tensor& table, const Tensor& indices) {
  const Check check("gather_add");
  check.real("the table", table, 2);
  const Tensor rows = gather_indices(check, indices, table);
  Tensor y = empty_like(table, {rows.shape(0), table.shape(1)});
  kernels<EmbeddingKernels>(table.device()).gather_add(table, rows, overwrite(y));
  return y;
}

void EmbeddingOps::backprop_gather_add(const Tensor& dy, const Tensor& indices, Index rows,
                                       Into dtable) {
  const Check check("backprop_gather_add");
  check.real("dy", dy, 2);
  const Tensor wide = gather_indices(check, indices, dy);
  check.shape("dy", dy, {wide.shape(0), dy.shape(1)});
  dtable = check.prepare("dtable", dtable, dy, {rows, dy.shape(1)});
  if (dtable) kernels<EmbeddingKernels>(dy.device()).scatter_add(dy, wide, dtable);
}

void EmbeddingOps::scatter_add(Tensor& table, const Tensor& indices, const Tensor& values) {
  const Check check("scatter_add");
  check.real("the table", table, 2);
  const Tensor wide = check.indices("the indices", indices, table);
  check.like("values", values, table, scattered_shape(wide, table.shape(1)));
  kernels<EmbeddingKernels>(table.device())
      .scatter_add(values.reshape({wide.size(), table.shape(1)}), wide.reshape({wide.size(), 1}),
                   add_to(table));
}

void EmbeddingOps::backprop_scatter_add(const Tensor& dy, const Tensor& indices, Into dtable,
                                        Into dvalues) {
  const Check check("backprop_scatter_add");
  check.real("dy", dy, 2);
  const Tensor wide = check.indices("the indices", indices, dy);
  dtable = check.prepare("dtable", dtable, dy);
  dvalues = check.prepare("dvalues", dvalues, dy, scattered_shape(wide, dy.shape(1)));
  if (dvalues) {
    Tensor rows = dvalues.tensor->reshape({wide.size(), dy.shape(1)});
    kernels<EmbeddingKernels>(dy.device())
        .gather_add(dy, wide.reshape({wide.size(), 1}), {&rows, dvalues.write});
  }
  AccumulateOps::accumulate(dy, dtable);
}

namespace {

struct GatherAddOp {
  static constexpr std::string_view name = "gather_add";
  static constexpr auto rule = Rule::linear;
  Saved saved_indices;

  Tensor forward(Forward& call, const Tensor& table, const Tensor& indices) {
    saved_indices = call.save(indices);
    call.keep_layout(1);
    return EmbeddingOps::gather_add(table, indices);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    EmbeddingOps::backprop_gather_add(dy, *saved_indices, call.shape(0)[0],
                                      call.grad_rows(0, *saved_indices));
  }
};

struct ScatterAddOp {
  static constexpr std::string_view name = "scatter_add";
  static constexpr auto rule = Rule::linear;
  Saved saved_indices;

  Tensor forward(Forward& call, const Tensor& table, const Tensor& indices, const Tensor& values) {
    saved_indices = call.save(indices);
    call.keep_layout();
    Tensor y = table.clone();
    EmbeddingOps::scatter_add(y, indices, values);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    EmbeddingOps::backprop_scatter_add(dy, *saved_indices, {}, call.grad(2));
    call.add_grad(0, dy);
  }
};

}  // namespace

Var gather_add(const Var& table, const Var& indices) {
  return apply(GatherAddOp{}, table, indices);
}

Var scatter_add(const Var& table, const Var& indices, const Var& values) {
  return apply(ScatterAddOp{}, table, indices, values);
}

}  // namespace autodiff
