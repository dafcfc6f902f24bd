#include "compile/replay.hpp"

#include <algorithm>
#include <memory_resource>

#include "core/observer.hpp"

namespace autodiff::compiler {
namespace {

using detail::TapeAccess;
using detail::TapeState;

/// A frame that goes back to its program.
class BorrowedFrame {
 public:
  explicit BorrowedFrame(std::shared_ptr<const Replay> replay) : replay_(std::move(replay)) {
    const std::scoped_lock lock(replay_->mutex);
    auto& idle = replay_->idle_frames;
    if (idle.empty()) {
      idle.reserve(idle.capacity() + 1);  // so that giving it back cannot throw
      frame_ = std::make_unique<Frame>(replay_->program);
    } else {
      frame_ = std::move(idle.back());
      idle.pop_back();
    }
  }
  BorrowedFrame(BorrowedFrame&&) noexcept = default;
  BorrowedFrame& operator=(BorrowedFrame&&) = delete;

  ~BorrowedFrame() {
    if (!frame_) return;
    frame_->clear();
    const std::scoped_lock lock(replay_->mutex);
    replay_->idle_frames.push_back(std::move(frame_));
  }

  Frame* operator->() const { return frame_.get(); }
  [[nodiscard]] const Replay& replay() const { return *replay_; }

 private:
  std::shared_ptr<const Replay> replay_;
  std::unique_ptr<Frame> frame_;
};

/// A call on the caller's tape. It has no hooks, so the dy of a result that is not used is
/// undefined.
class CompiledOp final : public detail::RecordedOp {
 public:
  explicit CompiledOp(BorrowedFrame frame) : frame_(std::move(frame)) {}

  [[nodiscard]] detail::Hooks hooks() const override { return {}; }
  [[nodiscard]] Var derivative(const RuleCall& /*call*/) const override { return {}; }
  [[nodiscard]] Var partial(const RuleCall& /*call*/, std::size_t /*input*/,
                            const Var& /*d*/) const override {
    return {};
  }
  [[nodiscard]] std::vector<Var> tangent(const Tangents& /*call*/) const override { return {}; }
  void adjoint(Adjoints& /*call*/, std::span<const Var> /*dy*/) const override {}
  void rerun(std::span<const Var> /*inputs*/, std::vector<Var>& /*outputs*/) const override {}
  [[nodiscard]] std::unique_ptr<RecordedOp> copy() const override { return {}; }

  void backprop(Backward& call, std::span<const Tensor> dy) override {
    cannot_be_replayed("goes back through a call that was made before it");
    TapeState& home = TapeAccess::state(call);
    const detail::Node& node = TapeAccess::node(call);
    auto& parameters = frame_->parameters();
    parameters.clear();
    for (const std::int32_t slot : home.inputs_of(node).last(frame_.replay().parameters.size())) {
      parameters.emplace_back();
      if (slot != detail::untracked)
        parameters.back() = home.parameters[home.slots[slot].parameter];
    }
    if (std::ranges::all_of(dy, &Tensor::defined)) return go_back(1, dy, home, node);
    for (int i = 0; i < std::ssize(dy); ++i) {
      if (dy[i].defined()) go_back(2 + i, dy, home, node);
    }
  }

 private:
  void go_back(int phase, std::span<const Tensor> dy, TapeState& home,
               const detail::Node& node) const {
    const auto inputs = home.inputs_of(node);
    std::vector<Tensor> gradients(inputs.size());
    frame_->backward(phase, dy, gradients);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!gradients[i].defined()) continue;
      Tensor& sum = *home.destination(inputs[i]).tensor;
      if (sum.defined()) {
        home.add_gradient(inputs[i], gradients[i]);
      } else {
        sum = std::move(gradients[i]);
      }
    }
  }

  BorrowedFrame frame_;
};

// One that is an argument may have been frozen since it entered the tape.
std::int32_t slot_on(TapeState& home, const Parameter& parameter) {
  const auto known = home.parameter_slots.find(&detail::ParameterAccess::state(parameter));
  return known != home.parameter_slots.end() ? known->second
                                             : TapeAccess::slot(home.track(parameter));
}

void record(BorrowedFrame frame, std::span<const Var> arguments, std::span<Var> results,
            TapeState& home) {
  const Replay& replay = frame.replay();
  const auto first_input = static_cast<std::int32_t>(home.inputs.size());
  for (const Var& argument : arguments) home.inputs.push_back(TapeAccess::slot(argument));
  for (const Parameter& parameter : replay.parameters) {
    home.inputs.push_back(parameter.defined() ? slot_on(home, parameter) : detail::untracked);
  }
  const auto first_output = static_cast<std::int32_t>(home.slots.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!replay.results[i].tracked) continue;
    TapeAccess::place(results[i], home.link,
                      home.add_slot(results[i].value(), detail::Slot::Kind::result));
  }
  void* memory = home.op_memory.front().allocate(sizeof(CompiledOp), alignof(CompiledOp));
  home.nodes.push_back({nullptr, "a compiled function", first_input,
                        static_cast<std::int32_t>(home.inputs.size()) - first_input, first_output,
                        replay.tracked_results, home.scope, -1});
  home.nodes.back().op = new (memory) CompiledOp(std::move(frame));
}

}  // namespace

void Replay::run(const std::shared_ptr<const Replay>& replay, detail::FlatCall& call,
                 std::span<const Var> arguments, TapeState& home) {
  alignas(std::max_align_t) std::array<std::byte, 4096> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::vector<Tensor> inputs(arguments.size(), &memory);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = arguments[i].value();
  std::pmr::vector<Tensor> outputs(replay->results.size(), &memory);
  BorrowedFrame frame(replay);
  std::pmr::vector<std::uint64_t> states(&memory);
  for (const Rng* rng : replay->streams) states.push_back(rng->state());
  try {
    frame->forward(inputs, outputs, home.stream());
  } catch (const Diverged&) {
    for (std::size_t i = 0; i < states.size(); ++i)
      *replay->streams[i] = Rng::from_state(states[i]);
    throw;
  }

  std::pmr::vector<Var> results(outputs.size(), &memory);
  for (std::size_t i = 0; i < results.size(); ++i) {
    TapeAccess::set_value(results[i], std::move(outputs[i]));
    TapeAccess::set_layout(results[i], replay->results[i].layout);
    if (replay->results[i].is_on_tape) TapeAccess::place(results[i], home.link, detail::untracked);
  }
  if (replay->tracked_results > 0) record(std::move(frame), arguments, results, home);
  call.deliver(results, replay->form);
}

}  // namespace autodiff::compiler
