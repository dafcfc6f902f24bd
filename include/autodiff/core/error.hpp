#pragma once

// The exceptions.

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace autodiff {

/// The base of every exception the library throws, apart from std::bad_alloc. A message reads
/// "layer: op: the rule that was broken", leaving out what does not apply.
class Error : public std::exception {
 public:
  /// An error in no layer.
  explicit Error(std::string message) : message_(std::move(message)) {}

  /// The message, with the layer and the op before it.
  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }

  /// The innermost layer that the error passed through; empty if there was none.
  [[nodiscard]] const std::string& layer() const noexcept { return layer_; }

  /// Puts "context: " before the message, unless it starts that way already.
  void add_context(std::string_view context);

  /// Names the layer, unless an inner one has been named.
  void set_layer(std::string_view layer);

 private:
  std::string message_;
  std::string layer_;
};

/// Ranks, sizes or sequence lengths that do not fit.
class ShapeError : public Error {
  using Error::Error;
};

/// An element type that the operation does not take.
class TypeError : public Error {
  using Error::Error;
};

/// An option, index or label outside its range.
class ValueError : public Error {
  using Error::Error;
};

/// A matrix that is singular, or not positive definite, where it must not be.
class SingularError : public ValueError {
  using ValueError::ValueError;
};

/// NaN or infinity where a finite number is needed.
class NonFiniteError : public Error {
  using Error::Error;
};

/// A call at the wrong time: a second backward pass, a stale Var, a model not yet initialized.
class StateError : public Error {
  using Error::Error;
};

/// A device that is not available, or operands on different devices.
class DeviceError : public Error {
  using Error::Error;
};

/// A file that cannot be read or written, or whose contents are not what they should be.
class FileError : public Error {
  using Error::Error;
};

}  // namespace autodiff
