#pragma once

// Watches a function run, and writes down its graph.
//
// The array kernels (elementwise work, sums, copies and products) only add nodes, and leave their
// results pending. An op that reaches for a value's elements in any other way makes the trace
// compute all that is pending, runs for real, and becomes one node. Reaching for them outside an op
// ends the trace, and the function goes on as a plain one.

#include <map>
#include <unordered_map>

#include "compile/graph.hpp"
#include "core/function_ref.hpp"
#include "core/watch.hpp"
#include "kernels/backend.hpp"
#include "tape/observer.hpp"

namespace autodiff::compiler {

using StandIns = std::vector<std::pair<const std::type_info*, std::unique_ptr<KernelFamily>>>;

class Trace final : public detail::TapeObserver {
 public:
  /// Observes this thread until `stop`. Ops may draw from `stream`.
  Trace(Watch& watch, const std::optional<Rng>& stream);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() override;

  /// A view of the tensor that stands for the phase's input of that number.
  Tensor argument(const Tensor& tensor, int number);
  void output(const Tensor& tensor, int number, int parameter = to_result);
  void begin_phase() { ++phase_; }

  /// Gives up if a variable that the function used has changed or is gone.
  void check_captures();

  /// Gives up if anything that the function made is held by other than its results and those nodes
  /// of the tape.
  void check_leaks(std::span<const Var> results, const detail::TapeState& tape,
                   std::size_t first_node);

  /// Gives every live tensor its elements.
  void compute_pending();

  /// What is still pending stays unset.
  Graph stop();

  /// Why it gave up; empty if it has not.
  [[nodiscard]] const std::string& reason() const { return reason_; }
  [[nodiscard]] bool uses_parameters() const { return uses_parameters_; }

  /// Those that it drew from, other than the tape's, and their states before the first draw.
  [[nodiscard]] const auto& captured_streams() const { return captured_streams_; }

  [[nodiscard]] bool ran_users_op() const { return ran_users_op_; }

  /// Roughly, the multiply-adds that have really been done.
  [[nodiscard]] double work_done() const { return work_done_; }

  // For the kernels' stand-ins.

  /// Calls `record`, or `on_host` if the operands are small constants or cannot be traced.
  void kernel(std::initializer_list<const Tensor*> operands, Tensor& y, FunctionRef<void()> on_host,
              FunctionRef<void()> record);
  Id add(Node node);
  Part part_of(const Tensor& tensor);
  View view_of(const Tensor& tensor, const Strides& strides);
  View scalar(double value, DType dtype);
  View map(const ElementFunction& function, const Shape& shape, std::vector<View> views);

  /// Writes or adds the source to y, summed along the axes where `target` stands still.
  void store(Shape shape, View source, Into y, Strides target, double divisor = 1);
  void store_product(Node product, Into y);

  void give_up(std::string_view does) override;

 private:
  struct Storage {
    enum class State : std::uint8_t {
      constant,    // or unset; any value is a copy of it
      pending,     //
      computed,    //
      outside,     // an argument, or a captured tensor
      by_product,  // made by a whole op
    };

    detail::TensorBlock* block;
    State state = State::constant;
    bool is_set = false;
    bool is_held_by_op = false;  // and so must stay as it is
    Id value = none;
    std::int64_t made_by = 0;  // which op
  };
  using State = Storage::State;

  /// The outermost op or backprop that is running.
  struct Running {
    std::string_view name;
    std::span<const Var* const> inputs;
    std::unique_ptr<detail::RecordedOp> copy;
    detail::Author author = detail::Author::library;
    int depth = 0;
    bool is_whole = false;
    bool is_backprop = false;
    bool draws = false;
    std::vector<Part> parts;
  };

  void allocated(const Tensor& tensor) override;
  void viewed(const Tensor& whole, const Tensor& view) override;
  void released(detail::TensorBlock& block) noexcept override;
  Tensor copy_of(const Tensor& handle) override;
  void reads(const Tensor& tensor) override;
  void writes(const Tensor& tensor) override;
  bool fill(Tensor& tensor, double value) override;
  bool copy(const Tensor& source, Tensor& destination) override;
  const KernelFamily* kernels(const std::type_info& family) override;
  void uses(const void* handle) override;
  void draws(const Rng& rng) override;
  Tensor draw(std::string_view name, Rng& rng, const Tensor& given,
              const Drawing& drawing) override;

  void begin_op(std::string_view name, std::span<const Var* const> inputs,
                std::unique_ptr<detail::RecordedOp> copy, detail::Author author) override;
  void end_op(const detail::RecordedOp* recorded, std::span<Var> outputs) override;
  void end_failed_op() noexcept override;
  void backprop(detail::TapeState& tape, const detail::Node& node,
                std::vector<Tensor>& dy) override;
  void uses_rule(const detail::RecordedOp& op) override;
  std::shared_ptr<detail::RecordedOp> before_its_forward(const detail::RecordedOp& op) override;
  void uses_parameter() override { uses_parameters_ = true; }

  [[nodiscard]] bool is_tapes(const Rng& rng) const { return stream_ && &rng == &*stream_; }

  void know(const Tensor& tensor, Storage& storage);
  [[nodiscard]] Storage* find(const Tensor& tensor) const;
  Storage& storage_of(const Tensor& tensor);
  Storage& add_outside(const Tensor& tensor, Kind kind, int number);
  Id value_of(Storage& storage);
  Id constant_of(const Tensor& tensor);
  void assign(Storage& storage, Id value);

  [[nodiscard]] bool varies(const Storage& storage) const;

  /// Lets the function reach the elements if they never vary, and says whether they do not.
  bool make_constant(Storage& storage);
  void read_in_whole_op(Storage* storage);
  void run_op_whole();
  Tensor add_result(Id parent, int number, const Tensor& real);
  void backprop_whole(Id call, detail::TapeState& tape, const detail::Node& node,
                      std::vector<Tensor>& dy);

  Watch& watch_;
  const std::optional<Rng>& stream_;
  bool is_running_ = true;
  std::string reason_;
  std::string_view delayed_reason_;
  bool uses_parameters_ = false;
  bool ran_users_op_ = false;
  double work_done_ = 0;

  Graph graph_;
  int phase_ = 0;
  Id first_pending_ = 0;
  std::unordered_map<Id, Tensor> known_;  // the older values that pending nodes read
  std::map<std::pair<DType, std::uint64_t>, Id> scalars_;

  std::unordered_map<const detail::TensorBlock*, Storage> storages_;  // by their own blocks
  std::unordered_map<detail::TensorBlock*, Storage*> blocks_;         // views too
  std::vector<Tensor> outsiders_;
  std::vector<const void*> captured_handles_;
  std::map<Rng*, std::uint64_t> captured_streams_;
  std::vector<const detail::TensorBlock*> made_by_op_;
  std::vector<const detail::TensorBlock*> assigned_;  // since nothing was pending

  Running op_;
  std::int64_t op_count_ = 0;
  std::string_view backprop_name_;
  std::unordered_map<const detail::RecordedOp*, Id> calls_;

  StandIns stand_ins_;
};

/// A stand-in for each family of array kernels.
StandIns stand_ins_for(Trace& trace);

}  // namespace autodiff::compiler
