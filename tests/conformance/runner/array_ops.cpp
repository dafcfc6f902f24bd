// Activations, arithmetic, products, reductions, rearranging and lookups.

#include "autodiff/ops/ops.hpp"
#include "ops.hpp"

namespace autodiff::conformance {
namespace {

Implementation unary(const char* op, Var (*function)(const Var&)) {
  return {op, [=](Run& r) { r.out(function(r.in("X"))); }};
}

Implementation unary(const char* op, Var (*function)(const Var&, double), const char* attribute) {
  return {op, [=](Run& r) { r.out(function(r.in("X"), r.number(attribute))); }};
}

Implementation binary(const char* op, Var (*function)(const Operand&, const Operand&)) {
  return {op, [=](Run& r) { r.out(function(r.in("A"), r.in("B"))); }};
}

std::vector<int> axes(Run& r, const std::string& name) {
  const std::vector<Index> values = r.integers(name);
  return {values.begin(), values.end()};
}

Implementation reduction(const char* op,
                         Var (*function)(const Var&, const Axes&, const ReduceOptions&)) {
  return {op, [=](Run& r) {
            r.out(function(r.in("X"), axes(r, "axes"), {.keepdims = r.flag("keepdims")}));
          }};
}

void run_clipped_linear(Run& r) {
  r.out(clipped_linear(r.in("X"), {.slope = r.number("slope"),
                                   .offset = r.number("offset"),
                                   .min_val = r.number("min_val"),
                                   .max_val = r.number("max_val")}));
}

void run_gemm(Run& r) {
  const GemmOptions options{.transpose_a = r.flag("trans1"), .transpose_b = r.flag("trans2")};
  r.out(gemm(r.in("A"), r.in("B"), options));
}

void run_softmax(Run& r) {
  r.out(softmax(r.in("X"), {.axis = r.axis(), .temperature = r.number("temperature")}));
}

void run_maxout(Run& r) {
  r.out(maxout(r.in("X")));
  r.out("which", Ops::maxout(r.tensor("X")).which);
}

void run_layer_norm(Run& r) {
  r.out(layer_norm(r.in("X"), r.in("gain"), r.in("bias"), r.number("eps")));
}

void run_slice(Run& r) {
  r.out(slice(r.in("X"), {.axis = r.axis(),
                          .start = r.integer("start"),
                          .stop = r.integer("stop"),
                          .step = r.integer("step")}));
}

void run_hash(Run& r) {
  const auto salt = static_cast<std::uint32_t>(r.integer("seed"));
  r.out(Ops::hash(r.tensor("keys"), salt).to(DType::i64));
}

void run_scatter_add(Run& r) { r.out(scatter_add(r.in("table"), r.in("indices"), r.in("values"))); }

}  // namespace

Implementations array_ops() {
  return {
      unary("relu", relu),
      unary("relu_k", relu_k, "n"),
      {"clipped_linear", run_clipped_linear},
      unary("hard_sigmoid", hard_sigmoid),
      unary("hard_tanh", hard_tanh),
      unary("hard_swish", hard_swish),
      unary("hard_swish_mobilenet", hard_swish_mobilenet),
      unary("sigmoid", sigmoid),
      unary("tanh", tanh),
      unary("dsigmoid", dsigmoid),
      unary("dtanh", dtanh),
      unary("sechsq", sechsq),
      unary("swish", swish),
      unary("mish", mish, "threshold"),
      unary("dish", dish),
      unary("gelu", gelu),
      unary("gelu_approx", gelu_approx),
      unary("erf", erf),
      unary("exp", exp),
      unary("log", log),
      unary("sqrt", sqrt),
      unary("pow", pow, "exponent"),

      binary("add", add),
      binary("sub", sub),
      binary("mul", mul),
      binary("div", div),
      reduction("sum", sum),
      reduction("mean", mean),
      reduction("max", max),

      {"gemm", run_gemm},
      {"matmul", [](Run& r) { r.out(matmul(r.in("A"), r.in("B"))); }},
      {"affine", [](Run& r) { r.out(affine(r.in("X"), r.in("W"), r.in("b"))); }},
      {"softmax", run_softmax},
      {"log_softmax", [](Run& r) { r.out(log_softmax(r.in("X"), {.axis = r.axis()})); }},
      {"maxout", run_maxout},
      {"layer_norm", run_layer_norm},

      {"tile", [](Run& r) { r.out(tile(r.in("X"), r.integer("reps"))); }},
      {"transpose", [](Run& r) { r.out(transpose(r.in("X"), axes(r, "perm"))); }},
      {"slice", run_slice},
      {"concat", [](Run& r) { r.out(concat(r.list("X"), r.axis())); }},

      {"hash", run_hash},
      {"ngrams", [](Run& r) { r.out(Ops::ngrams(r.integer("n"), r.tensor("keys"))); }},
      {"gather_add", [](Run& r) { r.out(gather_add(r.in("table"), r.in("indices"))); }},
      {"scatter_add", run_scatter_add},
  };
}

}  // namespace autodiff::conformance
