#include "autodiff/ops/loss.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

Call entropy(const CrossEntropyOptions& options = {}) {
  return [=](Inputs in) {
    CrossEntropyOptions typed = options;
    if (typed.class_weights.defined())
      typed.class_weights = typed.class_weights.to(in[0].dtype()).to(in[0].device());
    return cross_entropy(in[0], in[1], typed);
  };
}

void add_cross_entropy(Samples& s) {
  const Tensor labels = tensor({2, -1, 16, 0, 2});
  const Tensor weights = s.draw.between({17}, 0.5, 2);
  for (const Reduction reduction : {Reduction::mean, Reduction::sum, Reduction::none}) {
    const auto add = [&](const char* name, CrossEntropyOptions options, std::vector<Var> inputs) {
      options.reduction = reduction;
      s.accept({std::string("cross_entropy, ") + name, entropy(options), std::move(inputs)});
    };
    add("plain", {}, {s.ragged({2, 0, 3}, 17), labels});
    add("smoothed", {.label_smoothing = 0.1}, {s.draw({5, 17}, 3), labels});
    add("weighted", {.label_smoothing = 0.25, .class_weights = weights}, {s.draw({5, 17}), labels});
    add("all ignored", {.ignore_index = 1}, {s.draw({2, 3}), tensor({1, 1})});
    add("no rows", {}, {s.draw({0, 3}), zeros({0}, DType::i32)});
    add("no classes", {.label_smoothing = 0.1}, {s.draw({1, 0}), tensor({-1})});
    add("threaded", {}, {s.draw({1100, 17}), s.draw.indices({1100}, 17)});
  }
  s.accept({"cross_entropy, one class", entropy(), {s.draw({2, 1}), tensor({0, 0})}});
  s.accept({"cross_entropy, wide",
            entropy({.label_smoothing = 0.1}),
            {s.draw({3, 5003}), s.draw.indices({3}, 5003)}});
  for (const Shape& shape : {Shape{very_many / 10, 2}, {2, very_many}}) {
    s.accept_long({"cross_entropy of " + to_string(shape),
                   entropy({.label_smoothing = 0.1}),
                   {s.terms(shape), s.draw.indices({shape[0]}, 2)}});
  }

  const Tensor logits = s.draw({2, 3});
  s.reject({"label 3 in row 1 is neither one of 3 classes", entropy(), {logits, tensor({0, 3})}});
  s.reject({"label -2 in row 0", entropy(), {logits, tensor({-2, 0})}});
  s.reject({"labels is [1] but must be [2]", entropy(), {logits, tensor({0})}});
  s.reject({"labels must be integers", entropy(), {logits, s.draw({2})}});
  s.reject({"logits is [2] but must have rank 2", entropy(), {s.draw({2}), tensor({0, 0})}});
  s.reject({"from 0 to 1, not 1.5", entropy({.label_smoothing = 1.5}), {logits, tensor({0, 0})}});
  s.reject(
      {"class_weights is [17]", entropy({.class_weights = weights}), {logits, tensor({0, 0})}});
}

using PairLoss = std::function<Var(const Var&, const Var&, const LossOptions&)>;

/// The operands lie in (0, 1) if `spread` is 0, and are normal with that deviation otherwise.
void add_pair(Samples& s, const std::string& name, const PairLoss& loss, Reduction reduction,
              double spread) {
  const Call call = [=](Inputs in) { return loss(in[0], in[1], {reduction}); };
  const auto draw = [&](const Shape& shape) {
    return spread == 0 ? s.draw.between(shape, 0.05, 0.95) : s.draw(shape, spread);
  };
  for (const Shape& shape : {Shape{5, 19}, {3, 2}, {0, 3}, {2, 0}, {260, 67}}) {
    s.accept({name + " of " + to_string(shape), call, {draw(shape), draw(shape)}});
  }
  s.accept_long({name, call, {s.terms({1, very_many}), s.terms({1, very_many})}});
  s.reject({"is [3, 2] but must be [2, 3]", call, {draw({2, 3}), draw({3, 2})}});
  s.reject({"is int32 but the other operands are float64", call, {draw({1, 1}), tensor({{1}})}});
}

const Family family("loss", [](Samples& s) {
  add_cross_entropy(s);
  for (const Reduction reduction : {Reduction::mean, Reduction::sum, Reduction::none}) {
    add_pair(s, "bce_with_logits", bce_with_logits, reduction, 3);
    add_pair(s, "mse", mse, reduction, 1);
    add_pair(s, "cosine_distance", cosine_distance, reduction, 1);
  }
  add_pair(
      s, "logloss", [](Var y, Var p, auto) { return logloss(y, p); }, Reduction::none, 0);
  add_pair(
      s, "cosine_similarity", [](Var a, Var b, auto) { return cosine_similarity(a, b); },
      Reduction::none, 1);
  s.accept(
      {"mse of a value and itself", [](Inputs in) { return mse(in[0], in[0]); }, {s.draw({5})}});
  s.reject({"a is [3] but must have rank 2",
            [](Inputs in) { return cosine_distance(in[0], in[0]); },
            {s.draw({3})}});
});

}  // namespace
}  // namespace autodiff::test
