// The ops that a trace cannot see into. Each runs for real, and becomes one node; so does its
// backprop.

#include <algorithm>

#include "compile/trace.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"

namespace autodiff::compiler {

using detail::Author;
using detail::TapeAccess;

void Trace::begin_op(std::string_view name, std::span<const Var* const> inputs,
                     std::unique_ptr<detail::RecordedOp> copy, Author author) {
  if (op_.depth > 0) {
    run_op_whole();
    ++op_.depth;
    return;
  }
  ++op_count_;
  made_by_op_.clear();
  op_ = {.name = name, .inputs = inputs, .copy = std::move(copy), .author = author, .depth = 1};
  // Given nothing to read, a forward would not show what its backprop needs.
  const auto is_empty = [](const Var* x) { return x->defined() && x->size() == 0; };
  if (author != Author::library || std::ranges::any_of(inputs, is_empty)) run_op_whole();
}

void Trace::run_op_whole() {
  if (op_.is_whole || !is_running_) return;
  if (!op_.copy) return give_up(fmt::format("applies {}, which cannot be copied", op_.name));
  for (const Var* input : op_.inputs) op_.parts.push_back(part_of(input->value()));
  compute_pending();
  for (const detail::TensorBlock* block : made_by_op_) {
    const auto found = storages_.find(block);
    if (found != storages_.end() && found->second.state != State::outside) {
      found->second.state = State::by_product;
    }
  }
  op_.is_whole = true;
  ran_users_op_ = ran_users_op_ || op_.author != Author::library;
}

// Besides its inputs an op may read its own members, if those are constants or captured.
void Trace::read_in_whole_op(Storage* storage) {
  if (storage == nullptr || op_.is_backprop) return;
  const auto is_this = [&](const Var* input) {
    return input->defined() && find(input->value()) == storage;
  };
  if (std::ranges::any_of(op_.inputs, is_this)) return;
  if (storage->state == State::by_product && storage->made_by == op_count_) return;
  if (storage->state == State::outside && graph_[storage->value].kind == Kind::captured) return;
  if (varies(*storage)) {
    return give_up(fmt::format("has {} read a value that is not one of its inputs", op_.name));
  }
  storage->is_held_by_op = true;
}

// A copy, since what an op gives may be its input, or a part of something larger.
Tensor Trace::add_result(Id parent, int number, const Tensor& real) {
  Tensor copy;
  {
    const Scope unobserved(nullptr);
    copy = real.clone();
  }
  allocated(copy);
  Storage& storage = *find(copy);
  storage.state = State::computed;
  storage.is_set = true;
  storage.value = add({.kind = Kind::result,
                       .dtype = copy.dtype(),
                       .varies = true,
                       .number = number,
                       .parent = parent,
                       .size = copy.size(),
                       .shape = copy.shape()});
  return copy;
}

void Trace::end_op(const detail::RecordedOp* recorded, std::span<Var> outputs) {
  if (--op_.depth > 0 || !is_running_) return;
  for (const Var& output : outputs) {
    if (op_.is_whole) read_in_whole_op(find(output.value()));
    if (!output.device().is_cpu()) give_up("uses a device");
    if (!is_running_) return;
  }
  Running op = std::exchange(op_, {});
  if (!op.is_whole) {
    if (recorded != nullptr) calls_.erase(recorded);
    return;
  }
  auto whole = std::make_shared<WholeOp>(
      WholeOp{std::string(op.name), std::move(op.copy), op.author, op.draws, recorded != nullptr});
  for (const Var* input : op.inputs) whole->inputs.push_back({input->layout(), input->tracked()});
  for (const Var& y : outputs) whole->outputs.push_back({y.shape(), y.dtype(), y.layout()});
  const Id call = add({.kind = Kind::call, .parts = std::move(op.parts), .op = std::move(whole)});
  for (int i = 0; i < std::ssize(outputs); ++i) {
    TapeAccess::set_value(outputs[i], add_result(call, i, outputs[i].value()));
  }
  if (recorded != nullptr) calls_[recorded] = call;
}

void Trace::end_failed_op() noexcept {
  delayed_reason_ = "catches an op's error";
  if (--op_.depth == 0) op_ = {};
}

// A rule's ops get the op's members as they are in the trace.
void Trace::uses_rule(const detail::RecordedOp& op) {
  const auto call = calls_.find(&op);
  if (op_.is_whole || call == calls_.end()) return;
  const WholeOp& whole = *graph_[call->second].op;
  if (whole.draws || whole.author == Author::user) {
    give_up(fmt::format("needs the rule of {}, whose forward {}", whole.name,
                        whole.draws ? "draws random numbers" : "is not const"));
  }
}

std::shared_ptr<detail::RecordedOp> Trace::before_its_forward(const detail::RecordedOp& op) {
  const auto call = calls_.find(&op);
  return op_.is_whole || call == calls_.end() ? nullptr : graph_[call->second].op->op;
}

void Trace::backprop(detail::TapeState& tape, const detail::Node& node, std::vector<Tensor>& dy) {
  if (op_.depth > 0) {
    // A transposed op runs the backprop of another, and is an array op if that is one.
    return tape.run_backprop(node, dy);
  }
  const auto call = calls_.find(node.op);
  if (call != calls_.end() && (node.op->hooks().backprop || graph_[call->second].op->is_users())) {
    return backprop_whole(call->second, tape, node, dy);
  }
  uses_rule(*node.op);
  backprop_name_ = is_running_ && call != calls_.end() ? graph_[call->second].op->name : node.name;
  tape.run_backprop(node, dy);
  backprop_name_ = {};
}

// The op gets a slot of its own for each input, as it will on the frame's tape.
void Trace::backprop_whole(Id call, detail::TapeState& tape, const detail::Node& node,
                           std::vector<Tensor>& dy) {
  const std::shared_ptr<const WholeOp> whole = graph_[call].op;
  const auto listed = tape.inputs_of(node);
  const std::vector<std::int32_t> inputs(listed.begin(), listed.end());
  Node step{.kind = Kind::backprop, .parent = call};
  for (const Tensor& gradient : dy) step.parts.push_back(part_of(gradient));
  std::vector<Tensor> gradients(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    int target = inputs[i] == detail::untracked ? unwanted : to_result;
    if (target != unwanted &&
        std::ranges::find(inputs, inputs[i]) == inputs.begin() + static_cast<Index>(i)) {
      detail::Slot& slot = tape.slots[inputs[i]];
      if (slot.kind == detail::Slot::Kind::parameter) {
        target = slot.parameter;
      } else if (slot.gradient.defined()) {
        gradients[i] = std::move(*tape.destination(inputs[i]).tensor);
      }
    }
    step.gradients.push_back(target);
    step.parts.push_back(part_of(gradients[i]));
  }
  compute_pending();

  ++op_count_;
  op_ = {.name = whole->name, .depth = 1, .is_whole = true, .is_backprop = true};
  const std::size_t slot_count = tape.slots.size();
  detail::Node apart = node;
  apart.first_input = static_cast<std::int32_t>(tape.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const bool is_wanted = inputs[i] != detail::untracked;
    tape.inputs.push_back(is_wanted ? static_cast<std::int32_t>(tape.slots.size())
                                    : detail::untracked);
    if (!is_wanted) continue;
    if (gradients[i].defined() && is_running_) find(gradients[i])->state = State::by_product;
    const detail::Slot& slot = tape.slots[inputs[i]];
    tape.slots.push_back({slot.shape, slot.dtype, slot.device, detail::Slot::Kind::result, -1,
                          std::move(gradients[i])});
  }
  for (Tensor& gradient : dy) {
    if (gradient.defined()) gradient = gradient.clone();  // the op may write to it
  }
  // A user's op must not see the passes that are made only to be traced.
  phase_ > 0 && whole->is_users() ? dy.clear() : tape.run_backprop(apart, dy);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == detail::untracked) continue;
    detail::Slot& slot = tape.slots[tape.inputs[apart.first_input + i]];
    // Whether a user's op gives one may depend on the values.
    gradients[i] = slot.gradient.defined() || !whole->is_users() ? std::move(slot.gradient)
                                                                 : zeros(slot.shape, slot.dtype);
  }
  tape.slots.resize(slot_count);
  tape.inputs.resize(apart.first_input);
  op_ = {};

  if (is_running_) {
    const std::vector<int> targets = step.gradients;
    const Id id = add(std::move(step));
    for (int i = 0; i < std::ssize(gradients); ++i) {
      const bool is_result = targets[i] == to_result && gradients[i].defined();
      gradients[i] = is_result ? add_result(id, i, gradients[i]) : Tensor();
    }
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (gradients[i].defined()) tape.add_gradient(inputs[i], std::exchange(gradients[i], {}));
  }
}

}  // namespace autodiff::compiler
