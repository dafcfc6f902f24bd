// Reading, copying and converting a tensor's elements.

#include "autodiff/core/tensor.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "core/backend.hpp"
#include "core/convert.hpp"
#include "core/fail.hpp"
#include "core/observer.hpp"
#include "core/parallel.hpp"

namespace autodiff {

namespace {

void require_on_host(const Tensor& x, DType expected) {
  if (x.dtype() != expected) fail<TypeError>("the tensor holds {}, not {}", x.dtype(), expected);
  if (!x.device().is_cpu()) fail<DeviceError>("the tensor is on {}, not on the host", x.device());
}

}  // namespace

void detail::throw_undefined_tensor() { fail<StateError>("the tensor is undefined"); }

const void* Tensor::host_data(DType expected) const {
  require_on_host(*this, expected);
  return input<void>(*this);
}

void* Tensor::writable_host_data(DType expected) {
  require_on_host(*this, expected);
  return output<void>(*this);
}

const Tensor& Tensor::as_scalar() const {
  if (size() != 1) fail<ShapeError>("item needs one element, but the tensor is {}", shape());
  return *this;
}

std::span<const std::byte> Tensor::bytes() const& {
  return {static_cast<const std::byte*>(host_data(dtype())), byte_size(*this)};
}

Tensor Tensor::clone() const {
  Tensor copy = blank_copy(dtype(), device());
  copy.copy_from(*this);
  return copy;
}

Tensor Tensor::to(DType new_dtype) const {
  if (new_dtype == dtype()) return *this;
  Tensor result = blank_copy(new_dtype, device());
  if (!device().is_cpu()) {
    backend_of(device()).convert(*this, result);
    return result;
  }
  if (Observer* observer = Observer::current(); observer && observer->copy(*this, result)) {
    return result;
  }
  with_any_type(dtype(), [&]<class From>(From) {
    with_any_type(new_dtype, [&]<class To>(To) {
      const From* source = input<From>(*this);
      To* destination = output<To>(result);
      parallel_for(size(), 4 * element_grain, [=](Index begin, Index end) {
        std::transform(source + begin, source + end, destination + begin,
                       [](From value) { return convert_element<To>(value); });
      });
    });
  });
  return result;
}

Tensor Tensor::to(Device new_device) const {
  if (new_device == device()) return *this;
  Tensor copy = blank_copy(dtype(), new_device);
  copy.copy_from(*this);
  return copy;
}

void Tensor::fill(double value) {
  if (!device().is_cpu()) return backend_of(device()).fill(*this, value);
  if (Observer* observer = Observer::current(); observer && observer->fill(*this, value)) return;
  if (value == 0 && !std::signbit(value)) {
    std::memset(output<void>(*this), 0, byte_size(*this));
    return;
  }
  with_any_type(dtype(), [&]<class T>(T) {
    std::fill_n(output<T>(*this), size(), convert_element<T>(value));
  });
}

void Tensor::copy_from(const Tensor& source) {
  if (source.shape() != shape()) {
    fail<ShapeError>("copy_from: the source is {} but the tensor is {}", source.shape(), shape());
  }
  if (source.dtype() != dtype()) {
    fail<TypeError>("copy_from: the source holds {} but the tensor {}", source.dtype(), dtype());
  }
  const Device remote = device().is_cpu() ? source.device() : device();
  if (!remote.is_cpu()) return backend_of(remote).copy(source, *this);
  if (Observer* observer = Observer::current(); observer && observer->copy(source, *this)) return;
  std::memmove(output<void>(*this), input<void>(source), byte_size(*this));
}

}  // namespace autodiff
