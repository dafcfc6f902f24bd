// What stands in for the array kernels in a trace. Each adds the nodes that do its work.

#include <algorithm>

#include "compile/trace.hpp"
#include "core/access.hpp"
#include "kernels/accumulate.hpp"
#include "kernels/activation.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/common_shape.hpp"
#include "kernels/dense.hpp"
#include "kernels/logic.hpp"
#include "kernels/math.hpp"
#include "kernels/matmul.hpp"
#include "kernels/rearrange.hpp"
#include "kernels/reduce.hpp"

namespace autodiff::compiler {
namespace {

// Larger constants are computed at each call, and so take no memory between calls.
constexpr Index folding_limit = 4096;

using Operands = std::initializer_list<const Tensor*>;

template <class Family>
class StandIn : public Family {
 public:
  explicit StandIn(Trace& trace) : trace_(trace) {}

 protected:
  using Family::host;

  [[nodiscard]] View broadcast(const Tensor& x, const Shape& shape) const {
    return trace_.view_of(x, strides_of(x.shape(), shape.rank()));
  }

  void store(const Shape& shape, const View& source, Into y, double divisor = 1) const {
    trace_.store(shape, source, y, strides_of(y.tensor->shape(), shape.rank()), divisor);
  }

  void elementwise(const ElementFunction& function, Operands operands, Into y,
                   FunctionRef<void()> on_host) const {
    trace_.kernel(operands, *y.tensor, on_host, [&] {
      const Shape shape = common_shape(operands, *y.tensor);
      std::vector<View> views;
      views.reserve(operands.size());
      for (const Tensor* x : operands) views.push_back(broadcast(*x, shape));
      store(shape, trace_.map(function, shape, std::move(views)), y);
    });
  }

  void product(Kind kind, Operands operands, GemmOptions options, Into y,
               FunctionRef<void()> on_host) const {
    trace_.kernel(operands, *y.tensor, on_host, [&] {
      Node node{.kind = kind,
                .dtype = y.tensor->dtype(),
                .options = options,
                .size = y.tensor->size(),
                .shape = y.tensor->shape()};
      for (const Tensor* x : operands) node.parts.push_back(trace_.part_of(*x));
      trace_.store_product(std::move(node), y);
    });
  }

  void sum_into(const Tensor& x, double divisor, Into y, FunctionRef<void()> on_host) const {
    trace_.kernel({&x}, *y.tensor, on_host,
                  [&] { store(x.shape(), broadcast(x, x.shape()), y, divisor); });
  }

  Trace& trace_;
};

ElementFunction formula_function(Action action, DType dtype, const FormulaCall& formula) {
  return {.action = action, .from = dtype, .to = dtype, .formula = formula};
}

struct TracedArithmetic final : StandIn<ArithmeticKernels> {
  using StandIn::StandIn;

  void combine(Arithmetic op, const Tensor& a, const Tensor& b, Into y) const override {
    const auto on_host = [&] { host().combine(op, a, b, y); };
    if (!is_real(a.dtype())) return on_host();
    elementwise(function_of(Action::arithmetic, a.dtype(), op), {&a, &b}, y, on_host);
  }

  void backprop(Partial partial, const Tensor& dy, const Tensor& a, const Tensor& b,
                Into y) const override {
    const auto on_host = [&] { host().backprop(partial, dy, a, b, y); };
    const ElementFunction function = function_of(Action::partial, dy.dtype(), partial);
    if (partial == Partial::square) return elementwise(function, {&dy, &a}, y, on_host);
    elementwise(function, {&dy, &a, &b}, y, on_host);
  }
};

struct TracedActivation final : StandIn<ActivationKernels> {
  using StandIn::StandIn;

  void activate(const FormulaCall& formula, const Tensor& x, Into y) const override {
    elementwise(formula_function(Action::activation, x.dtype(), formula), {&x}, y,
                [&] { host().activate(formula, x, y); });
  }

  void backprop(const FormulaCall& formula, const Tensor& dy, const Tensor& saved,
                Into dx) const override {
    elementwise(formula_function(Action::slope, dy.dtype(), formula), {&dy, &saved}, dx,
                [&] { host().backprop(formula, dy, saved, dx); });
  }
};

struct TracedMath final : StandIn<MathKernels> {
  using StandIn::StandIn;

  void evaluate(const FormulaCall& formula, const Tensor& x, Tensor& y) const override {
    elementwise(formula_function(Action::math, y.dtype(), formula), {&x}, overwrite(y),
                [&] { host().evaluate(formula, x, y); });
  }

  void evaluate_pairs(const FormulaCall& formula, const Tensor& a, const Tensor& b,
                      Tensor& y) const override {
    elementwise(formula_function(Action::math_of_pairs, y.dtype(), formula), {&a, &b}, overwrite(y),
                [&] { host().evaluate_pairs(formula, a, b, y); });
  }

