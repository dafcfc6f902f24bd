#include "text/line_reader.hpp"

#include <unistd.h>
#include <zlib.h>

#include <array>
#include <autodiff/core/error.hpp>
#include <vector>

#include "support/catch.hpp"
#include "text/fixtures.hpp"

namespace autodiff::text {
namespace {

using Catch::Matchers::StartsWith;
using Lines = std::vector<std::string>;
using namespace std::string_literals;

Lines read_lines(LineReader reader) {
  Lines lines;
  while (const auto line = reader.next()) lines.emplace_back(*line);
  return lines;
}

// With Z_SYNC_FLUSH, what a compressor has sent while its input is still open.
std::string gzip(std::string text, int flush = Z_FINISH) {
  z_stream stream{};
  REQUIRE(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string packed(text.size() + 256, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, flush);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string utf16(std::u16string_view text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

TEST_CASE("every way of saving a text gives the same lines, however the bytes arrive") {
  const std::string plain = "né\n\n猫\t🦆\n";
  const std::string bytes = GENERATE_COPY(values<std::string>({
      plain,
      "né\n\n猫\t🦆",
      "né\r\n\r\n猫\t🦆\r\n",
      "né\r\r猫\t🦆\r",
      "né\r\r\n\r\r\n猫\t🦆\r\r\n",
      "\uFEFFné\n\n\uFEFF猫\t🦆\n",
      utf16(u"\uFEFFné\r\n\r\n猫\t🦆\r\n"),
      utf16(u"\uFEFFné\n\n猫\t🦆", true),
      utf16(u"né\n\n猫\t🦆\n"),
      utf16(u"né\n\n猫\t🦆\n", true),
      gzip(plain),
      gzip(plain) + std::string(20'000, '\0'),
      gzip(plain.substr(0, 2)) + "\0\0"s + gzip(plain.substr(2)),
      gzip(plain.substr(0, 2)) + gzip("") + gzip(plain.substr(2)),
      gzip(utf16(u"\uFEFFné\n\n猫\t🦆\n")),
  }));
  const std::size_t piece = GENERATE(1, 3, 1000);
  CHECK(read_lines(lines_of(bytes, {.piece = piece})) == Lines{"né", "", "猫\t🦆"});
}

TEST_CASE("another encoding is read by its name") {
  const auto lines_in = [](const std::string& encoding, const std::string& bytes) {
    LineReader reader = lines_of(bytes, {.piece = 1});
    reader.set_encoding(encoding);
    return read_lines(std::move(reader));
  };
  CHECK(lines_in("windows-1252", gzip("n\xE9\n\x80")) == Lines{"né", "€"});
  CHECK(lines_in("shift_jis", "\x94\x4C\n") == Lines{"猫"});
  CHECK_THROWS_WITH(lines_in("klingon", "a"), "in:1: there is no encoding 'klingon'");
}

TEST_CASE("an empty file has no lines") {
  CHECK(read_lines(lines_of("")).empty());
  CHECK(read_lines(lines_of(gzip(""))).empty());
}

TEST_CASE("lines may straddle and exceed the buffers") {
  Lines lines;
  std::string text;
  for (std::size_t size = 1; size < 300'000; size += size / 2 + 1) {
    text += lines.emplace_back(size, static_cast<char>('a' + lines.size() % 26)) + "\n";
  }
  CHECK((read_lines(lines_of(text)) == lines));
  CHECK((read_lines(lines_of(gzip(text))) == lines));
  CHECK((read_lines(lines_of(utf16(std::u16string(text.begin(), text.end())))) == lines));
}

TEST_CASE("a line is returned without waiting for what follows") {
  const auto [bytes, line] = GENERATE(table<std::string, std::string>({
      {"\n", ""},
      {"a\n", "a"},
      {"a\r\n", "a"},
      {"a\r", "a"},
      {utf16(u"\uFEFF\n"), ""},
      {utf16(u"a\n"), "a"},
      {gzip("a\n", Z_SYNC_FLUSH), "a"},
  }));
  const std::size_t piece = GENERATE(1, 1000);
  LineReader reader = lines_of(bytes, {.piece = piece, .stays_open = true});
  CHECK(reader.next() == line);
  CHECK_THROWS_AS(reader.next(), WouldWait);
}

TEST_CASE("a real pipe is served while it is open") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  LineReader reader("/dev/fd/" + std::to_string(ends[0]));
  REQUIRE(::write(ends[1], "one\ntw", 6) == 6);
  CHECK(reader.next() == "one");
  ::close(ends[1]);
  CHECK(reader.next() == "tw");
  CHECK(!reader.next());
  ::close(ends[0]);
}

TEST_CASE("a real pipe of gzip is served while it is open") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  LineReader reader("/dev/fd/" + std::to_string(ends[0]));
  const std::string packed = gzip("one\n", Z_SYNC_FLUSH);
  REQUIRE(::write(ends[1], packed.data(), packed.size()) == std::ssize(packed));
  CHECK(reader.next() == "one");
  ::close(ends[1]);
  ::close(ends[0]);
}

TEST_CASE("broken text is refused with its line") {
  const std::string packed = gzip("a\nb\n");
  std::string wrong_checksum = packed;
  wrong_checksum[packed.size() - 8] ^= 1;
  const auto [bytes, message] = GENERATE_COPY(table<std::string, std::string>({
      {"a\ncaf\xE9\n", "in:2: invalid UTF-8 at byte 4 (0xE9)"},
      {"a\n\xC0\x80\n", "in:2: invalid UTF-8"},
      {"a\n\xED\xA0\x80\n", "in:2: invalid UTF-8"},
      {"a\n\xF4\x90\x80\x80\n", "in:2: invalid UTF-8"},
      {"a\n\xE7\x8C", "in:2: invalid UTF-8"},
      {utf16(u"a\nb\n\xD800z\n"), "in:3: invalid UTF-16"},
      {utf16(u"a\n\xDC00\n"), "in:2: invalid UTF-16"},
      {utf16(u"a\n") + "b", "in:2: the UTF-16LE text ends"},
      {"\xFF\xFE\0\0#\0\0\0"s, "in:1: this is UTF-32"},
      {"PK\3\4", "in:1: this is a zip file"},
      {"\x28\xB5\x2F\xFD", "in:1: this is a zstd file"},
      {packed.substr(0, packed.size() - 1), "in:3: the gzip data is cut short"},
      {wrong_checksum, "in:3: the gzip data is damaged"},
      {packed + "more", "in:3: the gzip data is damaged"},
  }));
  CHECK_THROWS_WITH(read_lines(lines_of(bytes)), StartsWith(message));
}

TEST_CASE("a line beyond the limit is refused before it ends") {
  const std::string longest(LineReader::max_line_bytes, 'a');
  LineReader reader = lines_of(longest + "\n" + longest + "a", {.stays_open = true});
  CHECK(reader.next().value_or("").size() == longest.size());
  CHECK_THROWS_WITH(reader.next(), "in:2: the line is longer than the limit of 16 MiB");
}

TEST_CASE("a path that is not a readable file is named") {
  CHECK_THROWS_AS(LineReader("no/such.conllu"), autodiff::FileError);
  CHECK_THROWS_WITH(LineReader("no/such.conllu"), StartsWith("no/such.conllu: cannot open: "));
  CHECK_THROWS_WITH(LineReader("."), ".: is a directory, not a file");
}

}  // namespace
}  // namespace autodiff::text
