// Windows, pooling, positions, packing, attention and the CRF.

#include "autodiff/ops/ops.hpp"
#include "ops.hpp"

namespace autodiff::conformance {
namespace {

Implementation on_ragged(const char* op, Var (*function)(const Var&)) {
  return {op, [=](Run& r) { r.out(function(r.ragged("X"))); }};
}

void run_reduce_max(Run& r) {
  r.out(reduce_max(r.ragged("X")));
  r.out("which", Ops::reduce_max(r.tensor("X"), r.layout()).which);
}

void run_seq2col(Run& r) {
  r.out(seq2col(r.has("lengths") ? r.ragged("X") : r.in("X"), r.integer("window")));
}

void finish_block(Run& r, const Var& best) {
  r.out(r.ragged("X") + layer_norm(best, r.in("gain"), r.in("bias"), r.number("eps")));
}

void run_fused_block(Run& r) {
  finish_block(r, window_maxout(r.ragged("X"), r.in("W"), r.in("b"), r.integer("window")));
}

void run_composed_block(Run& r) {
  const Var weight = r.in("W");
  if (weight.rank() != 3) throw BadCase("'W' does not have three axes");
  const Var pieces = affine(seq2col(r.ragged("X"), r.integer("window")),
                            reshape(weight, {-1, weight.shape(2)}), reshape(r.in("b"), {-1}));
  finish_block(r, maxout(reshape(pieces, {pieces.shape(0), weight.shape(0), weight.shape(1)})));
}

void run_position_encode(Run& r) {
  r.out(Ops::position_encode(r.integer("N"), r.integer("D"), r.number("period"), r.dtype(),
                             r.device()));
}

void run_unflatten(Run& r) { r.out_list("Y", unflatten(r.in("X"), r.layout(), r.integer("pad"))); }

void run_insert_into(Run& r) { r.out(insert_into(Shape(r.integers("shape")), r.list("X"))); }

void run_list2padded(Run& r) {
  const Padded<Var> padded = list2padded(r.list("X"));
  r.out("data", padded.data);
  r.out("size_at_t", padded.size_at_t);
  r.out("lengths", padded.lengths);
  r.out("indices", padded.indices);
}

void run_padded2list(Run& r) {
  const auto on_host = [&](const char* name) { return r.tensor(name).to(Device::cpu()); };
  const Padded<Var> padded{.data = r.in("data"),
                           .size_at_t = on_host("size_at_t"),
                           .lengths = on_host("lengths"),
                           .indices = on_host("indices")};
  r.out_list("Y", padded2list(padded));
}

void run_attention(Run& r) {
  const AttentionOptions options{.heads = r.integer("heads"), .causal = r.flag("causal")};
  r.out(attention(r.ragged("Q"), r.ragged("K"), r.ragged("V"), options));
}

void run_crf_nll(Run& r) {
  r.out(crf_nll(r.ragged("emissions"), r.in("transitions"), r.in("start"), r.in("end"),
                r.in("tags")));
}

void run_crf_viterbi(Run& r) {
  const BestPaths<Var> best =
      crf_viterbi(r.ragged("emissions"), r.in("transitions"), r.in("start"), r.in("end"));
  r.out("tags", best.tags);
  r.out("score", best.scores);
}

}  // namespace

Implementations sequence_ops() {
  return {
      {"seq2col", run_seq2col},
      {"maxout_window_block", run_fused_block, "fused"},
      {"maxout_window_block", run_composed_block, "composed"},
      on_ragged("softmax_sequences", softmax_sequences),
      on_ragged("reduce_sum", reduce_sum),
      on_ragged("reduce_mean", reduce_mean),
      on_ragged("reduce_first", reduce_first),
      on_ragged("reduce_last", reduce_last),
      {"reduce_max", run_reduce_max},
      {"position_encode", run_position_encode},

      {"flatten", [](Run& r) { r.out(flatten(r.list("X"), {.pad = r.integer("pad")})); }},
      {"unflatten", run_unflatten},
      {"pad", [](Run& r) { r.out(pad(r.list("X"), r.integer("round_to"))); }},
      {"unpad", [](Run& r) { r.out_list("Y", unpad(r.in("X"), r.layout())); }},
      {"insert_into", run_insert_into},
      {"list2padded", run_list2padded},
      {"padded2list", run_padded2list},

      {"attention", run_attention},
      {"crf_nll", run_crf_nll},
      {"crf_viterbi", run_crf_viterbi},
  };
}

}  // namespace autodiff::conformance
