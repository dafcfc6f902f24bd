// The backward sweep: one loop over the nodes, last to first.

#include <algorithm>
#include <cmath>

#include "autodiff/core/create.hpp"
#include "autodiff/core/cuda.hpp"
#include "autodiff/tape/profile.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"
#include "tape/observer.hpp"

namespace autodiff::detail {

void require_fit(const Tensor& gradient, const Slot& slot, std::size_t input) {
  if (gradient.shape() != slot.shape) {
    fail<ShapeError>("its backprop gave a gradient of {} for input {}, which is {}",
                     gradient.shape(), input, slot.shape);
  }
  if (gradient.dtype() != slot.dtype || gradient.device() != slot.device) {
    fail<TypeError>("its backprop gave a {} gradient on {} for input {}, which is {} on {}",
                    gradient.dtype(), gradient.device(), input, slot.dtype, slot.device);
  }
}

void require_finite(const Tensor& tensor, std::string_view what, std::size_t number) {
  if (!tensor.defined() || !is_real(tensor.dtype())) return;
  const auto values = tensor.to_vector<double>();
  const auto bad = std::find_if_not(values.begin(), values.end(),
                                    [](double value) { return std::isfinite(value); });
  if (bad != values.end()) {
    fail<NonFiniteError>("{} {} has {} at element {} of {}", what, number, *bad,
                         bad - values.begin(), tensor.shape());
  }
}

// A kernel handed `grad(input)` allocates what its own operands suggest, so check the results.
void TapeState::check_gradients(const Node& node) const {
  const auto input_slots = inputs_of(node);
  for (std::size_t input = 0; input < input_slots.size(); ++input) {
    if (input_slots[input] == untracked) continue;
    const Slot& slot = slots[input_slots[input]];
    const Tensor& gradient = slot.kind == Slot::Kind::parameter
                                 ? parameters[slot.parameter].destination->sum()
                                 : slot.gradient;
    if (gradient.defined() && !slot.is_compact) require_fit(gradient, slot, input);
    if (options.check_finite) require_finite(gradient, "the gradient of input", input);
  }
}

void TapeState::visit(const Node& node, std::vector<Tensor>& dy) {
  const auto outputs = std::span(slots).subspan(node.first_output, node.output_count);
  const auto has_gradient = [](const Slot& slot) { return slot.gradient.defined(); };
  // A gradient without elements adds nothing, and so a batch of no rows makes no optimizer step.
  const auto matters = [&](const Slot& slot) {
    return has_gradient(slot) && slot.gradient.size() > 0;
  };
  if (std::none_of(outputs.begin(), outputs.end(), matters)) return;
  for (Slot& slot : outputs) {
    const bool unused = !has_gradient(slot) && is_real(slot.dtype) && node.op->hooks().backprop;
    dy.push_back(unused ? zeros(slot.shape, slot.dtype, slot.device) : std::move(slot.gradient));
    slot.is_compact = false;
  }
  if (TapeObserver* observer = TapeObserver::current()) return observer->backprop(*this, node, dy);
  run_backprop(node, dy);
}

void TapeState::run_backprop(const Node& node, std::vector<Tensor>& dy) {
  const double start = options.profile != nullptr ? seconds_now() : 0;
  Backward call(*this, node, dy);
  node.op->backprop(call, dy);
  dy.clear();

  for (; !spare_gradients.empty(); spare_gradients.pop_front()) {
    const auto& [slot, input, gradient] = spare_gradients.front();
    if (!gradient.defined()) continue;
    require_fit(gradient, slots[slot], input);
    add_gradient(slot, gradient);
  }
  check_gradients(node);
  if (options.profile != nullptr) {
    synchronize(slots[node.first_output].device);
    options.profile->add({std::string(node.name), 0, 0, seconds_now() - start});
  }
}

void TapeState::sweep(std::span<const Seed> seeds, const BackwardOptions& backward_options) {
  into = backward_options.into;
  for (UsedParameter& used : parameters) {
    used.destination = &ParameterAccess::gradient(used.parameter, into);
  }
  if (std::exchange(has_gradients, false)) {
    for (Slot& slot : slots) {
      slot.gradient = {};
      slot.claimed_by = nullptr;
      slot.is_compact = false;
    }
  }
  spent = true;  // also keeps a backprop from adding to the nodes that are being walked
  update_listing();
  try {
    for (const Seed& seed : seeds) {
      if (seed.output.tracked()) add_gradient(TapeAccess::slot(seed.output), seed.gradient);
    }
    std::vector<Tensor> dy;
    for (std::size_t count = nodes.size(); count > 0; --count) {
      Node& node = nodes[count - 1];
      try {
        visit(node, dy);
      } catch (Error& error) {
        error.add_context(node.name);
        if (node.scope >= 0) error.set_layer(scope_labels[node.scope]);
        throw;
      }
      if (!backward_options.retain) release(node);
    }
  } catch (...) {
    for (UsedParameter& used : parameters) used.destination->clear();
    release_ops();
    throw;
  }
  // A variable's gradient may still be the caller's seed.
  for (Slot& slot : slots) {
    if (slot.kind != Slot::Kind::variable || !slot.gradient.defined()) continue;
    slot.gradient = owned(std::move(slot.gradient));
  }
  spent = !backward_options.retain;
  update_listing();
  has_gradients = true;
}

}  // namespace autodiff::detail
