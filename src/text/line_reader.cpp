#include "text/line_reader.hpp"

#include <algorithm>
#include <cstring>

#include "text/fields.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::size_t find_line_end(std::string_view text, std::size_t from) {
  const std::size_t line_feed = text.find('\n', from);
  return std::min(line_feed, text.substr(0, line_feed).find('\r', from));
}

}  // namespace

LineReader::LineReader(const std::string& path) : name_(path == "-" ? "<stdin>" : path) {
  source_ = in_context(name_, [&] { return open_bytes(path); });
}

LineReader::LineReader(std::unique_ptr<ByteSource> source, std::string name)
    : name_(std::move(name)), source_(std::move(source)) {}

std::optional<std::string_view> LineReader::next() {
  if (std::exchange(after_return_, false)) skip_line_feed();
  std::size_t end = find_line_end(unread(), 0);
  while (end == npos && unread().size() <= max_line_bytes) {
    const std::size_t searched = unread().size();
    if (!fetch()) break;
    end = find_line_end(unread(), searched);
  }
  if (unread().empty()) return std::nullopt;
  const std::string_view line = unread().substr(0, end);
  after_return_ = end != npos && unread()[end] == '\r';
  begin_ = std::min(begin_ + line.size() + 1, end_);
  ++line_number_;
  return checked(line);
}

bool LineReader::has_line_ready() const {
  constexpr std::size_t longest_rest_of_line_end = 2;
  return find_line_end(unread(), after_return_ ? longest_rest_of_line_end : 0) != npos;
}

void LineReader::for_each(std::size_t max_bytes,
                          const std::function<void(std::string_view)>& visit) {
  std::size_t bytes = 0;
  while (const auto line = next()) {
    bytes += line->size() + 1;
    if (bytes > max_bytes) fail("the file is longer than the limit of {} MiB", max_bytes >> 20);
    visit(*line);
  }
}

void LineReader::peek(const std::function<bool(std::string_view)>& wants_more) {
  const std::int64_t line_number = line_number_;
  const bool after_return = after_return_;
  peek_start_ = begin_;
  while (begin_ - peek_start_.value_or(0) < max_line_bytes) {
    const std::optional<std::string_view> line = next();
    if (!line || !wants_more(*line)) break;
  }
  begin_ = std::exchange(peek_start_, std::nullopt).value_or(0);
  line_number_ = line_number;
  after_return_ = after_return;
}

// The rest of CR LF, or of the CR CR LF that a CSV writer leaves in a file opened as text.
void LineReader::skip_line_feed() {
  while ((unread().empty() || unread() == "\r") && fetch()) {
  }
  begin_ += unread().starts_with('\n') ? 1 : unread().starts_with("\r\n") ? 2 : 0;
}

// Waits for more unread bytes; false at the end.
bool LineReader::fetch() {
  if (!source_) return false;
  const std::size_t used = peek_start_.value_or(begin_);
  if (used > 0) std::memmove(buffer_.data(), buffer_.data() + used, end_ - used);
  if (peek_start_) peek_start_ = 0;
  begin_ -= used;
  end_ -= used;
  buffer_.resize(std::max(buffer_.size(), end_ + chunk_bytes));
  std::size_t count = 0;
  try {
    // Recognising the encoding needs input, so it is put off until a line is asked for.
    if (!std::exchange(decoding_, true)) source_ = decode_text(std::move(source_), encoding_);
    count = source_->read({buffer_.data() + end_, chunk_bytes});
  } catch (const FileError& error) {
    fail_at(line_number_ + 1, "{}", error.what());
  }
  end_ += count;
  if (count == 0) source_.reset();
  return count > 0;
}

std::string_view LineReader::checked(std::string_view line) const {
  if (line.size() > max_line_bytes) {
    fail("the line is longer than the limit of {} MiB", max_line_bytes >> 20);
  }
  if (const std::size_t at = find_invalid_utf8(line); at != npos) {
    fail(
        "invalid UTF-8 at byte {} (0x{:02X}); save the file as UTF-8, or for data, "
        "give --encoding, such as windows-1252",
        at + 1, static_cast<unsigned char>(line[at]));
  }
  try {
    check_combining_marks(line);
  } catch (const ValueError& error) {
    fail("{}", error.what());
  }
  if (keeps_later_marks_ && line_number_ > 1) return line;
  // On any line, as files that were joined with cat each bring their own.
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return line;
}

}  // namespace autodiff::text
