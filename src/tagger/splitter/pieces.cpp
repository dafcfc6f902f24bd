#include "tagger/splitter/pieces.hpp"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "text/addresses.hpp"
#include "text/fields.hpp"
#include "text/printable.hpp"
#include "text/spaces.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

constexpr int zero_width_joiner = 0x200D;

// Whether it is drawn as part of the character before, so that no text may be cut there.
bool is_attached(int code, int previous, bool follows_half_a_flag) {
  if (code < 0x80) return false;
  switch (u_getIntPropertyValue(code, UCHAR_GRAPHEME_CLUSTER_BREAK)) {
    case U_GCB_EXTEND:
    case U_GCB_SPACING_MARK:
    case U_GCB_ZWJ:
    case U_GCB_V:
    case U_GCB_T: return true;
    case U_GCB_REGIONAL_INDICATOR: return follows_half_a_flag;
    default:
      return (U_GET_GC_MASK(code) & (U_GC_M_MASK | U_GC_CF_MASK)) != 0 ||
             (previous == zero_width_joiner && u_isalnum(code) == 0);
  }
}

/// Of the piece with which `run` starts. It has no spaces.
std::size_t piece_size(std::string_view run, const Scripts& unspaced) {
  std::size_t end = 0;
  const int first = next_code_point(run, end);
  const int script = script_of_letter(first);
  const bool is_word = script >= 0 && !unspaced.contains(script);
  const bool is_number = u_isdigit(first) != 0;
  bool is_half_a_flag = first > 0xFFFF && u_hasBinaryProperty(first, UCHAR_REGIONAL_INDICATOR) != 0;
  int previous = first;
  for (std::size_t next = end; end < run.size(); end = next) {
    const int code = next_code_point(run, next);
    const bool goes_on =
        is_word ? script_of_letter(code) == script : is_number && u_isdigit(code) != 0;
    if (!goes_on && !is_attached(code, previous, is_half_a_flag)) break;
    is_half_a_flag = false;
    previous = code;
  }
  return end;
}

}  // namespace

std::string script_name(int script) {
  return uscript_getShortName(static_cast<UScriptCode>(script));
}

int script_named(const std::string& name) {
  const int script = u_getPropertyValueEnum(UCHAR_SCRIPT, name.c_str());
  if (script < 0) fail<ValueError>("the script {} is unknown", in_quotes(name));
  return script;
}

int script_of_letter(int code) {
  if (code < 0x80) return is_letter(static_cast<char>(code)) ? USCRIPT_LATIN : -1;
  const auto plain = static_cast<int>(to_plain(static_cast<char32_t>(code)));
  return u_isalpha(plain) != 0 ? u_getIntPropertyValue(plain, UCHAR_SCRIPT) : -1;
}

bool has_space_between(std::string_view text, Span piece, Span next) {
  return piece.end < next.begin && !is_wrap_in_unspaced_writing(text, piece.end, next.begin);
}

std::vector<Span> find_pieces(std::string_view text, const Scripts& unspaced) {
  std::vector<Span> pieces;
  for (std::string_view rest = text, run;;) {
    if (run.empty()) run = take_unspaced(rest, KeepNoBreakSpaces::never);
    if (run.empty()) return pieces;
    std::size_t size = piece_size(run, unspaced);
    if (size < run.size() && is_ascii(run.substr(0, 1)) && u_isalnum(run[0]) != 0) {
      size = std::max(size, address_size(run));
    }
    const auto begin = static_cast<std::size_t>(run.data() - text.data());
    pieces.push_back({begin, begin + size});
    run.remove_prefix(size);
  }
}

}  // namespace tagger
