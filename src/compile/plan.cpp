// Gives each value its memory, and lists the instructions. Small values that only loops touch lie
// in the arena, and the others in tensors. Memory is freed after its last reader, and an update
// takes over its base's if that has no later one.
//
//   a = exp(x)                    slot 1 = argument 0
//   b = update(a, ...)     =>     steps: arena[0:] = exp(slot 1), arena[0:] updated in place
//   output(b * b)                 slot 2 = new tensor, steps: slot 2 = arena[0:] * arena[0:]

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "compile/passes.hpp"
#include "core/access.hpp"
#include "core/parallel.hpp"

namespace autodiff::compiler {
namespace {

constexpr Index arena_limit = 16 << 10;  // for one value
constexpr Id never_freed = std::numeric_limits<Id>::max();

class Arena {
 public:
  Index take(Index bytes) {
    auto& spare = free_[rounded(bytes)];
    if (spare.empty()) return std::exchange(size, size + rounded(bytes));
    const Index offset = spare.back();
    spare.pop_back();
    return offset;
  }

  void give_back(Index offset, Index bytes) { free_[rounded(bytes)].push_back(offset); }

  Index size = 0;

 private:
  static Index rounded(Index bytes) { return round_up(bytes, 64); }

  std::unordered_map<Index, std::vector<Index>> free_;
};

class Planner {
 public:
  Planner(const Graph& graph, std::span<const Loop> loops)
      : graph_(graph), loops_(loops), values_(graph.size()) {}

  Program run() {
    find_lifetimes();
    program_.fixed.emplace_back();
    for (Id id = 0; id < std::ssize(graph_); ++id) {
      if (!graph_[id].tensor.defined()) continue;
      values_[id].slot = static_cast<Slot>(program_.fixed.size());
      program_.fixed.push_back(graph_[id].tensor);
    }
    for (const Tensor& tensor : program_.fixed) {
      program_.addresses.push_back(tensor.defined() ? detail::TensorAccess::block(tensor).data
                                                    : nullptr);
    }
    auto loop = loops_.begin();
    for (Id id = 0; id < std::ssize(graph_); ++id) {
      phase_ = graph_[id].phase;
      if (loop != loops_.end() && loop->root == id) {
        add_loop(*loop++);
      } else if (graph_[id].kind != Kind::map) {
        add_node(id);
      }
    }
    program_.arena_bytes = arena_.size;
    return std::move(program_);
  }

 private:
  struct Value {
    Id last_reader = none;
    int readers = 0;
    bool is_tensor = false;
    Slot slot = none;
    Index offset = 0;      // in the arena
    std::size_t call = 0;  // its number among the calls
  };

  [[nodiscard]] Index element_bytes(Id id) const {
    return static_cast<Index>(size_of(graph_[id].dtype));
  }
  [[nodiscard]] Index bytes(Id id) const { return graph_[id].size * element_bytes(id); }

  void find_lifetimes() {
    auto loop = loops_.begin();
    for (Id id = 0; id < std::ssize(graph_); ++id) {
      const Node& node = graph_[id];
      const auto reads = [&](Id value) {
        ++values_[value].readers;
        Id& last = values_[value].last_reader;
        last = std::max(last, graph_[value].phase == node.phase ? id : never_freed);
      };
      const bool is_looped = node.kind >= Kind::map && node.kind <= Kind::update;
      values_[id].is_tensor = !is_looped || bytes(id) > arena_limit;
      if (loop != loops_.end() && loop->root == id) {
        for (const Loop::Term& term : loop++->terms) {
          if (!term.computed) reads(term.view.value);
        }
      }
      for (const Part& part : node.parts) {
        if (part.value == none) continue;
        reads(part.value);
        values_[part.value].is_tensor = true;
      }
      if (node.base != none) reads(node.base);
      if (node.kind == Kind::backprop) reads(node.parent);
    }
  }

  template <class Kind>
  Kind& add(Kind instruction) {
    if (std::ssize(program_.phases) <= phase_) program_.phases.resize(phase_ + 1);
    return std::get<Kind>(program_.phases[phase_].emplace_back(std::move(instruction)));
  }

