// The losses and the normalization that are made of other ops.

#include "autodiff/ops/loss.hpp"
#include "autodiff/ops/norm.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

void add_composed_losses(Samples& s, Reduction reduction) {
  const auto add = [&](const std::string& name,
                       const std::function<Var(const Var&, const Var&)>& loss) {
    const Call call = [=](Inputs in) { return loss(in[0], in[1]); };
    for (const Shape& shape : {Shape{3, 5}, {0, 3}, {2, 0}}) {
      s.accept({name + " of " + to_string(shape),
                call,
                {s.draw(shape), s.draw.between(shape, 0.1, 0.9)}});
    }
    s.reject({name + ": targets is [3] but must be [2, 3]", call, {s.draw({2, 3}), s.draw({3})}});
    s.reject({name + ": targets is int32", call, {s.draw({1, 1}), tensor({{1}})}});
  };
  add("l1_loss", [=](Var x, Var t) { return l1_loss(x, t, {reduction}); });
  add("huber_loss", [=](Var x, Var t) { return huber_loss(x, t, {0.75, reduction}); });
  add("smooth_l1_loss", [=](Var x, Var t) { return smooth_l1_loss(x, t, {0.5, reduction}); });
  add("kl_div", [=](Var x, Var t) { return kl_div(x, t, {false, reduction}); });
  add("kl_div", [=](Var x, Var t) { return kl_div(x, t, {true, reduction}); });
  add("soft_cross_entropy", [=](Var x, Var t) {
    return soft_cross_entropy(x, t, {.label_smoothing = 0.1, .reduction = reduction});
  });
}

const Family composed_losses_family("composed_losses", [](Samples& s) {
  for (const Reduction reduction : {Reduction::mean, Reduction::sum, Reduction::none}) {
    add_composed_losses(s, reduction);
  }
  const auto reject = [&](const std::string& message, const std::function<Var(const Var&)>& f,
                          const Shape& shape = {2}) {
    s.reject({message, [=](Inputs in) { return f(in[0]); }, {s.draw(shape)}});
  };
  reject("delta must be finite and above 0, not 0", [](Var x) { return huber_loss(x, x, {0}); });
  reject("beta must be finite and at least 0", [](Var x) { return smooth_l1_loss(x, x, {-1}); });
  reject("kl_div: log_probabilities is a scalar", [](Var x) { return kl_div(x, x); }, {});
  reject("from 0 to 1, not 2",
         [](Var x) { return soft_cross_entropy(x, x, {.label_smoothing = 2}); });
  reject("class_weights is [3] but must be [2]", [](Var x) {
    return soft_cross_entropy(x, x, {.class_weights = ones({3}, x.dtype(), x.device())});
  });
});

const Family rms_norm_family("rms_norm", [](Samples& s) {
  const Call call = [](Inputs in) { return rms_norm(in[0], in[1], 1e-5); };
  for (const Shape& shape : {Shape{4, 7}, {5}, {2, 3, 4}, {0, 3}, {3, 0}}) {
    s.accept({to_string(shape), call, {s.draw(shape), s.draw({shape[-1]})}});
  }
  s.accept({"no gain", [](Inputs in) { return rms_norm(in[0]); }, {s.ragged({2, 0, 3}, 6)}});
  s.accept_long({"wide", call, {s.terms({2, very_many}), s.terms({very_many})}});
  s.reject({"rms_norm: the gain is [1] but must be [3]", call, {s.draw({1, 3}), s.draw({1})}});
  s.reject({"rms_norm: x is a scalar", call, {s.draw({}), s.draw({1})}});
  s.reject({"epsilon must be finite and at least 0",
            [](Inputs in) { return rms_norm(in[0], {}, -1); },
            {s.draw({2})}});
});

}  // namespace
}  // namespace autodiff::test
