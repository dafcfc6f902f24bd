#pragma once

// An option that knows whether it was given. It is set and read as the plain value is.

namespace autodiff::detail {

template <class T>
struct Default {
  T value;
};
template <class T>
Default(T) -> Default<T>;

template <class T>
class Option {
 public:
  Option(T value = {}) : value_(value) {}
  Option(Default<T> fallback) : value_(fallback.value), given_(false) {}

  operator T() const { return value_; }
  [[nodiscard]] bool given() const { return given_; }

 private:
  T value_;
  bool given_ = true;
};

}  // namespace autodiff::detail