  Slot new_slot() {
    if (free_slots_.empty()) {
      program_.addresses.push_back(nullptr);
      return static_cast<Slot>(program_.addresses.size() - 1);
    }
    const Slot slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  void allocate(Id id) {
    const Node& node = graph_[id];
    Value& value = values_[id];
    value.slot = value.is_tensor ? new_slot() : 0;
    if (!value.is_tensor) value.offset = arena_.take(bytes(id));
    if (!value.is_tensor) return;
    add(instruction::Allocate{value.slot, node.dtype,
                              node.shape.size() == node.size ? node.shape : Shape{node.size}});
  }

  void free_if_done(Id id, Id reader) {
    Value& value = values_[id];
    if (value.slot == none || value.last_reader > reader || graph_[id].tensor.defined()) return;
    if (value.is_tensor) {
      add(instruction::Release{value.slot});
      free_slots_.push_back(value.slot);
    } else {
      arena_.give_back(value.offset, bytes(id));
    }
    value.slot = none;
  }

  /// Gives a node memory that holds its base. `is_read` if the node reads other elements of that.
  void start_from_base(Id id, bool is_read) {
    const Id base = graph_[id].base;
    if (base == none) return allocate(id);
    Value& from = values_[base];
    if (!is_read && from.last_reader == id && !graph_[base].is_leaf() &&
        from.is_tensor == values_[id].is_tensor) {
      values_[id].slot = from.slot;
      values_[id].offset = from.offset;
      from.last_reader = never_freed;
      if (from.is_tensor) add(instruction::Own{from.slot});
      return;
    }
    allocate(id);
    const Place source = place(base, 0);
    add_step(step_of(copy_function(graph_[id].dtype), 0, graph_[id].size, place(id, 0),
                     {source, source, source}));
  }

  static Place place_at(Index slot, Index offset) {
    constexpr std::uint64_t one = 1;
    return {static_cast<std::uint64_t>(slot) % (one << 24),
            static_cast<std::uint64_t>(offset) % (one << 40)};
  }

  [[nodiscard]] Place place(Id id, Index element) const {
    return place_at(values_[id].slot, values_[id].offset + element * element_bytes(id));
  }

  Step step_of(const ElementFunction& function, std::uint32_t repeated, Index count, Place y,
               const std::array<Place, 3>& x) {
    auto& known = program_.functions;
    std::size_t number = 0;
    // Only a formula's attributes can make the list long.
    if (known.size() > 256) number = known.size() - 256;
    while (number < known.size() && *known[number] != function) ++number;
    if (number == known.size()) {
      known.push_back(std::make_unique<ElementFunction>(function));
      step_loops_.push_back(step_loop(function));
    }
    return {step_loops_[number], {known[number].get(), repeated}, count, y, x};
  }

  void add_step(const Step& step) {
    const bool has_any = std::ssize(program_.phases) > phase_ && !program_.phases[phase_].empty();
    auto* open =
        has_any ? std::get_if<instruction::Steps>(&program_.phases[phase_].back()) : nullptr;
    (open != nullptr ? *open : add(instruction::Steps{})).steps.push_back(step);
  }

  void add_loop(const Loop& loop) {
    const Node& root = graph_[loop.root];
    const Body body = lower(graph_, loop);
    for (const View& view : body.writes) {
      if (view.value != loop.root) allocate(view.value);
    }
    start_from_base(loop.root, std::ranges::any_of(body.reads, [&](const View& view) {
                      return view.value == root.base && view.strides != root.target;
                    }));
    body.is_straight ? add_straight(root, body) : add_tiles(loop, body);
    for (const View& view : body.reads) free_if_done(view.value, loop.root);
    if (root.base != none) free_if_done(root.base, loop.root);
  }

  void add_straight(const Node& root, const Body& body) {
    std::vector<Place> places;
    for (const auto* views : {&body.reads, &body.writes}) {
      for (const View& view : *views) places.push_back(place(view.value, view.strides.offset));
    }
    const Index count = root.shape.size();
    const Index register_bytes = count * 8;
    for (int i = 0; i < body.registers; ++i)
      places.push_back(place_at(0, arena_.take(register_bytes)));
    for (const auto& [function, repeated, y, x] : body.steps) {
      add_step(step_of(function, repeated, count, places[y],
                       {places[x[0]], places[x[1]], places[x[2]]}));
    }
    for (int i = 0; i < body.registers; ++i, places.pop_back()) {
      arena_.give_back(static_cast<Index>(places.back().offset), register_bytes);
    }
  }

  void add_tiles(const Loop& loop, const Body& body) {
    const Node& root = graph_[loop.root];
    instruction::Tiles tiles{.shape = root.shape, .registers = body.registers};
    if (root.kind == Kind::sum) tiles.divisor = root.function.divisor;
    for (const Loop::Term& term : loop.terms) {
      tiles.element_bytes = std::max(tiles.element_bytes, element_bytes(term.view.value));
    }
    const std::size_t reads = body.reads.size();
    std::vector<Place> numbers(reads + body.writes.size());
    const auto list = [&](std::size_t operand, const View& view, bool is_stream) {
      numbers[operand] = place_at(std::ssize(tiles.places), 0);
      tiles.places.push_back(place(view.value, is_stream ? 0 : view.strides.offset));
      if (is_stream) tiles.streams.push_back({view.strides, graph_[view.value].dtype});
    };
    const auto is_scalar = [&](std::size_t i) {
      return stands_still(root.shape, body.reads[i].strides);
    };
    for (std::size_t i = 0; i < reads; ++i) {
      if (!is_scalar(i)) list(i, body.reads[i], true);
    }
    tiles.inputs = static_cast<int>(tiles.streams.size());
    for (std::size_t i = 0; i < body.writes.size(); ++i) list(reads + i, body.writes[i], true);
    for (std::size_t i = 0; i < reads; ++i) {
      if (is_scalar(i)) list(i, body.reads[i], false);
    }
    for (int i = 0; i < body.registers; ++i) numbers.push_back(place_at(std::ssize(numbers), 0));
    for (const auto& [function, repeated, y, x] : body.steps) {
      tiles.steps.push_back(step_of(function, repeated, 0, numbers[y],
                                    {numbers[x[0]], numbers[x[1]], numbers[x[2]]}));
    }
    add(std::move(tiles));
  }

  [[nodiscard]] std::vector<Operand> operands_of(Id id, bool may_take) const {
    const std::vector<Part>& parts = graph_[id].parts;
    std::vector<Operand> operands(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Id value = parts[i].value;
      if (value == none) continue;
      const bool is_last = may_take && values_[value].last_reader == id &&
                           !graph_[value].is_leaf() &&
                           std::ranges::count(parts, value, &Part::value) == 1;
      operands[i] = {values_[value].slot, is_last, parts[i].offset, parts[i].shape};
    }
    return operands;
  }

  std::vector<Slot> slots_for_results(Id id, std::size_t count) {
    std::vector<Slot> slots(count, none);
    for (Id next = id + 1; next < std::ssize(graph_) && graph_[next].kind == Kind::result; ++next) {
      slots[graph_[next].number] = values_[next].slot = new_slot();
    }
    return slots;
  }

  /// The parameter whose gradient a product is, and nothing else; or `to_result`.
  [[nodiscard]] int parameter_for(Id id) const {
    const Value& value = values_[id];
    if (graph_[id].kind != Kind::product || graph_[id].base != none || value.readers != 1 ||
        value.last_reader == never_freed) {
      return to_result;
    }
    const Node& reader = graph_[value.last_reader];
    const bool is_gradient = reader.kind == Kind::output && !reader.gradients.empty() &&
                             reader.parts[0].shape.size() == graph_[id].size;
    return is_gradient ? reader.gradients[0] : to_result;
  }

  void add_product(Id id) {
    const Node& node = graph_[id];
    const int parameter = parameter_for(id);
    if (parameter == to_result) {
      start_from_base(
          id, node.base != none && std::ranges::count(node.parts, node.base, &Part::value) > 0);
    }
    instruction::Multiply multiply{.is_affine = node.kind == Kind::affine,
                                   .options = node.options,
                                   .write = node.base != none ? Write::add : Write::overwrite,
                                   .y = {.slot = values_[id].slot, .shape = node.shape},
                                   .parameter = parameter};
    std::ranges::copy(operands_of(id, false), multiply.x.begin());
    add(multiply);
  }

  void add_node(Id id) {
    const Node& node = graph_[id];
    Value& value = values_[id];
    if (node.kind == Kind::argument) {
      add(instruction::Bind{value.slot = new_slot(), node.number});
    } else if (node.kind == Kind::product || node.kind == Kind::affine) {
      add_product(id);
    } else if (node.kind == Kind::call) {
      value.call = program_.calls++;
      add(instruction::Apply{node.op, value.call, operands_of(id, false),
                             slots_for_results(id, node.op->outputs.size())});
    } else if (node.kind == Kind::backprop) {
      const Value& call = values_[node.parent];
      add(instruction::Backprop{call.call, call.last_reader == id, node.gradients,
                                operands_of(id, true),
                                slots_for_results(id, node.gradients.size())});
    } else if (node.kind == Kind::output && parameter_for(node.parts[0].value) == to_result) {
      add(instruction::Deliver{operands_of(id, true)[0], node.number});
    }
    const bool is_callers = node.kind == Kind::argument || node.kind == Kind::captured;
    if (is_callers && value.last_reader == never_freed) program_.read_later.push_back(value.slot);
    for_each_operand(node, [&](Id operand) { free_if_done(operand, id); });
  }

  const Graph& graph_;
  std::span<const Loop> loops_;
  std::vector<Value> values_;
  Program program_;
  int phase_ = 0;
  Arena arena_;
  std::vector<Slot> free_slots_;
  std::vector<StepLoop> step_loops_;  // of the program's functions
};

}  // namespace

Program plan(const Graph& graph, std::span<const Loop> loops) {
  return Planner(graph, loops).run();
}

}  // namespace autodiff::compiler