  void evaluate_integers(IntegerFunction function, const Tensor& a, const Tensor& b,
                         Tensor& y) const override {
    host().evaluate_integers(function, a, b, y);
  }
};

struct TracedLogic final : StandIn<LogicKernels> {
  using StandIn::StandIn;

  void compare(Comparison op, const Tensor& a, const Tensor& b, Tensor& y) const override {
    elementwise({Action::compare, a.dtype(), DType::boolean, static_cast<int>(op)}, {&a, &b},
                overwrite(y), [&] { host().compare(op, a, b, y); });
  }

  void where(const Tensor& condition, const Tensor& a, const Tensor& b, Tensor& y) const override {
    elementwise({Action::where, y.dtype(), y.dtype()}, {&condition, &a, &b}, overwrite(y),
                [&] { host().where(condition, a, b, y); });
  }

  void mask(const Tensor& condition, bool wanted, const Tensor& x, Into y) const override {
    const auto on_host = [&] { host().mask(condition, wanted, x, y); };
    trace_.kernel({&condition, &x}, *y.tensor, on_host, [&] {
      const Shape shape = common_shape({&condition, &x}, *y.tensor);
      std::vector views{broadcast(condition, shape), broadcast(x, shape),
                        trace_.scalar(0, x.dtype())};
      if (!wanted) std::swap(views[1], views[2]);
      store(shape, trace_.map({Action::where, x.dtype(), x.dtype()}, shape, std::move(views)), y);
    });
  }
};

struct TracedAccumulate final : StandIn<AccumulateKernels> {
  using StandIn::StandIn;

  void accumulate(const Tensor& source, double scale, Into destination) const override {
    const auto on_host = [&] { host().accumulate(source, scale, destination); };
    trace_.kernel({&source}, *destination.tensor, on_host, [&] {
      const Shape shape = common_shape({&source}, *destination.tensor);
      View scaled = broadcast(source, shape);
      if (scale != 1) {
        scaled = trace_.map(function_of(Action::arithmetic, source.dtype(), Arithmetic::mul), shape,
                            {scaled, trace_.scalar(scale, source.dtype())});
      }
      store(shape, scaled, destination);
    });
  }
};

struct TracedReduce final : StandIn<ReduceKernels> {
  using StandIn::StandIn;

  void sum(const Tensor& x, double divisor, Into y) const override {
    const auto on_host = [&] { host().sum(x, divisor, y); };
    is_real(x.dtype()) ? sum_into(x, divisor, y, on_host) : on_host();
  }

  void extreme(Extreme which, const Tensor& x, Around sizes, Tensor& values,
               Tensor& positions) const override {
    host().extreme(which, x, sizes, values, positions);
  }

  void add_at(const Tensor& dy, const Tensor& positions, Around sizes, Tensor& dx) const override {
    host().add_at(dy, positions, sizes, dx);
  }
};

struct TracedRearrange final : StandIn<RearrangeKernels> {
  using StandIn::StandIn;

  void copy(const Shape& block, const Tensor& source, const Strides& from, Into destination,
            const Strides& to) const override {
    if (block.size() == 0) return;
    const auto on_host = [&] { host().copy(block, source, from, destination, to); };
    trace_.kernel({&source}, *destination.tensor, on_host,
                  [&] { trace_.store(block, trace_.view_of(source, from), destination, to); });
  }

  void take(const Tensor& x, const Tensor& indices, Tensor& y) const override {
    host().take(x, indices, y);
  }
};

struct TracedMatmul final : StandIn<MatmulKernels> {
  using StandIn::StandIn;

  void matmul(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const override {
    product(Kind::product, {&a, &b}, options, y, [&] { host().matmul(a, b, options, y); });
  }
};

struct TracedDense final : StandIn<DenseKernels> {
  using StandIn::StandIn;

