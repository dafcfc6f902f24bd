#include "tagger/text/conllu_writer.hpp"

#include <autodiff/core/error.hpp>
#include <cerrno>
#include <system_error>

namespace tagger {

void ConlluWriter::write(const Sentence& sentence, Column column,
                         std::span<const std::string_view> tags) {
  buffer_.clear();
  sentence.append_to(buffer_, column, tags);
  if (std::fwrite(buffer_.data(), 1, buffer_.size(), stream_) != buffer_.size()) fail();
}

void ConlluWriter::flush() {
  if (std::fflush(stream_) != 0) fail();
}

void ConlluWriter::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw autodiff::FileError(name_ + ": cannot write: " + cause);
}

}  // namespace tagger
