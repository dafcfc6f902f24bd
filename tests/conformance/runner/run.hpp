#pragma once

#include <functional>
#include <set>
#include <span>

#include "autodiff/tape/tape.hpp"
#include "case.hpp"

namespace autodiff::conformance {

/// One evaluation of a case: it hands an op its inputs and attributes, and takes the outputs.
/// Asking for what the case lacks throws BadCase.
class Run {
 public:
  Run(const Case& source, DType dtype, Device device, Mode mode);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] Device device() const { return device_; }

  [[nodiscard]] bool has(const std::string& input) const { return inputs_.contains(input); }

  /// An input that gets no gradient. It is this run's own copy, so an op may write to it.
  Tensor tensor(const std::string& name);

  /// An input on the tape. A real one gets a gradient, unless the mode is `infer`.
  Var in(const std::string& name);

  /// The same, or an undefined Var if the case has no such input.
  Var optional(const std::string& name) { return has(name) ? in(name) : Var(); }

  /// The same, divided into sequences by the input "lengths".
  Var ragged(const std::string& name);
  Layout layout() { return Layout(tensor("lengths")); }

  /// The inputs prefix0, prefix1 and so on.
  std::vector<Var> list(const std::string& prefix);

  double number(const std::string& name);
  Index integer(const std::string& name);
  int axis() { return static_cast<int>(integer("axis")); }
  bool flag(const std::string& name);
  std::string text(const std::string& name);
  std::vector<double> numbers(const std::string& name);
  std::vector<Index> integers(const std::string& name);
  [[nodiscard]] bool is_list(const std::string& name) const;

  void out(const std::string& name, const Var& value) { outputs_[name] = value; }
  void out(const Var& value) { out("Y", value); }
  void out_list(const std::string& prefix, std::span<const Var> values);

  /// Throws BadCase if the op left an input or an attribute unread.
  void require_all_read() const;

  [[nodiscard]] Tensors outputs() const;

  /// Sends the case's `dout` back through the tape, and gives the gradient of each real input.
  Tensors backward();

  /// Along the case's direction: the outputs' tangents, and the gradients' in each of two ways.
  struct Slopes {
    Tensors outputs;
    Tensors forward_of_reverse;
    Tensors reverse_of_reverse;
  };
  Slopes along_direction(const std::function<void(Run&)>& compute);

 private:
  template <class T>
  const T& attribute(const std::string& name);
  [[nodiscard]] Tensor convert(const Tensor& stored) const;

  const Case& case_;
  DType dtype_;
  Device device_;
  Tape tape_;
  Tensors inputs_;
  std::set<std::string> unread_;
  std::map<std::string, Var> variables_;
  std::map<std::string, Var> outputs_;
};

}  // namespace autodiff::conformance
