#pragma once

// NumPy's files.

#include <string>

#include "autodiff/core/error.hpp"
#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// Reads a NumPy array, in C or Fortran order and either byte order, into a host tensor. float16
/// becomes float32, and integers of 8 or 16 bits become int32. Throws FileError with the cause,
/// before it allocates.
Tensor read_npy(const std::string& path);

/// Writes a NumPy array, replacing the file as `write_file` does.
void write_npy(const Tensor& tensor, const std::string& path);

}  // namespace autodiff
