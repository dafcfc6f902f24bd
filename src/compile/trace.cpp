// Which value each tensor holds, and when its elements are computed.

#include "compile/trace.hpp"

#include <algorithm>
#include <cstring>

#include "compile/passes.hpp"
#include "core/access.hpp"

namespace autodiff::compiler {
namespace {

using detail::TensorAccess;
using detail::TensorBlock;
using detail::Traced;

constexpr Id max_nodes = 1'000'000;

Tensor handle_to(TensorBlock* block) {
  block->references.fetch_add(1, std::memory_order_relaxed);
  return TensorAccess::adopt(block);
}

}  // namespace

Trace::Trace(Watch& watch, const std::optional<Rng>& stream)
    : watch_(watch), stream_(stream), stand_ins_(stand_ins_for(*this)) {
  ++detail::running_traces;
  exchange(this);
}

Trace::~Trace() { stop(); }

Graph Trace::stop() {
  if (!std::exchange(is_running_, false)) return {};
  exchange(nullptr);
  --detail::running_traces;
  std::vector<Tensor> abandoned;  // by other threads
  for (const auto& [block, storage] : blocks_) {
    block->traced = Traced::no;
    if (block->references == 0) abandoned.push_back(handle_to(block));
  }
  blocks_.clear();
  return std::move(graph_);
}

void Trace::give_up(std::string_view does) {
  if (!is_running_) return;
  compute_pending();
  reason_ = does;
  stop();
}

void Trace::check_captures() {
  watch_.start();
  if (!delayed_reason_.empty()) give_up(delayed_reason_);
  if (watch_.changed()) give_up("assigns to a variable that it captures");
  if (!std::ranges::all_of(captured_handles_, [&](auto* handle) { return watch_.has(handle); })) {
    give_up("uses a tensor that is not its argument, and is gone when it returns");
  }
  for (const auto& [rng, state] : captured_streams_) {
    if (!watch_.has(rng)) give_up("draws from an Rng of its own; capture one by reference");
  }
}

// What an op holds shows in the counts when it is copied.
void Trace::check_leaks(std::span<const Var> results, const detail::TapeState& tape,
                        std::size_t first_node) {
  if (!is_running_) return;
  std::unordered_map<const TensorBlock*, int> holders;  // that have no excuse yet
  for (const auto& [block, storage] : blocks_) {
    holders[block] += block->references;
    if (block->storage != block) --holders[block->storage];
  }
  const auto excuse = [&](const Tensor& handle) {
    if (handle.defined()) --holders[&TensorAccess::block(handle)];
  };
  for (const auto& [value, tensor] : known_) excuse(tensor);
  for (const Tensor& tensor : outsiders_) excuse(tensor);
  for (const Var& result : results) excuse(result.value());
  const auto excuse_members = [&](const std::vector<const detail::RecordedOp*>& ops, bool of_all) {
    const Scope unobserved(nullptr);
    const auto count = [&](int sign) {
      for (const auto& [block, storage] : blocks_) {
        if (of_all || !varies(*storage)) holders[block] += sign * block->references;
      }
    };
    count(1);
    std::vector<std::unique_ptr<detail::RecordedOp>> copies(ops.size());
    std::ranges::transform(ops, copies.begin(), &detail::RecordedOp::copy);
    count(-1);
  };
  std::vector<const detail::RecordedOp*> ops;
  for (const detail::Node& node : std::span(tape.nodes).subspan(first_node)) {
    ops.push_back(node.op);
    if (node.first_kept < 0) continue;
    for (int i = 0; i < node.input_count + node.output_count; ++i) {
      excuse(*tape.kept[node.first_kept + i].value);
    }
  }
  excuse_members(ops, true);
  ops.clear();
  for (const Node& node : graph_) {
    if (node.kind == Kind::call) ops.push_back(node.op->op.get());
  }
  excuse_members(ops, false);

  const bool leaks = std::ranges::any_of(blocks_, [&](const auto& known) {
    const Storage& storage = *known.second;
    const bool is_captured =
        storage.state == State::outside && graph_[storage.value].kind == Kind::captured;
    return holders[known.first] > 0 && !is_captured;
  });
  if (leaks) give_up("keeps a tensor that it makes, other than by returning it");
}

bool Trace::varies(const Storage& storage) const {
  return storage.state == State::by_product ||
         (storage.state != State::constant && graph_[storage.value].varies);
}

// Tensors and their storage.

void Trace::know(const Tensor& tensor, Storage& storage) {
  TensorBlock& block = TensorAccess::block(tensor);
  block.traced = Traced::yes;
  blocks_[&block] = &storage;
}

Trace::Storage* Trace::find(const Tensor& tensor) const {
  const auto found = blocks_.find(&TensorAccess::block(tensor));
  return found != blocks_.end() ? found->second : nullptr;
}

// The function gets a view of its own, as the same tensor may also be another argument, or
// captured.
Trace::Storage& Trace::add_outside(const Tensor& tensor, Kind kind, int number) {
  const Scope unobserved(nullptr);
  const Tensor& view = outsiders_.emplace_back(view_at(tensor, tensor.shape(), 0));
  Node node = leaf_node(kind, tensor);
  node.number = number;
  TensorBlock* block = &TensorAccess::block(view);
  Storage& storage = storages_[kind == Kind::captured ? &TensorAccess::block(tensor) : block];
  storage = {block, State::outside, true, false, add(std::move(node))};
  know(view, storage);
  return storage;
}

Tensor Trace::argument(const Tensor& tensor, int number) {
  return handle_to(add_outside(tensor, Kind::argument, number).block);
}

Trace::Storage& Trace::storage_of(const Tensor& tensor) {
  if (Storage* storage = find(tensor)) return *storage;
  if (!watch_.has(&tensor)) captured_handles_.push_back(&tensor);
  watch_.add(&tensor);
  const auto found = storages_.find(&TensorAccess::block(tensor));
  return found != storages_.end() ? found->second : add_outside(tensor, Kind::captured, 0);
}

void Trace::allocated(const Tensor& tensor) {
  TensorBlock* block = &TensorAccess::block(tensor);
  Storage& storage = storages_[block];
  storage = {.block = block,
             .state = op_.is_whole ? State::by_product : State::constant,
             .made_by = op_count_};
  know(tensor, storage);
  if (op_.depth > 0 && !op_.is_whole) made_by_op_.push_back(block);
}

void Trace::viewed(const Tensor& whole, const Tensor& view) {
  if (find(whole) != nullptr || (!op_.is_whole && whole.device().is_cpu())) {
    know(view, storage_of(whole));
  }
}

void Trace::released(TensorBlock& block) noexcept {
  blocks_.erase(&block);
  storages_.erase(&block);
}

Tensor Trace::copy_of(const Tensor& handle) {
  if (op_.is_whole || TensorAccess::block(handle).traced != Traced::no) return {};
  if (!handle.device().is_cpu()) {
    delayed_reason_ = "uses a device";
    return {};
  }
  return handle_to(storage_of(handle).block);
}

void Trace::uses(const void* handle) {
  if (!op_.is_whole) watch_.add(handle);
}

// Values.

Id Trace::add(Node node) {
  node.phase = node.kind == Kind::captured || node.kind == Kind::constant ? 0 : phase_;
  node.name = op_.depth > 0 ? op_.name : backprop_name_;
  for_each_operand(node, [&](Id operand) { node.varies = node.varies || graph_[operand].varies; });
  graph_.push_back(std::move(node));
  return static_cast<Id>(graph_.size() - 1);
}

Id Trace::constant_of(const Tensor& tensor) {
  const Scope unobserved(nullptr);
  const std::span<const std::byte> bytes = tensor.bytes();
  const std::size_t width = size_of(tensor.dtype());
  if (bytes.empty() ||
      !std::ranges::equal(bytes.subspan(width), bytes.first(bytes.size() - width))) {
    return add(leaf_node(Kind::constant, tensor.clone()));
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), width);
  const auto [known, is_new] = scalars_.try_emplace({tensor.dtype(), bits});
  if (is_new) known->second = add(leaf_node(Kind::constant, view_at(tensor, {}, 0).clone()));
  if (tensor.size() == 1) return known->second;
  return map(copy_function(tensor.dtype()), tensor.shape(), {{known->second}}).value;
}

