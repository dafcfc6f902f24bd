#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "text/byte_source.hpp"
#include "text/errors.hpp"

namespace autodiff::text {

/// Reads UTF-8 or UTF-16 text, gzipped or not, a line at a time, and never waits for more input
/// than the line that it returns. Errors are FileErrors that read "file:line: cause".
class LineReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

  /// Opens a file or a pipe; "-" is standard input.
  explicit LineReader(const std::string& path);

  /// Reads from `source`, which messages call `name`.
  LineReader(std::unique_ptr<ByteSource> source, std::string name);

  /// For text in another encoding, as ICU names it. It must come before the first line is read.
  void set_encoding(std::string encoding) { encoding_ = std::move(encoding); }

  /// From now on, only the first line loses its byte order mark.
  void keep_later_byte_order_marks() { keeps_later_marks_ = true; }

  /// The next line as valid UTF-8, without a byte order mark or its LF, CRLF or CR; nothing at the
  /// end. The view lasts until the next call.
  std::optional<std::string_view> next();

  /// Whether `next` would return a line without waiting for input.
  [[nodiscard]] bool has_line_ready() const;

  /// Shows `visit` all the lines of a small file, and fails if they have more than `max_bytes`.
  void for_each(std::size_t max_bytes, const std::function<void(std::string_view)>& visit);

  /// Shows the coming lines to `wants_more` until it returns false, or 16 MiB have been shown, and
  /// then goes back to the first of them.
  void peek(const std::function<bool(std::string_view)>& wants_more);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Of the line last returned, counting from 1.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// Throws the error for a fault in the line last returned, or in the given one.
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    fail_at(line_number_, cause, std::forward<Args>(args)...);
  }
  template <class... Args>
  [[noreturn]] void fail_at(std::int64_t line, fmt::format_string<Args...> cause,
                            Args&&... args) const {
    text::fail<FileError>("{}:{}: {}", name_, line,
                          fmt::format(cause, std::forward<Args>(args)...));
  }

 private:
  [[nodiscard]] std::string_view unread() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void skip_line_feed();
  bool fetch();
  [[nodiscard]] std::string_view checked(std::string_view line) const;

  std::string name_;
  std::unique_ptr<ByteSource> source_;  // null once it has ended
  std::string encoding_;
  bool decoding_ = false;
  bool keeps_later_marks_ = false;
  bool after_return_ = false;  // the last line ended with CR, and LF may follow
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::optional<std::size_t> peek_start_;  // where the buffer must be kept from
  std::int64_t line_number_ = 0;
};

}  // namespace autodiff::text
