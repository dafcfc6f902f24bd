#pragma once

// What a Tensor points to. It is in a header so that accessors inline.

#include <atomic>
#include <cstdint>

#include "autodiff/core/device.hpp"
#include "autodiff/core/shape.hpp"

namespace autodiff::detail {

struct TensorExtras;
struct TensorAccess;

/// Whether the elements are those of a tracked Var, or were made from them. See `as_tensor`.
enum class Origin : std::uint8_t { none, var, copy_of_var };

/// Whether a trace knows the block, and whether it has yet to compute the elements.
enum class Traced : std::uint8_t { no, yes, pending };

struct TensorBlock {
  std::atomic<std::int32_t> references{1};
  std::int32_t open_writers = 0;
  std::uint64_t version = 0;
  void* data = nullptr;
  Index size = 0;
  TensorBlock* storage = this;  // the block that owns the elements and counts their version
  std::atomic<TensorExtras*> extras{nullptr};
  std::int16_t size_class = 0;
  DType dtype = DType::f32;
  Device device;
  bool borrowed = false;
  Origin origin = Origin::none;
  Traced traced = Traced::no;
  Shape shape;
};

[[noreturn]] void throw_undefined_tensor();

}  // namespace autodiff::detail
