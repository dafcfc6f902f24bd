#include "autodiff/distributed/data_parallel.hpp"

#include <numeric>

#include "distributed/assembly.hpp"
#include "distributed/parts.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

using detail::Assembly;
using detail::Part;

constexpr Check check("DataParallel");
constexpr std::string_view signed_for =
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

/// Parts of one type, end to end in one vector.
struct Bucket {
  /// Takes as many of the first parts as fit, and at least one.
  Bucket(std::span<const Part> waiting, Index bytes) {
    const Tensor& first = waiting.front().parameter.value();
    const Index capacity = bytes / static_cast<Index>(size_of(first.dtype()));
    Index size = 0;
    std::size_t count = 0;
    for (const Part& part : waiting) {
      const Index more = part.shape().size();
      const bool fits = part.parameter.value().dtype() == first.dtype() && more <= capacity - size;
      if (count > 0 && !fits) break;
      size += more;
      ++count;
    }
    parts = waiting.first(count);
    values = empty_like(first, {size});
  }

  void for_each_slot(FunctionRef<void(const Part&, const Tensor&)> visit) const {
    for (Index begin = 0; const Part& part : parts) {
      const Index end = begin + part.shape().size();
      visit(part, values.rows(std::exchange(begin, end), end));
    }
  }

  std::span<const Part> parts;
  Tensor values;
};

/// Each bucket sets off as soon as it is packed. No gradient changes until all have arrived.
void sum_scaled(Assembly& assembly, std::span<const Parameter> parameters, double scale,
                Index bucket_bytes) {
  const std::vector<Part> parts = detail::agree_on_parts(assembly, parameters, scale != 0);
  std::vector<Bucket> buckets;
  if (!parts.empty()) {
    Channel& channel = assembly.channel(parameters.front().value().device());
    for (std::span<const Part> waiting = parts; !waiting.empty();) {
      const Bucket& bucket = buckets.emplace_back(waiting, bucket_bytes);
      bucket.for_each_slot([&](const Part& part, const Tensor& slot) { part.pack(slot, scale); });
      channel.sum(bucket.values);
      waiting = waiting.subspan(bucket.parts.size());
    }
    assembly.wait(channel);
  }
  if (scale == 0) drop_gradients(parameters);
  for (const Bucket& bucket : buckets) {
    bucket.for_each_slot([](const Part& part, const Tensor& slot) { part.unpack(slot); });
  }
}

}  // namespace

DataParallel::DataParallel(World world, std::vector<Parameter> parameters,
                           const DataParallelOptions& options)
    : world_(std::move(world)), parameters_(std::move(parameters)), options_(options) {
  check.at_least("bucket_bytes", options.bucket_bytes, 1);
  world_.check_same(signed_for, std::to_string(signature_of(parameters_, options.bucket_bytes)));
  if (world_.size() == 1) return;
  for (const Parameter& parameter : parameters_) {
    parameter.assign(world_.broadcast(parameter.value()));
  }
}

Index DataParallel::average_gradients(Index count) {
  check.at_least("the count", count, 0);
  Assembly* const assembly = detail::WorldAccess::assembly(world_);
  if (assembly == nullptr) {
    if (count == 0) drop_gradients(parameters_);
    return count;
  }
  const auto own = static_cast<double>(count);
  double total = 0;
  assembly->meet({detail::Call::gradients, signature_of(parameters_, 1), signed_for, own},
                 [&](std::span<const double> counts) {
                   total = std::accumulate(counts.begin(), counts.end(), 0.0);
                   sum_scaled(*assembly, parameters_, count == 0 ? 0 : own / total,
                              options_.bucket_bytes);
                 });
  return static_cast<Index>(total);
}

void DataParallel::sum_gradients() {
  Assembly* const assembly = detail::WorldAccess::assembly(world_);
  if (assembly == nullptr) return;
  assembly->meet({detail::Call::gradients, signature_of(parameters_, 0), signed_for},
                 [&](auto) { sum_scaled(*assembly, parameters_, 1, options_.bucket_bytes); });
}

}  // namespace autodiff
