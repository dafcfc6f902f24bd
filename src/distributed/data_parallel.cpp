#include "autodiff/distributed/data_parallel.hpp"

#include <numeric>

#include "distributed/coordinator.hpp"
#include "distributed/gradient_slices.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

using detail::Coordinator;
using detail::GradientSlice;

constexpr Check check("DataParallel");
constexpr std::string_view signature_covers =
    "the parameters' number, shapes, types or devices, or in how their gradients are combined";

std::uint64_t signature_of(std::span<const Parameter> parameters, std::uint64_t settings) {
  for (const Parameter& parameter : parameters) {
    check.same_device("a parameter", parameter.value(), parameters.front().value());
    settings = detail::signature_of(parameter.value(), settings);
  }
  return settings;
}

void drop_gradients(std::span<const Parameter> parameters) {
  for (const Parameter& parameter : parameters) parameter.zero_grad();
}

/// Slices of one type, end to end in one vector.
struct Bucket {
  /// Takes as many of the first slices as fit, and at least one.
  Bucket(std::span<const GradientSlice> waiting, Index bytes) {
    const Tensor& first = waiting.front().parameter.value();
    const Index capacity = bytes / static_cast<Index>(size_of(first.dtype()));
    Index size = 0;
    std::size_t count = 0;
    for (const GradientSlice& slice : waiting) {
      const Index more = slice.shape().size();
      const bool fits = slice.parameter.value().dtype() == first.dtype() && more <= capacity - size;
      if (count > 0 && !fits) break;
      size += more;
      ++count;
    }
    slices = waiting.first(count);
    values = empty_like(first, {size});
  }

  void for_each_slot(FunctionRef<void(const GradientSlice&, const Tensor&)> visit) const {
    for (Index begin = 0; const GradientSlice& slice : slices) {
      const Index end = begin + slice.shape().size();
      visit(slice, values.rows(std::exchange(begin, end), end));
    }
  }

  std::span<const GradientSlice> slices;
  Tensor values;
};

/// Each bucket sets off as soon as it is packed. No gradient changes until all have arrived.
void sum_scaled(Coordinator& coordinator, std::span<const Parameter> parameters, double scale,
                Index bucket_bytes) {
  const std::vector<GradientSlice> slices =
      detail::agree_on_slices(coordinator, parameters, scale != 0);
  std::vector<Bucket> buckets;
  if (!slices.empty()) {
    Channel& channel = coordinator.channel(parameters.front().value().device());
    for (std::span<const GradientSlice> waiting = slices; !waiting.empty();) {
      const Bucket& bucket = buckets.emplace_back(waiting, bucket_bytes);
      bucket.for_each_slot(
          [&](const GradientSlice& slice, const Tensor& slot) { slice.pack(slot, scale); });
      channel.sum(bucket.values);
      waiting = waiting.subspan(bucket.slices.size());
    }
    coordinator.wait(channel);
  }
  if (scale == 0) drop_gradients(parameters);
  for (const Bucket& bucket : buckets) {
    bucket.for_each_slot(
        [](const GradientSlice& slice, const Tensor& slot) { slice.unpack(slot); });
  }
}

}  // namespace

DataParallel::DataParallel(World world, std::vector<Parameter> parameters,
                           const DataParallelOptions& options)
    : world_(std::move(world)), parameters_(std::move(parameters)), options_(options) {
  check.at_least("bucket_bytes", options.bucket_bytes, 1);
  world_.check_same(signature_covers,
                    std::to_string(signature_of(parameters_, options.bucket_bytes)));
  if (world_.size() == 1) return;
  for (const Parameter& parameter : parameters_) {
    parameter.assign(world_.broadcast(parameter.value()));
  }
}

Index DataParallel::average_gradients(Index count) {
  check.at_least("the count", count, 0);
  Coordinator* const coordinator = detail::WorldAccess::coordinator(world_);
  if (coordinator == nullptr) {
    if (count == 0) drop_gradients(parameters_);
    return count;
  }
  const auto own = static_cast<double>(count);
  double total = 0;
  coordinator->synchronize(
      {detail::Collective::gradients, signature_of(parameters_, 1), signature_covers, own},
      [&](std::span<const double> counts) {
        total = std::accumulate(counts.begin(), counts.end(), 0.0);
        sum_scaled(*coordinator, parameters_, count == 0 ? 0 : own / total, options_.bucket_bytes);
      });
  return static_cast<Index>(total);
}

void DataParallel::sum_gradients() {
  Coordinator* const coordinator = detail::WorldAccess::coordinator(world_);
  if (coordinator == nullptr) return;
  coordinator->synchronize(
      {detail::Collective::gradients, signature_of(parameters_, 0), signature_covers},
      [&](auto) { sum_scaled(*coordinator, parameters_, 1, options_.bucket_bytes); });
}

}  // namespace autodiff
