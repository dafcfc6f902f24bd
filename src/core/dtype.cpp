#include "autodiff/core/dtype.hpp"

#include <ostream>

#include "autodiff/core/error.hpp"

namespace autodiff {

void detail::throw_unexpected(DType dtype, std::string_view expected) {
  throw TypeError(std::string(to_string(dtype)) + " is not " + std::string(expected));
}

std::string_view to_string(DType dtype) { return detail::info(dtype).name; }

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }

}  // namespace autodiff
