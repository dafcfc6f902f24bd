// The targets that read lines of text.

#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "autodiff/core/error.hpp"
#include "cli/config_file.hpp"
#include "fuzz/targets.hpp"
#include "text/fixtures.hpp"
#include "text/input_formats.hpp"
#include "text/unicode.hpp"
#include "text/word_vectors.hpp"

namespace fuzz {
namespace {

using namespace autodiff::text;

// Before text of our own, so that its first bytes cannot pass for those of gzip or UTF-16.
const std::string byte_order_mark = "\xEF\xBB\xBF";

const std::vector<Guess> ranked{{"X|1", 0.5F}, {"Y", 0.25F}};

struct Reading {
  std::vector<Sentence> sentences;  // before any error
  bool is_sound = true;
};

Reading read(const std::string& bytes, const InputOptions& options, Delivery delivery = {}) {
  Reading reading;
  try {
    const auto reader = open_sentences(lines_of(bytes, delivery), options);
    for (Sentence sentence; reader->read(sentence);) reading.sentences.push_back(sentence);
  } catch (const autodiff::FileError&) {
    reading.is_sound = false;
  }
  return reading;
}

/// Each word with the space after it, and an empty one for the end of a sentence.
std::vector<std::string> words_of(const Reading& reading) {
  std::vector<std::string> words;
  for (const Sentence& sentence : reading.sentences) {
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      require(fits_in_field(sentence.form(word)));
      words.emplace_back(to_nfc(sentence.form(word)))
          .append(sentence.space_after(word) ? "\t" : "");
    }
    if (!sentence.empty()) words.emplace_back();
  }
  return words;
}

void require_json(const Reading& reading, const OutputOptions& output) {
  std::istringstream lines(retagged(reading.sentences, output, ranked));
  for (std::string line; std::getline(lines, line);) require(nlohmann::json::accept(line));
}

bool retags(const std::string& input, const InputOptions& options) {
  const Reading whole = read(input, options);
  // A first newline that comes alone is answered at once, and so never taken for UTF-16.
  const std::size_t least_piece = input.starts_with('\n') ? 2 : 1;
  const Reading slow = read(input, options, {.piece = least_piece + input.size() % 61});
  require(words_of(slow) == words_of(whole) && slow.is_sound == whole.is_sound);

  OutputOptions output{.probabilities = input.size() % 2 == 0};
  const std::vector column{all_columns[input.size() % all_columns.size()]};
  const std::string conllu = retagged(whole.sentences, output, ranked, column);
  const Reading copy = read(byte_order_mark + conllu, {.format = InputFormat::conllu});
  require(copy.is_sound && words_of(copy) == words_of(whole));
  require(retagged(copy.sentences, output, ranked, column) == conllu);

  output.format = OutputFormat::columns;
  if (!options.columns.empty() || options.format != InputFormat::columns) {
    static_cast<void>(retagged(whole.sentences, output, ranked,
                               options.columns.empty() ? column : options.columns));
  }
  output.format = OutputFormat::jsonl;
  require_json(whole, output);
  return whole.is_sound;
}

}  // namespace

bool retags_as_conllu(const std::string& input) {
  return retags(input, {.format = InputFormat::conllu});
}

void columns(const std::string& input) {
  retags(input, {.format = InputFormat::columns});
  const auto column = [](std::size_t number) { return number == 0 ? "" : std::to_string(number); };
  retags(input, {.format = InputFormat::columns,
                 .word_column = column(input.size() % 3),
                 .tag_column = column(3 * (input.size() % 2)),
                 .labels = {"O", "B-X"},
                 .needs_tags = input.size() % 5 == 0});
  retags(
      input,
      {.format = InputFormat::columns, .columns = {Column::ner}, .model = {{Column::ner, {"O"}}}});
  retags(input,
         {.format = InputFormat::columns, .columns = {all_columns.begin(), all_columns.end()}});
  LineReader lines(std::make_unique<StringSource>(input, Delivery{}), "in.txt");
  static_cast<void>(guess_format(lines, {}));
  require(lines.line_number() == 0);
}

void json_lines(const std::string& input) {
  for (const bool needs_tags : {false, true}) {
    const Reading reading =
        read(input, {.format = InputFormat::jsonl,
                     .labels = {"O", "B-X"},
                     .columns = needs_tags ? std::vector<Column>() : std::vector{Column::upos},
                     .needs_tags = needs_tags});
    require_json(reading, {.format = OutputFormat::jsonl});
    if (!needs_tags)
      require_json(reading, {.format = OutputFormat::own_jsonl, .probabilities = true});
  }
}

void tokenized_text(const std::string& input) { retags(input, {.format = InputFormat::text}); }

void raw_text(const std::string& input) {
  retags(input, {.format = InputFormat::raw,
                 .tokenizer = input.size() % 2 == 0 ? &name_rules() : nullptr});
}

void word_vectors(const std::string& input) {
  WordVectorReader reader(lines_of(input));
  require(reader.width() > 0 && reader.width() <= WordVectorReader::max_width);
  std::vector<float> values(reader.width(), NAN);
  for (std::string_view word; reader.read(word, values); std::ranges::fill(values, NAN)) {
    require(!word.empty() && std::ranges::all_of(values, [](float x) { return std::isfinite(x); }));
  }
}

void config_file(const std::string& input) {
  const auto config_in = [](const std::string& text) {
    LineReader lines = lines_of(text);
    return tagger::read_config(lines, std::vector<std::string>{"epochs", "learning-rate", "out"});
  };
  for (const auto& [name, value] : config_in(input)) {
    std::ostringstream line;
    line << name << " = " << std::quoted(value.text);
    try {
      require(config_in(line.str()).at(name).text == value.text);
    } catch (const autodiff::FileError&) {
      require(false);
    }
  }
}

}  // namespace fuzz
