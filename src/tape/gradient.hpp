#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "autodiff/core/into.hpp"
#include "autodiff/tape/parameter.hpp"

namespace autodiff::detail {

/// The gradient gathered for one parameter. While only row lookups have contributed it is sparse:
/// `sum` still has the parameter's shape, but is zero outside `rows`, and nobody needs to read or
/// clear the rest.
class Gradient {
 public:
  /// Undefined if nothing has arrived.
  [[nodiscard]] const Tensor& sum() const { return sum_; }

  [[nodiscard]] bool is_sparse() const { return sparse_; }

  /// The distinct rows that were touched, in the order in which they came.
  [[nodiscard]] std::span<const std::int32_t> rows() const { return rows_; }

  /// One byte per row of a sparse gradient, non-zero where it was touched.
  [[nodiscard]] std::span<const std::uint8_t> row_marks() const { return row_marks_; }

  /// Stands in for those three on a device, where reading the indices would make the step wait.
  /// Defined while only lookups have contributed: an int32 per row, 1 where it was touched.
  [[nodiscard]] const Tensor& device_marks() const { return device_marks_; }

  /// Either kind of record, as indices for `at_rows`; undefined if the gradient is dense.
  [[nodiscard]] Tensor touched_rows() const;

  /// The destination for a contribution to every element.
  Into dense();

  /// The destination for a contribution to the rows that `indices` name, of a tensor like `value`.
  Into at_rows(const Tensor& value, const Tensor& indices);

  /// Becomes `values` in the distinct int64 `rows`, in their order, and zero elsewhere. They must
  /// include every row that has been touched.
  void assign_rows(const Tensor& value, const Tensor& rows, const Tensor& values);

  void add(const Gradient& other);
  void clear() noexcept;

  /// A copy of the sum, or zeros like `value`.
  [[nodiscard]] Tensor copy(const Tensor& value) const;

  /// The same gradient on another device.
  [[nodiscard]] Gradient to(Device device) const;

 private:
  void forget_rows() noexcept;

  Tensor sum_;
  Tensor zeros_;  // the last sparse sum, cleared for the next
  std::vector<std::int32_t> rows_;
  std::vector<std::uint8_t> row_marks_;
  Tensor device_marks_;
  bool sparse_ = false;
};

/// Keeps something that follows a parameter's values, such as their average.
class ParameterFollower {
 public:
  virtual ~ParameterFollower() = default;

  /// Called before `assign` copies `values` in.
  virtual void assigning(const Parameter& parameter, const Tensor& values) = 0;

  /// Called when the values have come from a file, and owe nothing to the earlier ones.
  virtual void loaded(const Parameter& parameter) noexcept = 0;
};

struct ParameterState {
  ParameterState() = default;
  ParameterState(const ParameterState&) = delete;
  ParameterState& operator=(const ParameterState&) = delete;
  ~ParameterState() { note_change(&frozen, Change::destroyed); }

  Tensor value;
  std::string name;
  Gradient gradient;
  bool frozen = false;
  bool epsilon_is_default = false;  // of the LayerNorm whose gain this is
  std::vector<std::weak_ptr<ParameterFollower>> followers;
};

struct ParameterAccess {
  static ParameterState& state(const Parameter& parameter);

  /// The parameter's gradient in `set`, or its own if that is null.
  static Gradient& gradient(const Parameter& parameter, Gradients* set = nullptr);

  static void follow(const Parameter& parameter,
                     const std::shared_ptr<ParameterFollower>& follower);

  /// Copies in values from a file, which have the parameter's shape and type.
  static void load(const Parameter& parameter, const Tensor& values);

  /// Moves all of them to the device, or none.
  static void move(std::span<const Parameter> parameters, Device device);
};

}  // namespace autodiff::detail
