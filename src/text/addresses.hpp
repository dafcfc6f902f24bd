#pragma once

#include <cstddef>
#include <string_view>

namespace autodiff::text {

/// The bytes of the URL or e-mail address with which `text` starts, or 0 if it starts with neither.
/// The text is valid UTF-8 without spaces. Punctuation that follows the address is left out.
std::size_t address_size(std::string_view text);

}  // namespace autodiff::text
