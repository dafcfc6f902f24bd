#include <utility>

#include "text/fields.hpp"
#include "text/input_formats.hpp"
#include "text/printable.hpp"
#include "text/sentence_builder.hpp"
#include "text/table_layout.hpp"

namespace autodiff::text {
namespace {

TableLayout find_layout(LineReader& lines, const InputOptions& options) {
  const std::vector<std::string> start = first_lines(lines, options);
  if (!start.empty() && start[0].starts_with("```")) {
    lines.fail_at(1, "the table is inside a Markdown code fence; remove the lines with ```");
  }
  const TableSample sample = TableSample::take(start, options, is_called_csv(lines.name()));
  try {
    TableLayout layout(sample, options);
    if (!sample.columns.empty()) options.on_choice(lines.name() + ": " + layout.summary(options));
    return layout;
  } catch (const ValueError& error) {
    lines.fail_at(sample.first_line, "{}", error.what());
  }
}

// Like "3-4" or "3.1", as in CoNLL-U.
bool is_multiword_id(std::string_view id) {
  const std::size_t mark = id.find_first_of("-.");
  return mark != npos && parse_number(id.substr(0, mark)) && parse_number(id.substr(mark + 1)) > 0U;
}

/// Reads a word from each row. A blank row ends a sentence, unless a column tells them apart.
class TableReader final : public SentenceReader {
 public:
  /// Looks at the first lines, for what `options` leave open.
  TableReader(LineReader lines, InputOptions options)
      : SentenceReader(std::move(lines), InputFormat::columns),
        options_(std::move(options)),
        layout_(find_layout(lines_, options_)),
        separator_(layout_.dialect.columns == 1 && layout_.dialect.separator == ' '
                       ? '\t'
                       : layout_.dialect.separator) {}

  bool read(Sentence& sentence) override {
    SentenceBuilder builder(sentence, format(), &lines_);
    builder.frame().separator = separator_;
    while (std::exchange(is_held_, false) || next_row()) {
      is_held_ = builder.words() > 0 && begins_sentence();
      if (is_held_) break;
      switch (kind_) {
        case Kind::title: builder.add_margin(row_.text); break;
        case Kind::header: {
          const std::string_view header = with_room_for_tags(Kind::header);
          builder.add_margin(header);
          builder.frame().header = builder.place(header);
          break;
        }
        case Kind::blank:
          builder.add_margin(row_.text);
          if (builder.words() > 0 && layout_.blank_ends_sentence) return true;
          break;
        case Kind::comment:
          builder.add_line(row_.text, line_number_);
          if (row_.text.find('\n') == npos) builder.add_comment(row_.text);
          break;
        case Kind::document:
          builder.add_margin(row_.text);
          builder.add_comment("# newdoc");
          break;
        case Kind::multiword: builder.add_line(with_room_for_tags(kind_), line_number_); break;
        case Kind::word: add_word(builder); break;
      }
    }
    // As in CoNLL files, so that outputs can be joined.
    if (builder.words() > 0 && layout_.blank_ends_sentence && !is_csv(separator_))
      builder.add_margin("");
    return builder.has_lines();
  }

  [[nodiscard]] std::optional<Column> column() const override {
    return layout_.choice.kinds.front();
  }

 private:
  enum class Kind { title, header, blank, comment, document, multiword, word };

  struct Slot {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  bool next_row() {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) return false;
    line_number_ = lines_.line_number();
    row_.read(*line, layout_.dialect, [this] { return lines_.next(); });
    kind_ = kind_of_row();
    if (kind_ == Kind::header) header_ = row_.text;
    if (kind_ == Kind::word) check_row();
    return true;
  }

