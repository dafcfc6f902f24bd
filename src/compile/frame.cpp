// Walks a program's instructions.

#include "compile/program.hpp"
#include "core/access.hpp"
#include "kernels/dense.hpp"
#include "kernels/matmul.hpp"

namespace autodiff::compiler {

using detail::TapeAccess;

Frame::Frame(const Program& program)
    : program_(program),
      tensors_(program.addresses.size()),
      op_memory_({.largest_required_pool_block = 1 << 22}),
      state_(TapeAccess::state(tape_)),
      nodes_(program.calls) {
  state_.parameters_are_constant = true;  // so it is no training tape
  state_.update_listing();
  state_.op_memory.clear();
  state_.op_memory.emplace_back(&op_memory_);
}

void Frame::forward(std::span<const Tensor> inputs, std::span<Tensor> outputs,
                    std::optional<Rng>& rng) {
  addresses_ = program_.addresses;
  put(0, empty({program_.arena_bytes}, DType::boolean));
  state_.rng = rng;
  try {
    run(0, inputs, outputs);
  } catch (const std::exception&) {  // not Diverged, after which the plain function draws again
    rng = state_.rng;
    throw;
  }
  rng = state_.rng;
  for (const Slot slot : program_.read_later) {
    if (may_change_unseen(at(slot))) put(slot, at(slot).clone());
    versions_.push_back(at(slot).version());
  }
}

void Frame::backward(int phase, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
  for (std::size_t i = 0; i < versions_.size(); ++i) {
    if (at(program_.read_later[i]).version() != versions_[i]) detail::throw_changed_since_saved();
  }
  run(phase, inputs, outputs);
}

void Frame::clear() noexcept {
  state_.release_ops();
  state_.nodes.clear();
  state_.slots.clear();
  state_.inputs.clear();
  state_.kept.clear();
  state_.parameters.clear();
  state_.spare_gradients.clear();
  state_.op_memory.front().release();
  op_inputs_.clear();
  op_outputs_.clear();
  dy_.clear();
  versions_.clear();
  for (Tensor& tensor : tensors_) {
    if (tensor.defined()) tensor = {};
  }
}

void Frame::run(int phase, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
  if (phase >= std::ssize(program_.phases)) return;
  inputs_ = inputs;
  outputs_ = outputs;
  for (const Instruction& instruction : program_.phases[phase]) {
    std::visit([this](const auto& known) { execute(known); }, instruction);
  }
}

void Frame::put(Slot slot, Tensor tensor) {
  addresses_[slot] = detail::TensorAccess::block(tensor).data;
  tensors_[slot] = std::move(tensor);
}

const Tensor& Frame::at(Slot slot) const {
  return tensors_[slot].defined() ? tensors_[slot] : program_.fixed[slot];
}

Tensor Frame::fetch(const Operand& operand) {
  if (operand.slot == none) return {};
  Tensor whole = operand.is_last ? std::move(tensors_[operand.slot]) : Tensor(at(operand.slot));
  if (whole.shape() == operand.shape) return whole;
  return view_at(whole, operand.shape, operand.offset);
}

void Frame::execute(const instruction::Bind& bind) { put(bind.slot, inputs_[bind.input]); }

void Frame::execute(const instruction::Allocate& allocate) {
  put(allocate.slot, empty(allocate.shape, allocate.dtype));
}

void Frame::execute(const instruction::Own& own) {
  put(own.slot, owned(std::move(tensors_[own.slot])));
  output<void>(tensors_[own.slot]);  // so that weights that were packed from it are forgotten
}

void Frame::execute(const instruction::Release& release) { tensors_[release.slot] = {}; }

void Frame::execute(const instruction::Steps& steps) {
  void* const* slots = addresses_.data();
  for (const Step& step : steps.steps) {
    step.loop(step.settings, step.count, address(slots, step.y), address(slots, step.x[0]),
              address(slots, step.x[1]), address(slots, step.x[2]));
  }
}

void Frame::execute(const instruction::Tiles& tiles) { run_tiles(tiles, addresses_.data()); }

void Frame::execute(const instruction::Multiply& multiply) {
  const Tensor a = fetch(multiply.x[0]);
  const Tensor b = fetch(multiply.x[1]);
  Tensor y = fetch(multiply.y);
  Write write = multiply.write;
  if (!y.defined()) {
    const auto& [parameter, destination] = state_.parameters[multiply.parameter];
    const Into sum = destination->dense();
    if (!sum.tensor->defined()) *sum.tensor = empty_like(parameter.value());
    y = sum.tensor->reshape(multiply.y.shape);
    write = sum.write;
  }
  if (multiply.is_affine) return DenseKernels::host().affine(a, b, fetch(multiply.x[2]), y);
  MatmulKernels::host().matmul(a, b, multiply.options, {&y, write});
}

void Frame::execute(const instruction::Apply& apply) {
  const WholeOp& op = *apply.op;
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    Var& input = op_inputs_.emplace_back();
    if (apply.inputs[i].slot == none) continue;
    TapeAccess::set_value(input, fetch(apply.inputs[i]));
    TapeAccess::set_layout(input, op.inputs[i].layout);
    const bool tracked = op.recorded && op.inputs[i].tracked;
    TapeAccess::place(
        input, state_.link,
        tracked ? state_.add_slot(input.value(), detail::Slot::Kind::result) : detail::untracked);
  }
  nodes_[apply.call] = state_.nodes.size();
  op.op->rerun(op_inputs_, op_outputs_);
  op_inputs_.clear();
  if (op_outputs_.size() != op.outputs.size()) throw Diverged{op.name};
  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    const Var& y = op_outputs_[i];
    const auto& [shape, dtype, layout] = op.outputs[i];
    if (y.shape() != shape || y.dtype() != dtype || !y.device().is_cpu() ||
        !is_same_layout(y.layout(), layout)) {
      throw Diverged{op.name};
    }
    if (apply.outputs[i] != none) put(apply.outputs[i], y.value());
  }
  op_outputs_.clear();
}

