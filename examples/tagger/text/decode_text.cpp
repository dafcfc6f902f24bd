#include <fmt/format.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>
#include <zlib.h>

#include <autodiff/core/error.hpp>
#include <cstdint>
#include <new>
#include <optional>
#include <string_view>
#include <utility>

#include "tagger/text/byte_source.hpp"

namespace tagger {
namespace {

using autodiff::FileError;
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

  // Waits only while the answer is open.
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
        if (input_->pending().empty() && !input_->fetch()) return 0;
        inflateReset(&stream_);
      } else if (status_ == Z_BUF_ERROR) {
        if (!input_->fetch()) throw FileError("the gzip data is cut short");
      } else if (status_ != Z_OK) {
        throw FileError(fmt::format("the gzip data is damaged ({})",
                                    stream_.msg != nullptr ? stream_.msg : zError(status_)));
      }
      if (const std::size_t count = inflate_pending(buffer); count > 0) return count;
    }
  }

 private:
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

enum class ByteOrder { little, big };

class Utf16Source final : public ByteSource {
 public:
  Utf16Source(std::unique_ptr<Lookahead> input, ByteOrder order)
      : input_(std::move(input)), high_byte_(order == ByteOrder::big ? 0 : 1) {}

  std::size_t read(std::span<char> buffer) override {
    while (true) {
      if (const std::size_t count = convert_pending(buffer); count > 0) return count;
      if (input_->fetch()) continue;
      if (input_->pending().empty()) return 0;
      throw FileError("the UTF-16 text ends in the middle of a character");
    }
  }

 private:
  [[nodiscard]] UChar32 unit(std::size_t index) const {
    const auto* bytes = reinterpret_cast<const uint8_t*>(input_->pending().data()) + 2 * index;
    return bytes[high_byte_] << 8 | bytes[1 - high_byte_];
  }

  std::size_t convert_pending(std::span<char> buffer) {
    std::size_t count = 0;
    while (count + min_room <= buffer.size() && input_->pending().size() >= 2) {
      UChar32 code = unit(0);
      if (U16_IS_LEAD(code)) {
        if (input_->pending().size() < 4) break;
        if (U16_IS_TRAIL(unit(1))) code = U16_GET_SUPPLEMENTARY(code, unit(1));
      }
      if (U_IS_SURROGATE(code)) {
        if (count > 0) break;
        throw FileError("invalid UTF-16: half of a surrogate pair");
      }
      input_->take(2 * static_cast<std::size_t>(U16_LENGTH(code)));
      U8_APPEND_UNSAFE(reinterpret_cast<uint8_t*>(buffer.data()), count, code);
    }
    return count;
  }

  std::unique_ptr<Lookahead> input_;
  int high_byte_;
};

// Without a byte order mark, UTF-16 shows by the zero byte in its first, ASCII, character.
std::optional<ByteOrder> utf16_order(Lookahead& input) {
  if (input.starts_with("\xFF\xFE\0\0"sv) || input.starts_with("\0\0"sv)) {
    throw FileError("this is UTF-32 or binary data; save the text as UTF-8");
  }
  if (input.starts_with("\xFF\xFE")) return ByteOrder::little;
  if (input.starts_with("\xFE\xFF") || input.starts_with("\0"sv)) return ByteOrder::big;
  // A lone newline is a whole line already, so there is no waiting for what follows it.
  if (input.pending().size() == 1 && input.pending() != "\n") input.fetch();
  if (input.pending().size() > 1 && input.pending()[1] == '\0') return ByteOrder::little;
  return std::nullopt;
}

void refuse_other_packing(Lookahead& input) {
  for (const auto& [magic, format] : {std::pair{"PK\3\4"sv, "zip"},
                                      {"BZh9"sv, "bzip2"},
                                      {"\xFD"
                                       "7zXZ"sv,
                                       "xz"},
                                      {"\x28\xB5\x2F\xFD"sv, "zstd"}}) {
    if (!input.starts_with(magic)) continue;
    throw FileError(fmt::format("this is a {} file; unpack it, as only gzip is read", format));
  }
}

}  // namespace

std::unique_ptr<ByteSource> decode_text(std::unique_ptr<ByteSource> source) {
  auto input = std::make_unique<Lookahead>(std::move(source));
  if (input->starts_with("\x1F\x8B")) {
    input = std::make_unique<Lookahead>(std::make_unique<GzipSource>(std::move(input)));
  }
  refuse_other_packing(*input);
  if (const auto order = utf16_order(*input)) {
    return std::make_unique<Utf16Source>(std::move(input), *order);
  }
  return input;
}

}  // namespace tagger