  [[nodiscard]] Kind kind_of_row() const {
    const std::string_view text = row_.text;
    const Cells& cells = row_.cells;
    if (layout_.has_header && line_number_ == layout_.title_end) return Kind::header;
    if (line_number_ <= layout_.title_end) return Kind::title;
    if (row_.is_blank()) return Kind::blank;
    if (text == header_) return Kind::header;  // of a file that was joined to this
    if (is_document_start(text) || is_document_start(cells.value(layout_.choice.word)))
      return Kind::document;
    if (text.starts_with('#') && is_remark()) return Kind::comment;
    if (layout_.ids && is_multiword_id(cells.value(*layout_.ids))) return Kind::multiword;
    // A data frame numbers its empty rows too.
    const bool has_only_id = layout_.ids == 0U && cells.filled() == 1 && cells.size() > 1;
    return has_only_id ? Kind::blank : Kind::word;
  }

  // Of a row that starts with '#', which may be a word.
  [[nodiscard]] bool is_remark() const {
    if (is_comment(row_.text, layout_.dialect.separator)) return true;
    const bool fits = row_.fits(layout_.dialect.columns);
    if (layout_.choice.word > 0 && (!fits || (layout_.ids == 0U && !layout_.has_header)))
      return true;
    if (!row_.text.starts_with("# ") || row_.text.find('\t') != npos) return false;
    const std::vector<std::size_t>& probabilities = layout_.choice.probabilities;
    return !fits || (!probabilities.empty() && !is_probability(row_.cells.value(probabilities[0])));
  }

  void check_row() const {
    const Cells& cells = row_.cells;
    if (row_.has_broken_quote) {
      lines_.fail_at(line_number_, "a quoted cell is not closed in {}; write a quote in it as \"\"",
                     in_quotes(row_.text));
    }
    const std::size_t columns = layout_.dialect.columns;
    const auto hides_tag = [&] {
      const std::string_view last = cells[cells.size() - 1].value;
      return last.find(' ') != npos && is_entity_tag(last.substr(last.rfind(' ') + 1));
    };
    if (!row_.fits(columns) &&
        (cells.filled() > columns || cells.size() < layout_.least_columns || hides_tag())) {
      lines_.fail_at(line_number_, "expected {} {}, as in the other rows, but found {} in {}",
                     columns,
                     columns == 1         ? "column"
                     : separator_ == '\t' ? "tab-separated columns"
                                          : "columns",
                     cells.size(), in_quotes(row_.text));
    }
    // That a column holds IDs, and not the words, was a guess which a wrong one must not outlive.
    if (layout_.ids && !layout_.has_header && options_.word_column.empty() &&
        !parse_whole(cells.value(*layout_.ids))) {
      lines_.fail_at(line_number_,
                     "expected an ID, as in the other rows, but found {}; name the words' column "
                     "with --word-column",
                     in_quotes(cells.value(*layout_.ids)));
    }
  }

  [[nodiscard]] bool begins_sentence() const {
    if (kind_ != Kind::word && kind_ != Kind::multiword)
      return kind_ == Kind::document || kind_ == Kind::header;
    if (layout_.sentences) {
      const std::string_view cell = row_.cells.value(*layout_.sentences);
      if (!cell.empty() && cell != last_sentence_cell_) return true;
    }
    const std::optional<std::size_t> id =
        layout_.ids ? parse_whole(row_.cells.value(*layout_.ids)) : std::nullopt;
    return id && *id <= 1 && *id <= last_id_;
  }

