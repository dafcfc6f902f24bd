#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "autodiff/core/tensor.hpp"

namespace autodiff::detail {

/// The parts of a tensor's storage that few tensors need, allocated on first use.
struct TensorExtras {
  struct Cached {
    const void* key;
    const void* source;  // which view of the storage it was made from
    Shape source_shape;
    std::uint64_t version;
    Tensor tensor;
  };

  std::shared_ptr<void> owner;
  std::mutex mutex;
  std::vector<Cached> cached;
};

}  // namespace autodiff::detail