View Trace::scalar(double value, DType dtype) {
  const Scope unobserved(nullptr);
  return {constant_of(full({}, value, dtype))};
}

Id Trace::value_of(Storage& storage) {
  if (storage.state == State::constant) {
    if (storage.block->open_writers > 0) return constant_of(handle_to(storage.block));
    // A copy from one backward pass is not there in another.
    const int phase = storage.value != none ? graph_[storage.value].phase : -1;
    if (phase != 0 && phase != phase_) storage.value = constant_of(handle_to(storage.block));
  } else if (storage.state != State::pending && !known_.contains(storage.value)) {
    known_.emplace(storage.value, handle_to(storage.block));
  }
  return storage.value;
}

Part Trace::part_of(const Tensor& tensor) {
  if (!tensor.defined() || !is_running_) return {};
  Storage& storage = storage_of(tensor);
  if (storage.state == State::by_product) give_up("uses a value that an op keeps for itself");
  if (!is_running_) return {};
  const auto bytes = address_of(tensor) - static_cast<const std::byte*>(storage.block->data);
  return {value_of(storage), bytes / static_cast<Index>(size_of(tensor.dtype())), tensor.shape()};
}

View Trace::view_of(const Tensor& tensor, const Strides& strides) {
  const Part part = part_of(tensor);
  return {part.value, {strides.steps, strides.offset + part.offset}};
}

