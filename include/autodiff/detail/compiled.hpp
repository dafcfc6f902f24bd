#pragma once

// The templates behind `compile`. They flatten a call, so that the compiler sees only lists of
// Vars.

#include <any>
#include <memory>
#include <optional>
#include <string>

#include "autodiff/detail/differentiate.hpp"

namespace autodiff::detail {

/// One call of a compiled function.
class FlatCall {
 public:
  /// Runs the plain function, and gives its results and their form.
  virtual Vars run(std::span<const Var> arguments, std::any& form) const = 0;

  /// Receives the call's results.
  virtual void deliver(std::span<const Var> results, const std::any& form) = 0;

 protected:
  ~FlatCall() = default;
};

/// The programs that have been made of one function.
class Programs {
 public:
  Programs();
  Programs(const Programs&) = delete;
  Programs& operator=(const Programs&) = delete;
  ~Programs();

  void call(FlatCall& call, std::span<const Var> arguments) const;
  [[nodiscard]] std::string explain() const;

 private:
  class Cache;
  std::unique_ptr<Cache> cache_;
};

/// `Run` calls the function on a list of Vars. The results are `Item`s, in the function's own form.
template <class Item, class Run>
class TypedCall final : public FlatCall {
  using Results = Form<std::invoke_result_t<const Run&, std::span<const Var>>>;

 public:
  explicit TypedCall(const Run& run) : run_(run) {}

  auto operator()(const Programs& programs, std::span<const Var> arguments) {
    programs.call(*this, arguments);
    return std::move(results_);
  }

 private:
  Vars run(std::span<const Var> arguments, std::any& form) const override {
    Point flat;
    form = flatten(run_(arguments), flat);
    return std::move(flat.values);
  }

  void deliver(std::span<const Var> results, const std::any& form) override {
    results_ = unflatten<Item>(std::any_cast<const Results&>(form), results);
  }

  const Run& run_;
  decltype(unflatten<Item>(Results(), {})) results_;
};

}  // namespace autodiff::detail
