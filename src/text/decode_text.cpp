#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <string_view>
#include <utility>

#include "text/byte_source.hpp"
#include "text/errors.hpp"

namespace autodiff::text {
namespace {

using namespace std::string_view_literals;

// A source whose next bytes can be looked at before they are taken.
class Lookahead final : public ByteSource {
 public:
  explicit Lookahead(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  [[nodiscard]] std::string_view pending() const { return std::string_view(bytes_).substr(taken_); }
  void take(std::size_t count) { taken_ += count; }

  // Waits for more pending bytes; false at the end.
  bool fetch() {
    constexpr std::size_t chunk = 1 << 14;
    if (ended_) return false;
    bytes_.erase(0, std::exchange(taken_, 0));
    const std::size_t kept = bytes_.size();
    bytes_.resize(kept + chunk);
    bytes_.resize(kept + source_->read(std::span(bytes_).subspan(kept)));
    ended_ = bytes_.size() == kept;
    return !ended_;
  }

  // Reads more only while the pending bytes are a prefix of `magic`.
  bool starts_with(std::string_view magic) {
    while (pending().size() < magic.size() && magic.starts_with(pending()) && fetch()) {
    }
    return pending().starts_with(magic);
  }

  std::size_t read(std::span<char> buffer) override {
    if (pending().empty()) return ended_ ? 0 : source_->read(buffer);
    const std::size_t count = pending().copy(buffer.data(), buffer.size());
    take(count);
    return count;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string bytes_;
  std::size_t taken_ = 0;
  bool ended_ = false;
};

// Not zlib's gzread, which waits on a pipe until its buffer is full, even for plain text.
class GzipSource final : public ByteSource {
 public:
  explicit GzipSource(std::unique_ptr<Lookahead> input) : input_(std::move(input)) {
    constexpr int gzip_format = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_format) != Z_OK) throw std::bad_alloc();
  }
  GzipSource(const GzipSource&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  std::size_t read(std::span<char> buffer) override {
    while (true) {
      if (status_ == Z_STREAM_END) {  // A gzip file is one or more members, end to end.
        if (!skip_padding()) return 0;
        inflateReset(&stream_);
      } else if (status_ == Z_BUF_ERROR) {
        if (!input_->fetch()) throw FileError("the gzip data is cut short");
      } else if (status_ != Z_OK) {
        fail<FileError>("the gzip data is damaged ({})",
                        stream_.msg != nullptr ? stream_.msg : zError(status_));
      }
      if (const std::size_t count = inflate_pending(buffer); count > 0) return count;
    }
  }

 private:
  // Tapes and some archivers fill the last block with zeros. False if nothing else follows.
  bool skip_padding() {
    do {
      input_->take(std::min(input_->pending().find_first_not_of('\0'), input_->pending().size()));
    } while (input_->pending().empty() && input_->fetch());
    return !input_->pending().empty();
  }

  std::size_t inflate_pending(std::span<char> buffer) {
    const std::string_view pending = input_->pending();
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(pending.data()));
    stream_.avail_in = static_cast<uInt>(pending.size());
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = static_cast<uInt>(buffer.size());
    status_ = inflate(&stream_, Z_NO_FLUSH);
    input_->take(pending.size() - stream_.avail_in);
    return buffer.size() - stream_.avail_out;
  }

  std::unique_ptr<Lookahead> input_;
  z_stream stream_{};
  int status_ = Z_OK;
};

/// Turns another encoding into UTF-8.
class ConvertedSource final : public ByteSource {
 public:
  ConvertedSource(std::unique_ptr<Lookahead> input, std::string encoding)
      : input_(std::move(input)), encoding_(std::move(encoding)) {
    converter_.adoptInstead(ucnv_open(encoding_.c_str(), &status_));
    ucnv_setToUCallBack(converter_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status_);
    if (U_FAILURE(status_)) fail<FileError>("there is no encoding '{}'", encoding_);
  }

  std::size_t read(std::span<char> buffer) override {
    while (given_ == text_.size()) {
      if (U_FAILURE(status_)) {
        throw FileError(
            ended_ ? fmt::format("the {} text ends in the middle of a character", encoding_)
                   : "invalid " + encoding_);
      }
      if (ended_) return 0;
      ended_ = input_->pending().empty() && !input_->fetch();
      convert_pending();
    }
    const std::size_t count = text_.copy(buffer.data(), buffer.size(), given_);
    given_ += count;
    return count;
  }

 private:
  void convert_pending() {
    const std::string_view bytes = input_->pending();
    std::u16string units(4 * bytes.size() + 64, u'\0');
    const char* source = bytes.data();
    char16_t* end = units.data();
    ucnv_toUnicode(converter_.getAlias(), &end, end + units.size(), &source, source + bytes.size(),
                   nullptr, static_cast<UBool>(ended_), &status_);
    input_->take(bytes.size());
    text_.clear();
    given_ = 0;
    icu::UnicodeString(units.data(), static_cast<std::int32_t>(end - units.data()))
        .toUTF8String(text_);
  }

  std::unique_ptr<Lookahead> input_;
  std::string encoding_;
  icu::LocalUConverterPointer converter_;
  UErrorCode status_ = U_ZERO_ERROR;
  bool ended_ = false;
  std::string text_;
  std::size_t given_ = 0;
};

// Without a byte order mark, UTF-16 shows by the zero byte in its first, ASCII, character.
std::string utf16_encoding(Lookahead& input) {
  if (input.starts_with("\xFF\xFE\0\0"sv) || input.starts_with("\0\0"sv)) {
    throw FileError("this is UTF-32 or binary data; save the text as UTF-8");
  }
  if (input.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (input.starts_with("\xFE\xFF") || input.starts_with("\0"sv)) return "UTF-16BE";
  // A lone newline is a whole line already, so there is no waiting for what follows it.
  if (input.pending().size() == 1 && input.pending() != "\n") input.fetch();
  if (input.pending().size() > 1 && input.pending()[1] == '\0') return "UTF-16LE";
  return "";
}

void refuse_other_compression(Lookahead& input) {
  if (input.starts_with("PK\3\4")) {
    throw FileError("this is a zip file or a workbook; unpack it, or save its sheet as CSV");
  }
  for (const auto& [magic, format] : {std::pair{"BZh9"sv, "bzip2"},
                                      {"\xFD"
                                       "7zXZ"sv,
                                       "xz"},
                                      {"\x28\xB5\x2F\xFD"sv, "zstd"}}) {
    if (!input.starts_with(magic)) continue;
    fail<FileError>("this is a {} file; unpack it, as only gzip is read", format);
  }
}

}  // namespace

std::unique_ptr<ByteSource> decode_text(std::unique_ptr<ByteSource> source, std::string encoding) {
  auto input = std::make_unique<Lookahead>(std::move(source));
  if (input->starts_with("\x1F\x8B")) {
    input = std::make_unique<Lookahead>(std::make_unique<GzipSource>(std::move(input)));
  }
  refuse_other_compression(*input);
  if (encoding.empty()) encoding = utf16_encoding(*input);
  if (encoding.empty()) return input;
  return std::make_unique<ConvertedSource>(std::move(input), std::move(encoding));
}

}  // namespace autodiff::text