void Trace::output(const Tensor& tensor, int number, int parameter) {
  if (!is_running_) return;
  Node node{
      .kind = Kind::output, .number = number, .parts = {part_of(tensor)}, .gradients = {parameter}};
  if (is_running_) add(std::move(node));
}

void Trace::assign(Storage& storage, Id value) {
  if (storage.state != State::pending) assigned_.push_back(storage.block);
  storage.value = value;
  storage.state = State::pending;
  storage.is_set = true;
  storage.block->traced = Traced::pending;
  ++storage.block->version;
  if (value > max_nodes) give_up("has more than a million steps");
}

// The pending nodes are a graph of their own, in which older values are captured.
void Trace::compute_pending() {
  if (!is_running_) return;
  const auto known = std::exchange(known_, {});  // released last, where the trace sees it
  const Id first = std::exchange(first_pending_, static_cast<Id>(graph_.size()));
  std::vector<Storage*> wanted;
  for (const TensorBlock* block : std::exchange(assigned_, {})) {
    const auto found = storages_.find(block);
    if (found == storages_.end() || found->second.state != State::pending) continue;
    found->second.state = State::computed;
    found->second.block->traced = Traced::yes;
    wanted.push_back(&found->second);
  }
  if (wanted.empty()) return;

  const Scope unobserved(nullptr);
  Graph pending;
  std::unordered_map<Id, Id> renamed;
  const auto import = [&](const auto& self, Id id) -> Id {
    if (const auto found = renamed.find(id); found != renamed.end()) return found->second;
    const auto tensor = known.find(id);
    Node node = tensor != known.end() ? leaf_node(Kind::captured, tensor->second) : graph_[id];
    for_each_operand(node, [&](Id& operand) { operand = self(self, operand); });
    node.phase = 0;
    pending.push_back(std::move(node));
    return renamed[id] = static_cast<Id>(pending.size() - 1);
  };
  for (Id id = first; id < first_pending_; ++id) {
    const Node& node = graph_[id];
    if (node.kind < Kind::map || node.kind > Kind::affine) continue;
    import(import, id);
    const bool is_product = node.kind >= Kind::product;
    work_done_ += static_cast<double>(node.shape.size()) *
                  static_cast<double>(is_product ? node.parts[0].shape[-1] : 16);
  }
  for (int i = 0; i < std::ssize(wanted); ++i) {
    const Part all{import(import, wanted[i]->value), 0, wanted[i]->block->shape};
    pending.push_back({.kind = Kind::output, .number = i, .parts = {all}});
  }
  const Program program = compile(std::move(pending));
  std::vector<Tensor> values(wanted.size());
  std::optional<Rng> no_stream;
  Frame(program).forward({}, values, no_stream);
  // Not through `output`: what an op saved of these has not changed.
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::memcpy(wanted[i]->block->data, address_of(values[i]), byte_size(values[i]));
  }
}

// Reaching for elements.

bool Trace::make_constant(Storage& storage) {
  if (varies(storage)) return false;
  if (storage.state == State::constant) return true;
  compute_pending();
  storage.state = State::constant;
  storage.value = none;
  return true;
}

void Trace::reads(const Tensor& tensor) {
  if (tensor.size() == 0) return;
  Storage* storage = find(tensor);
  if (!op_.is_whole) {
    // An op whose backprop may run needs a node, even if its forward meets only constants.
    const bool is_tracked = op_.depth > 0 && std::ranges::any_of(op_.inputs, &Var::tracked);
    if (!is_tracked && storage != nullptr && make_constant(*storage)) return;
    if (op_.depth == 0) {
      return give_up(backprop_name_.empty()
                         ? "reads the elements of a value, as item, printing or a branch does"
                         : "reads the elements of a value in the backprop of " +
                               std::string(backprop_name_));
    }
    run_op_whole();
  }
  if (is_running_) read_in_whole_op(storage);
}

void Trace::writes(const Tensor& tensor) {
  if (tensor.size() == 0) return;
  Storage* storage = find(tensor);
  if (!op_.is_whole && storage != nullptr && !storage->is_held_by_op && make_constant(*storage)) {
    storage->value = none;
    storage->is_set = true;
    return;
  }
  if (op_.depth > 0) run_op_whole();
  if (storage != nullptr && storage->state == State::by_product && op_.is_whole) return;
  const bool is_outside = storage == nullptr || storage->state == State::outside;
  give_up(is_outside ? "writes to an argument or to a tensor that it captures"
                     : "writes to the elements of a value");
}

}  // namespace autodiff::compiler
