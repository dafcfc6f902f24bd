#include "tagger/cli/command.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace tagger {

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  throw autodiff::FileError("<stdout>: cannot write: " + std::generic_category().message(errno));
}

}  // namespace tagger
