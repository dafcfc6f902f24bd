// Answers the backend's dlopen and dlsym with stand-ins, and takes Thrust's place.

#include <algorithm>
#include <numeric>
#include <vector>

#include "cuda/algorithms.hpp"
#include "cuda/context.hpp"
#include "simulator/machine.hpp"

namespace autodiff {
namespace simulator {

void* open_library(const char* file, int flags) {
  if (!settings().has_libraries) return (dlopen)("/no/such/library.so", flags);
  if (std::string_view(file).starts_with("libcublas.so.")) {
    return const_cast<Symbols*>(&cublas_symbols());
  }
#ifdef AUTODIFF_WITH_CUDNN
  if (std::string_view(file).starts_with("libcudnn.so.")) {
    return const_cast<Symbols*>(&cudnn_symbols());
  }
#endif
#ifdef AUTODIFF_WITH_NCCL
  if (std::string_view(file).starts_with("libnccl.so.")) {
    return const_cast<Symbols*>(&nccl_symbols());
  }
#endif
  fault("there is no stand-in for " + std::string(file));
}

void* find_symbol(void* library, const char* name) {
  const auto& symbols = *static_cast<const Symbols*>(library);
  const auto found = symbols.find(name);
  return found != symbols.end() ? found->second : nullptr;
}

}  // namespace simulator

void gpu::stable_sort_by_key(Device device, std::uint32_t* keys, std::uint32_t* values,
                             Index count) {
  make_current(device);
  simulator::enqueue_library_call(context(device).stream(), [=] {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs(count);
    for (Index i = 0; i < count; ++i) pairs[i] = {keys[i], values[i]};
    std::stable_sort(pairs.begin(), pairs.end(), [](auto a, auto b) { return a.first < b.first; });
    for (Index i = 0; i < count; ++i) std::tie(keys[i], values[i]) = pairs[i];
  });
}

void gpu::running_maximum(Device device, std::int32_t* values, Index count) {
  make_current(device);
  simulator::enqueue_library_call(context(device).stream(), [=] {
    std::partial_sum(values, values + count, values, [](auto a, auto b) { return std::max(a, b); });
  });
}

}  // namespace autodiff