  void add_word(SentenceBuilder& sentence) {
    const ColumnChoice& choice = layout_.choice;
    const Cells& cells = row_.cells;
    // Where quotes may be words, so may spaces, and two quotes.
    const Cell& word = cells[choice.word];
    WordParts parts{.form = word.value.empty() && !is_csv(separator_) ? word.text : word.value};
    if (parts.form.empty()) lines_.fail_at(line_number_, "the word is empty");
    if (!fits_in_field(parts.form)) {
      lines_.fail_at(line_number_, "the word {} holds a tab or a line break",
                     in_quotes(parts.form));
    }
    try {
      for (const Column kind : all_columns) {
        const std::optional<std::size_t> column = choice.tags[index_of(kind)];
        if (column) parts.tags[index_of(kind)] = choice.tag(kind, cells.value(*column), options_);
      }
    } catch (const ValueError& error) {
      lines_.fail_at(line_number_, "{}", error.what());
    }

    const std::string_view row = with_room_for_tags(Kind::word);
    sentence.add_line(row, line_number_);
    PerColumn<std::string_view> slots;
    std::ranges::transform(slots_, slots.begin(),
                           [&](Slot slot) { return row.substr(slot.offset, slot.size); });
    sentence.add_slots(slots);
    if (layout_.sentences) {
      const std::string_view cell = cells.value(*layout_.sentences);
      if (sentence.words() == 0 && fits_in_field(cell))
        sentence.add_comment(fmt::format("# sent_id = {}", cell));
      last_sentence_cell_ = cell;
    }
    if (layout_.ids) last_id_ = parse_whole(cells.value(*layout_.ids)).value_or(last_id_);
    sentence.add_word(parts);
  }

  // The row with all the table's columns and no more, but without old probabilities, and with a new
  // cell for each kind of tags that has none. `slots_` then says where the tags go.
  std::string_view with_room_for_tags(Kind kind_of_row) {
    const ColumnChoice& choice = layout_.choice;
    const Cells& cells = row_.cells;
    const std::size_t columns = layout_.dialect.columns;
    const std::size_t present = std::min(cells.size(), columns);
    if (options_.needs_tags) return spanning(row_.text, cells[present - 1].text);

    const auto is_new = [&](Column kind) { return !choice.tags[index_of(kind)]; };
    const bool shows_empty_cells =
        separator_ == ' ' && (choice.kinds.size() > 1 || is_new(choice.kinds.front()));
    rewritten_.clear();
    const auto add_cell = [&](std::string_view text) {
      rewritten_.append(1, separator_).append(text);
      return Slot{rewritten_.size() - text.size(), text.size()};
    };
    for (std::size_t column = 0; column < columns; ++column) {
      if (std::ranges::binary_search(choice.probabilities, column)) continue;
      const Slot slot =
          column < present ? copy_cell(column) : add_cell(shows_empty_cells ? no_tag : "");
      const auto* kind = std::ranges::find(choice.tags, column);
      if (kind != choice.tags.end()) slots_[kind - choice.tags.begin()] = slot;
    }
    for (const Column kind : choice.kinds) {
      if (!is_new(kind)) continue;
      slots_[index_of(kind)] =
          kind_of_row == Kind::header ? add_cell(choice.new_name(kind)) : add_cell(no_tag);
    }
    return rewritten_;
  }

  // With the separator before it, as it is written.
  Slot copy_cell(std::size_t column) {
    const auto end_of = [&](std::size_t c) {
      return spanning(row_.text, row_.cells[c].text).size();
    };
    const std::size_t begin = column == 0 ? 0 : end_of(column - 1);
    const std::string_view text = row_.text.substr(begin, end_of(column) - begin);
    const std::string_view value = trimmed(row_.cells[column].text);
    const Slot slot{rewritten_.size() + (value.data() - text.data()), value.size()};
    rewritten_.append(text);
    return slot;
  }

  InputOptions options_;
  TableLayout layout_;
  char separator_;  // for cells that are added

  Row row_;
  Kind kind_ = Kind::title;
  std::int64_t line_number_ = 0;  // where the row starts
  bool is_held_ = false;          // for the next sentence

  std::string header_;
  std::string last_sentence_cell_;
  std::size_t last_id_ = 0;
  std::string rewritten_;
  PerColumn<Slot> slots_;  // in it
};

}  // namespace

std::unique_ptr<SentenceReader> open_table(LineReader lines, const InputOptions& options) {
  return std::make_unique<TableReader>(std::move(lines), options);
}

}  // namespace autodiff::text
