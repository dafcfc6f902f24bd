#pragma once

#include "autodiff/core/ragged.hpp"
#include "core/function_ref.hpp"

namespace autodiff {

/// Returns `make()`, a rearrangement of `source` such as packed weights, and keeps it with the
/// source's storage until the next write to it. `key`, the address of some static object, tells one
/// kind of rearrangement from another. Threads that only read the source share the result.
Tensor cached(const Tensor& source, const void* key, FunctionRef<Tensor()> make);

/// The same for a layout, such as its offsets on that device. It lives as long as the layout.
Tensor cached(const Layout& source, Device device, const void* key, FunctionRef<Tensor()> make);

}  // namespace autodiff
