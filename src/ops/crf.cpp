#include "autodiff/ops/crf.hpp"

#include "autodiff/tape/op.hpp"
#include "kernels/crf.hpp"
#include "ops/check.hpp"
#include "ops/crf_reference.hpp"

namespace autodiff {
namespace {

Layout checked_sequences(const Check& check, const CRFScores& scores, const Layout& layout) {
  const Tensor& emissions = scores.emissions;
  check.real("emissions", emissions, 2);
  const Index count = emissions.shape(1);
  if (count == 0 && emissions.shape(0) > 0) {
    check.fail<ShapeError>("emissions is {} but needs at least one tag", emissions.shape());
  }
  check.like("transitions", scores.transitions, emissions, {count, count});
  check.like("start", scores.start, emissions, {count});
  check.like("end", scores.end, emissions, {count});
  return check.sequences(layout, emissions.shape(0));
}

Tensor checked_tags(const Check& check, const Tensor& tags, const Tensor& emissions) {
  check.shape("tags", tags, {emissions.shape(0)});
  return check.indices("tags", tags, emissions);
}

}  // namespace

Tensor CRFOps::crf_nll(const CRFScores& scores, const Tensor& tags, const Layout& layout) {
  const Check check("crf_nll");
  const Layout sequences = checked_sequences(check, scores, layout);
  const Tensor labels = checked_tags(check, tags, scores.emissions);
  Tensor y = empty_like(scores.emissions, {sequences.count()});
  kernels<CrfKernels>(y.device()).nll(scores, labels, sequences, y);
  return y;
}

void CRFOps::backprop_crf_nll(const Tensor& dy, const CRFScores& scores, const Tensor& tags,
                              const Layout& layout, const CRFGradients& into) {
  const Check check("backprop_crf_nll");
  const Layout sequences = checked_sequences(check, scores, layout);
  const Tensor labels = checked_tags(check, tags, scores.emissions);
  check.like("dy", dy, scores.emissions, {sequences.count()});
  const CRFGradients prepared{check.prepare("demissions", into.emissions, scores.emissions),
                              check.prepare("dtransitions", into.transitions, scores.transitions),
                              check.prepare("dstart", into.start, scores.start),
                              check.prepare("dend", into.end, scores.end)};
  kernels<CrfKernels>(dy.device()).backprop_nll(dy, scores, labels, sequences, prepared);
}

BestPaths<Tensor> CRFOps::crf_viterbi(const CRFScores& scores, const Layout& layout) {
  const Layout sequences = checked_sequences(Check("crf_viterbi"), scores, layout);
  const Device device = scores.emissions.device();
  BestPaths<Tensor> paths{empty({sequences.rows()}, DType::i32, device),
                          empty_like(scores.emissions, {sequences.count()})};
  kernels<CrfKernels>(device).viterbi(scores, sequences, paths);
  return paths;
}

namespace {

struct CrfNllOp {
  static constexpr std::string_view name = "crf_nll";
  static constexpr auto rule = Rule::reference;
  Layout layout;
  std::array<Saved, 5> saved;

  Tensor forward(Forward& call, const Tensor& emissions, const Tensor& transitions,
                 const Tensor& start, const Tensor& end, const Tensor& tags) {
    check_tag_layout(call.layout(4));
    saved = {call.save(emissions), call.save(transitions), call.save(start), call.save(end),
             call.save(tags)};
    call.set_layout({});
    return CRFOps::crf_nll({emissions, transitions, start, end}, tags, layout);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    CRFOps::backprop_crf_nll(dy, {*saved[0], *saved[1], *saved[2], *saved[3]}, *saved[4], layout,
                             {call.grad(0), call.grad(1), call.grad(2), call.grad(3)});
  }

  [[nodiscard]] Var reference(const Var& emissions, const Var& transitions, const Var& start,
                              const Var& end, const Var& tags) const {
    check_tag_layout(tags.layout());
    // Only the kernel checks the range of the tags, and it costs little beside what follows.
    CRFOps::crf_nll({emissions.value(), transitions.value(), start.value(), end.value()},
                    tags.value(), layout);
    return crf_nll_reference(emissions, transitions, start, end, tags);
  }

  void check_tag_layout(const Layout& of_tags) const {
    if (of_tags.defined() && of_tags != layout) {
      Check(name).fail<ShapeError>("emissions and tags must have the same sequence lengths");
    }
  }
};

struct CrfViterbiOp {
  static constexpr std::string_view name = "crf_viterbi";

  static std::vector<Tensor> forward(Forward& call, const Tensor& emissions,
                                     const Tensor& transitions, const Tensor& start,
                                     const Tensor& end) {
    auto paths = CRFOps::crf_viterbi({emissions, transitions, start, end}, call.layout());
    call.set_layout(call.layout());
    return {std::move(paths.tags), std::move(paths.scores)};
  }
};

}  // namespace

Var crf_nll(const Var& emissions, const Var& transitions, const Var& start, const Var& end,
            const Var& tags) {
  return apply(CrfNllOp{emissions.layout()}, emissions, transitions, start, end, tags);
}

BestPaths<Var> crf_viterbi(const Var& emissions, const Var& transitions, const Var& start,
                           const Var& end) {
  const std::vector<Var> outputs = apply(CrfViterbiOp{}, emissions, transitions, start, end);
  return {outputs[0], outputs[1]};
}

}  // namespace autodiff
