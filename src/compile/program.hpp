#pragma once

// A compiled graph: a flat list of instructions for each phase, which work on numbered slots.
// Slot 0 is the arena, one block for all small values. Each other slot holds a tensor.

#include <memory_resource>
#include <variant>

#include "compile/graph.hpp"
#include "cpu/strided.hpp"
#include "tape/state.hpp"

namespace autodiff::compiler {

using Slot = std::int32_t;

/// An address: so many bytes into a slot.
struct Place {
  std::uint64_t slot : 24;
  std::uint64_t offset : 40;
};

/// A Part, in a slot. With `is_last`, the tensor is taken out of it.
struct Operand {
  Slot slot = none;
  bool is_last = false;
  Index offset = 0;
  Shape shape;
};

struct Step {
  StepLoop loop;
  StepSettings settings;
  Index count;
  Place y;
  std::array<Place, 3> x;
};

namespace instruction {

struct Bind {
  Slot slot;
  int input;
};
struct Allocate {
  Slot slot;
  DType dtype;
  Shape shape;
};
/// Lets a slot's tensor be written to, by copying it if an op still has it.
struct Own {
  Slot slot;
};
struct Release {
  Slot slot;
};
struct Steps {
  std::vector<Step> steps;
};
/// A loop on the strided engine. Its steps' places number the streams, scalars and registers.
struct Tiles {
  Shape shape;
  std::vector<strided::Access> streams;  // the inputs first
  int inputs = 0;
  std::vector<Place> places;  // of the streams, and then of the scalars
  int registers = 0;
  Index element_bytes = 1;        // of the widest type
  std::optional<double> divisor;  // of a sum
  std::vector<Step> steps;
};
struct Multiply {
  bool is_affine;
  GemmOptions options;
  Write write;
  std::array<Operand, 3> x;
  Operand y;
  int parameter;  // whose gradient is y, if y has no slot
};
struct Apply {
  std::shared_ptr<const WholeOp> op;
  std::size_t call;
  std::vector<Operand> inputs;
  std::vector<Slot> outputs;
};
struct Backprop {
  std::size_t call;
  bool is_last;
  std::vector<int> gradients;
  std::vector<Operand> operands;
  std::vector<Slot> outputs;  // for each input
};
struct Deliver {
  Operand operand;
  int output;
};

}  // namespace instruction

using Instruction =
    std::variant<instruction::Bind, instruction::Allocate, instruction::Own, instruction::Release,
                 instruction::Steps, instruction::Tiles, instruction::Multiply, instruction::Apply,
                 instruction::Backprop, instruction::Deliver>;

struct Program {
  std::vector<std::vector<Instruction>> phases;
  std::vector<Tensor> fixed;     // of the first slots: constants and captured tensors
  std::vector<void*> addresses;  // of every slot, as a call begins
  std::vector<Slot> read_later;  // the caller's tensors that a backward phase reads
  Index arena_bytes = 0;
  std::size_t calls = 0;
  std::vector<std::unique_ptr<ElementFunction>> functions;
  std::string description;
};

/// Thrown when an op gives another shape or layout than it did in the trace.
struct Diverged {
  std::string op;
};

/// The memory of one call, from its forward phase to its last backward one. It can serve again
/// after `clear`, and then asks the system for nothing.
class Frame {
 public:
  explicit Frame(const Program& program);

  /// Ops draw from `rng`.
  void forward(std::span<const Tensor> inputs, std::span<Tensor> outputs, std::optional<Rng>& rng);

  /// Gradients go to the `parameters` as well as to the outputs.
  void backward(int phase, std::span<const Tensor> inputs, std::span<Tensor> outputs);

  void clear() noexcept;

  std::vector<detail::TapeState::UsedParameter>& parameters() { return state_.parameters; }

 private:
  void run(int phase, std::span<const Tensor> inputs, std::span<Tensor> outputs);
  void execute(const instruction::Bind& bind);
  void execute(const instruction::Allocate& allocate);
  void execute(const instruction::Own& own);
  void execute(const instruction::Release& release);
  void execute(const instruction::Steps& steps);
  void execute(const instruction::Tiles& tiles);
  void execute(const instruction::Multiply& multiply);
  void execute(const instruction::Apply& apply);
  void execute(const instruction::Backprop& backprop);
  void execute(const instruction::Deliver& deliver);

  void put(Slot slot, Tensor tensor);
  [[nodiscard]] const Tensor& at(Slot slot) const;
  Tensor fetch(const Operand& operand);

  const Program& program_;
  std::vector<Tensor> tensors_;
  std::vector<void*> addresses_;
  std::vector<std::uint64_t> versions_;  // of what is read later
  std::span<const Tensor> inputs_;
  std::span<Tensor> outputs_;

  // Whole ops are recorded on a tape of the frame's own.
  std::pmr::unsynchronized_pool_resource op_memory_;
  Tape tape_{Mode::evaluate};
  detail::TapeState& state_;
  std::vector<std::size_t> nodes_;  // of each call
  std::vector<Var> op_inputs_;
  std::vector<Var> op_outputs_;
  std::vector<Tensor> dy_;
};

/// Runs a loop. `addresses` has those of the slots.
void run_tiles(const instruction::Tiles& tiles, void* const* addresses);

inline void* address(void* const* addresses, Place place) {
  return static_cast<char*>(addresses[place.slot]) + place.offset;
}

}  // namespace autodiff::compiler
