#pragma once

#include "autodiff/core/ragged.hpp"
#include "core/function_ref.hpp"

namespace autodiff {

/// Returns `make()`, a rearrangement of `source` such as packed weights, and keeps it with the
/// source's storage until the next write to it. `key`, the address of some static object, tells one
/// kind of rearrangement from another. Threads that only read the source share the result.
Tensor cached(const Tensor& source, const void* key, FunctionRef<Tensor()> make);

/// The same from the second call on. The first returns an undefined tensor and keeps only a note,
/// so weights that change at every step cost no memory. Nor does this add to what is kept once that
/// is twice the storage's size, as overlapping views of it would.
Tensor cached_if_reused(const Tensor& source, const void* key, FunctionRef<Tensor()> make);

/// `cached` for a layout, such as its offsets on that device. It lives as long as the layout.
Tensor cached(const Layout& source, Device device, const void* key, FunctionRef<Tensor()> make);

}  // namespace autodiff
