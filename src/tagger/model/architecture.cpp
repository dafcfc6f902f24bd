#include "tagger/model/architecture.hpp"

#include <algorithm>

#include "text/fields.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

/// Cuts the mark and the number after it off the end of `text`. 0 if there is no mark.
Index take_number(std::string_view& text, char mark) {
  const std::size_t start = text.find(mark);
  if (start == std::string_view::npos) return 0;
  const std::string_view digits = text.substr(start + 1);
  text = text.substr(0, start);
  if (const auto number = parse_as<Index>(digits); number > 0) return *number;
  fail<ValueError>("{} after '{}' is not a size", in_quotes(digits), mark);
}

void check_within(std::string_view name, Index value, Index least, Index most) {
  if (value >= least && value <= most) return;
  fail<ValueError>("{} must be from {} to {}, not {}", name, least, most, value);
}

void check_table(const Table& table) {
  check_within("the number of a table's features", std::ssize(table.features), 1, 32);
  check_within("a table's width", table.width, 0, Table::max_width);
  if (table.lookup == Table::Lookup::vocabulary) return;
  if (std::ranges::any_of(table.features, [](auto& feature) { return feature.columns() > 1; })) {
    throw ValueError("n-grams need a table with a vocabulary");
  }
  if (table.lookup != Table::Lookup::hashed) return;
  check_within("a table's rows", table.rows, 1, Index{1} << 24);
  if (table.features.size() > 1) throw ValueError("a hashed table takes only one feature");
}

}  // namespace

Index Table::columns() const {
  if (lookup != Lookup::vocabulary) return 1;
  Index count = 0;
  for (const Feature& feature : features) count += feature.columns();
  return count;
}

std::vector<Table> parse_tables(std::string_view text) {
  std::vector<Table> tables;
  for (std::string_view part : split_at(text, ',')) {
    Table table;
    table.rows = take_number(part, '@');
    table.width = take_number(part, ':');
    for (const auto name : split_at(part, '+')) table.features.push_back(Feature::named(name));
    if (table.rows > 0) {
      table.lookup = Table::Lookup::hashed;
      table.salt = static_cast<std::uint32_t>(tables.size());
    }
    check_table(table);
    tables.push_back(table);
  }
  return tables;
}

std::string to_string(const std::vector<Table>& tables) {
  std::string text;
  for (const Table& table : tables) {
    std::string names;
    for (const Feature& feature : table.features) {
      names += (names.empty() ? "" : "+") + feature.name();
    }
    if (!text.empty()) text += ',';
    text += table.lookup == Table::Lookup::pretrained ? "vectors" : names;
    if (table.width > 0) text += fmt::format(":{}", table.width);
    if (table.lookup == Table::Lookup::hashed) text += fmt::format("@{}", table.rows);
  }
  return text;
}

void Architecture::check() const {
  check_within("the number of tables", std::ssize(tables), is_pretrained() ? 0 : 1, 32);
  std::ranges::for_each(tables, check_table);
  check_within("the width", width, 1, Table::max_width);
  check_within("the mix's pieces", mix_pieces, 1, max_pieces);
  check_within("the pieces", pieces, 1, max_pieces);
  check_within("the convolutions", convolutions, 0, max_depth);
  check_within("the depth", depth, is_recurrent() ? 1 : 0, max_depth);
  check_within("the window", window, 0, max_window);
  check_within("the hidden size", hidden, 1, Table::max_width);
  check_within("the heads", heads, 1, Table::max_width);
  if (encoder == Encoder::transformer && width % heads != 0) {
    fail<ValueError>("{} heads do not divide the width, {}", heads, width);
  }
  for (const double rate : {dropout, recurrent_dropout}) {
    if (!(rate >= 0 && rate < 1)) throw ValueError("dropout must be at least 0 and below 1");
  }
}

std::map<std::string, std::string> Architecture::settings() const {
  std::map<std::string, std::string> shown{
      {"features", to_string(tables)},
      {"normalization", std::string(normalization_names[static_cast<int>(normalization)])},
      {"encoder", std::string(encoder_names[static_cast<int>(encoder)])}};
  const auto show = [&](const char* name, auto value, bool applies = true) {
    if (applies) shown[name] = fmt::format("{}", value);
  };
  show("dropout", dropout);
  show("crf", crf);
  show("plain-quotes", plain_quotes, plain_quotes);
  if (is_pretrained()) return shown;
  show("width", width);
  show("mix-pieces", mix_pieces);
  show("depth", depth);
  show("convolutions", convolutions);
  const bool has_cnn = encoder == Encoder::cnn || convolutions > 0;
  show("pieces", pieces, has_cnn);
  show("window", window, has_cnn);
  show("padded", padded, padded);
  show("hidden", hidden, encoder != Encoder::cnn);
  show("heads", heads, encoder == Encoder::transformer);
  show("residual", residual, is_recurrent());
  show("recurrent-dropout", recurrent_dropout, is_recurrent());
  return shown;
}

}  // namespace tagger