  void gemm(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const override {
    product(Kind::product, {&a, &b}, options, y, [&] { host().gemm(a, b, options, y); });
  }

  void affine(const Tensor& x, const Tensor& weight, const Tensor& bias, Tensor& y) const override {
    product(Kind::affine, {&x, &weight, &bias}, {}, overwrite(y),
            [&] { host().affine(x, weight, bias, y); });
  }

  void column_sums(const Tensor& x, Into sums) const override {
    Tensor row = sums.tensor->reshape({x.shape(1)});
    sum_into(x, 1, {&row, sums.write}, [&] { host().column_sums(x, sums); });
  }
};

template <class Family, class Traced>
void list(auto& all, Trace& trace) {
  all.emplace_back(&typeid(Family), std::make_unique<Traced>(trace));
}

}  // namespace

StandIns stand_ins_for(Trace& trace) {
  StandIns all;
  list<ArithmeticKernels, TracedArithmetic>(all, trace);
  list<ActivationKernels, TracedActivation>(all, trace);
  list<AccumulateKernels, TracedAccumulate>(all, trace);
  list<ReduceKernels, TracedReduce>(all, trace);
  list<RearrangeKernels, TracedRearrange>(all, trace);
  list<MathKernels, TracedMath>(all, trace);
  list<LogicKernels, TracedLogic>(all, trace);
  list<MatmulKernels, TracedMatmul>(all, trace);
  list<DenseKernels, TracedDense>(all, trace);
  return all;
}

const KernelFamily* Trace::kernels(const std::type_info& family) {
  if (op_.is_whole) return nullptr;
  for (const auto& [type, stand_in] : stand_ins_) {
    if (*type == family) return stand_in.get();
  }
  return nullptr;
}

void Trace::kernel(std::initializer_list<const Tensor*> operands, Tensor& y,
                   FunctionRef<void()> on_host, FunctionRef<void()> record) {
  if (y.size() == 0) return;
  Storage* target = is_running_ && !op_.is_whole ? find(y) : nullptr;
  if (target == nullptr || target->state >= State::outside || target->is_held_by_op ||
      target->block->open_writers > 0) {
    return on_host();
  }
  const auto is_small_constant = [](const Storage* storage) {
    return storage != nullptr && storage->state == State::constant &&
           storage->block->size <= folding_limit;
  };
  bool folds = is_small_constant(target);
  for (const Tensor* x : operands) {
    if (!x->defined()) continue;
    const Storage* storage = find(*x);
    if (x->size() == 0 || (storage != nullptr && storage->state == State::by_product))
      return on_host();
    folds = folds && is_small_constant(storage);
  }
  if (!folds) return record();
  const Scope unobserved(nullptr);
  on_host();
  target->value = none;
  target->is_set = true;
}

bool Trace::fill(Tensor& tensor, double value) {
  bool is_done = false;
  kernel(
      {}, tensor, [] {},
      [&] {
        store(tensor.shape(), scalar(value, tensor.dtype()), overwrite(tensor),
              strides_of(tensor.shape()));
        is_done = true;
      });
  return is_done;
}

bool Trace::copy(const Tensor& source, Tensor& destination) {
  const DType to = destination.dtype();
  if (source.dtype() != to && !is_real(to)) return false;
  bool is_done = false;
  kernel(
      {&source}, destination, [] {},
      [&] {
        const Shape& shape = source.shape();
        View view = view_of(source, strides_of(shape));
        if (source.dtype() != to) view = map({Action::convert, source.dtype(), to}, shape, {view});
        store(shape, view, overwrite(destination), strides_of(shape));
        is_done = true;
      });
  return is_done;
}

View Trace::map(const ElementFunction& function, const Shape& shape, std::vector<View> views) {
  return {add(map_node(function, shape, std::move(views))), strides_of(shape)};
}

void Trace::store(Shape shape, View source, Into y, Strides target, double divisor) {
  Storage& storage = *find(*y.tensor);
  const DType dtype = y.tensor->dtype();
  const auto arithmetic = [&](Arithmetic op, const View& a, const View& b) {
    return map(function_of(Action::arithmetic, dtype, op), shape, {a, b});
  };
  if (const Shape kept = moving_part(shape, target); kept != shape) {
    const Id sums =
        add({.kind = Kind::sum,
             .dtype = dtype,
             .size = kept.size(),
             .shape = shape,
             .views = {source},
             .function = {.action = Action::sum, .from = dtype, .to = dtype, .divisor = divisor},
             .target = strides_of(kept)});
    shape = kept;
    source = {sums, strides_of(kept)};
  } else if (divisor != 1) {
    source = arithmetic(Arithmetic::div, source, scalar(divisor, dtype));
  }
  target.offset += (address_of(*y.tensor) - static_cast<const std::byte*>(storage.block->data)) /
                   static_cast<Index>(size_of(dtype));
  if (y.write == Write::add)
    source = arithmetic(Arithmetic::add, {value_of(storage), target}, source);

  const Index size = storage.block->size;
  if (shape.size() == size && is_dense(shape, target)) {
    const bool is_whole = graph_[source.value].size == size && is_dense(shape, source.strides);
    return assign(storage,
                  is_whole ? source.value : map(copy_function(dtype), shape, {source}).value);
  }
  const Id base = storage.is_set && shape.size() < size ? value_of(storage) : none;
  assign(storage, add({.kind = Kind::update,
                       .dtype = dtype,
                       .base = base,
                       .size = size,
                       .shape = shape,
                       .views = {source},
                       .target = target}));
}

void Trace::store_product(Node product, Into y) {
  Storage& storage = *find(*y.tensor);
  if (y.write == Write::add && product.size == storage.block->size) {
    product.base = value_of(storage);
    y.write = Write::overwrite;
  }
  const Strides dense = strides_of(product.shape);
  store(y.tensor->shape(), {add(std::move(product)), dense}, y, dense);
}

}  // namespace autodiff::compiler
