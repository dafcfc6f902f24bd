#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "autodiff/tape/parameter.hpp"
#include "core/function_ref.hpp"

namespace autodiff {

/// What a row-wise function of some parameters gave for the rows of ids that it saw last. It
/// forgets them when a parameter changes. Host tensors only; any number of threads may use it.
class RowCache {
 public:
  static constexpr Index max_bytes = 4 << 20;
  static constexpr Index max_rows = 1 << 14;

  explicit RowCache(std::vector<Parameter> parameters) : parameters_(std::move(parameters)) {}

  /// `function(ids)`, for which the function gets only the rows that are not remembered.
  Tensor apply(const Tensor& ids, FunctionRef<Tensor(const Tensor&)> function);

 private:
  /// Everything but the ids' values that the results depend on.
  struct Stamp {
    std::vector<std::pair<const void*, std::uint64_t>> versions;
    std::string instruction_set;
    Shape id_shape;
    DType id_type;

    bool operator==(const Stamp&) const = default;
  };

  [[nodiscard]] Stamp stamp_for(const Tensor& ids) const;
  void restart(Stamp stamp, const Tensor& ids, const Tensor& results);
  std::int32_t& entry_of(const char* id);

  /// Copies the rows that it has into a new `results`, and lists the others.
  std::vector<Index> recall(const Stamp& stamp, const Tensor& ids, Tensor& results);
  void remember(Stamp stamp, const Tensor& ids, const Tensor& results);

  std::vector<Parameter> parameters_;
  std::mutex mutex_;
  Stamp stamp_{};
  std::vector<Tensor> stamped_;        // kept, so that no other tensor takes their addresses
  std::vector<std::int32_t> entries_;  // by hash, the slot that may hold an id; or -1
  Tensor ids_;                         // by slot; the oldest is overwritten
  Tensor results_;
  Index next_slot_ = 0;
};

}  // namespace autodiff