void Frame::execute(const instruction::Backprop& backprop) {
  detail::Node& node = state_.nodes[nodes_[backprop.call]];
  for (std::int32_t i = 0; i < node.output_count; ++i) dy_.push_back(fetch(backprop.operands[i]));
  // The op sees only the inputs that this pass wants.
  const std::size_t first_listed = state_.inputs.size();
  for (std::size_t i = 0; i < backprop.gradients.size(); ++i) {
    const int target = backprop.gradients[i];
    const std::int32_t number = state_.inputs[node.first_input + i];
    state_.inputs.push_back(target == unwanted ? detail::untracked : number);
    if (target == unwanted) continue;
    detail::Slot& slot = state_.slots[number];
    slot.kind = target == to_result ? detail::Slot::Kind::result : detail::Slot::Kind::parameter;
    slot.parameter = target;
    slot.claimed_by = nullptr;
    slot.gradient = fetch(backprop.operands[node.output_count + i]);
  }
  detail::Node wanted = node;
  wanted.first_input = static_cast<std::int32_t>(first_listed);
  try {
    state_.run_backprop(wanted, dy_);
  } catch (Error& error) {
    error.add_context(node.name);
    throw;
  }
  for (std::size_t i = 0; i < backprop.outputs.size(); ++i) {
    if (backprop.gradients[i] != to_result) continue;
    detail::Slot& slot = state_.slots[state_.inputs[first_listed + i]];
    Tensor gradient = std::move(slot.gradient);
    if (backprop.outputs[i] == none) continue;
    put(backprop.outputs[i],
        gradient.defined() ? std::move(gradient) : zeros(slot.shape, slot.dtype));
  }
  state_.inputs.resize(first_listed);
  if (backprop.is_last) state_.release(node);
}

// A result is the caller's alone, to keep and to write to.
void Frame::execute(const instruction::Deliver& deliver) {
  const bool is_whole = at(deliver.operand.slot).size() == deliver.operand.shape.size();
  Tensor result = fetch(deliver.operand);
  outputs_[deliver.output] = is_whole ? owned(std::move(result)) : result.clone();
}

}  // namespace autodiff::compiler
