// Untokenized text, apart from how a tokenizer finds its words.

#include "text/running_text.hpp"

#include <nlohmann/json.hpp>
#include <random>
#include <regex>
#include <sstream>

#include "support/effort.hpp"
#include "support/errors.hpp"
#include "text/fields.hpp"
#include "text/fixtures.hpp"
#include "text/spaces.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

/// Cuts at spaces and before a final '.' or '!', but for "Dr." and "ice cream". "au" is two words.
class ToyTokenizer final : public Tokenizer {
 public:
  void split(std::span<Passage> passages) const override {
    for (auto& [text, tokens] : passages) {
      longest = std::max(longest, text.size());
      bytes += text.size();
      for (std::string_view rest = text;;) {
        const std::string_view run = take_unspaced(rest, KeepNoBreakSpaces::never);
        if (run.empty()) break;
        const auto begin = static_cast<std::size_t>(run.data() - text.data());
        const bool has_stop =
            run.size() > 1 && run != "Dr." && (run.ends_with('.') || run.ends_with('!'));
        const Span span{begin, begin + run.size() - (has_stop ? 1 : 0)};
        if (span.in(text) == "cream" && !tokens.empty() && tokens.back().span.in(text) == "ice") {
          tokens.back().span.end = span.end;
        } else {
          tokens.push_back({span});
        }
        if (span.in(text) == "au") tokens.back().words = {{"à", span}, {"le", span}};
        if (has_stop) tokens.push_back({{span.end, span.end + 1}, true});
      }
    }
  }

  mutable std::size_t longest = 0, bytes = 0;
};

const std::array<Guess, 1> guess{{{"B-X"}}};

std::string written(const std::string& text, OutputFormat output, Delivery delivery = {},
                    std::size_t batch = SIZE_MAX) {
  const ToyTokenizer tokenizer;
  const InputOptions options{
      .format = InputFormat::raw, .tokenizer = &tokenizer, .sentences_ahead = batch};
  return retagged(read_all(open_sentences(lines_of(text, delivery), options)), {output}, guess,
                  {Column::ner});
}

std::string split(const std::string& text, InputFormat format = InputFormat::raw) {
  const ToyTokenizer tokenizer;
  return summary(text, {.format = format, .tokenizer = &tokenizer});
}

/// The text that CoNLL-U stands for, as another program would find it.
std::string rebuilt(const std::string& conllu) {
  const auto attribute = [](std::string_view misc, const std::string& key, std::string_view usual) {
    for (const std::string_view each : split_at(misc, '|')) {
      if (!each.starts_with(key + "=")) continue;
      static const std::regex space(R"(\\s)");
      const std::string value(each.substr(key.size() + 1));
      return nlohmann::json::parse('"' + std::regex_replace(value, space, " ") + '"')
          .get<std::string>();
    }
    return std::string(usual);
  };
  std::string text;
  std::istringstream lines(conllu);
  int words_to_skip = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line[0] == '#' || words_to_skip-- > 0) continue;
    const Fields fields = split_at(line, '\t');
    words_to_skip = fields[0].find('-') != npos ? 2 : 0;
    const std::string_view misc = fields.at(9);
    text += attribute(misc, "SpacesBefore", "") + attribute(misc, "SpacesInToken", fields[1]);
    text += attribute(misc, "SpacesAfter", misc.starts_with("SpaceAfter=No") ? "" : " ");
  }
  return text;
}

std::string random_text(std::mt19937& random, std::size_t words) {
  const std::vector<std::string> forms{"a",    "Dr.", "au",      "ice", "cream",
                                       "end.", "猫!", "e\u0301", "|",   "😀."};
  const std::vector<std::string> gaps{" ",  " ",     " ",      " ",        "\n",     "  ",
                                      "\t", " \n\n", "\u00A0", "\n \n\n ", "\u200B", "\n\uFEFF"};
  std::string text = random() % 2 == 0 ? "" : "\n ";
  for (std::size_t i = 0; i < words; ++i)
    text += forms[random() % forms.size()] + gaps[random() % gaps.size()];
  return text + '\n';
}

}  // namespace

TEST_CASE("a sentence ends at a blank line, and at a line's full stop unless that is a word's") {
  CHECK(split("a\nb. c\n\nd\n") == "a b+.; c; d");
  CHECK(split("See Dr.\nNo now.\nThen go") == "See Dr. No now+.; Then go");
  CHECK(split("See Dr.\n\nNo") == "See Dr.; No");
  CHECK(split("ice\n  cream au lait") == "ice cream à+le lait");
  CHECK(split(" \n\n").empty());
  CHECK(split("Wait …\nTitle") == "Wait …; Title");
  CHECK(summary("http://a.org/1\u00A0500", {.format = InputFormat::raw}) == "http://a.org/1 500");
}

TEST_CASE("the rules for names cut off clitics, and go on over initials and titles") {
  std::string found;
  split_text(
      "Dr. J. K. Rowling saw St. Mary’s and O'Brien's U.S. Army. We don't, Jo-Ann-Li's Rome-born "
      "Bob. "
      "L'Europe d'Anne, aujourd'hui. See Prof.\nLee at http://a.b/Jo's",
      name_rules(), InputFormat::raw, [&](Sentence&& sentence) {
        for (std::size_t i = 0; i < sentence.size(); ++i)
          found.append(sentence.form(i)) += i + 1 < sentence.size() ? ' ' : '|';
      });
  CHECK(found ==
        "Dr. J. K. Rowling saw St. Mary ’s and O'Brien 's U.S. Army .|We don't , Jo-Ann-Li 's Rome "
        "- born Bob .|"
        "L' Europe d' Anne , aujourd'hui .|See Prof. Lee at http://a.b/Jo's|");
}

TEST_CASE("each line is one sentence if that is asked for") {
  CHECK(split("A heading\nOne. Two.\n\nSee Dr.\nice\ncream", InputFormat::lines) ==
        "A heading; One+. Two+.; See Dr.; ice; cream");
}

TEST_CASE("running text is written as CoNLL-U with its ids, paragraphs and tokens, in NFC") {
  CHECK(written("au.\n\n cafe\u0301\n", OutputFormat::conllu) ==
        "# newpar\n# sent_id = 1\n# text = au.\n"
        "1-2\tau\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
        "1\tà\t_\t_\t_\t_\t_\t_\t_\tNER=B-X\n"
        "2\tle\t_\t_\t_\t_\t_\t_\t_\tNER=B-X\n"
        "3\t.\t_\t_\t_\t_\t_\t_\t_\tSpacesAfter=\\n|NER=B-X\n\n"
        "# newpar\n# sent_id = 2\n# text = café\n"
        "1\tcafé\t_\t_\t_\t_\t_\t_\t_\tSpacesAfter=\\n|SpacesBefore=\\n\\s|NER=B-X\n\n");
}

TEST_CASE("JSON Lines gives the offsets of words, tokens and entities in code points") {
  const std::string lines = written("😀.\né au", OutputFormat::jsonl);
  const auto second = nlohmann::json::parse(lines.substr(lines.find('\n')));
  CHECK(second == nlohmann::json::parse(R"({
      "line": 2, "id": "2", "text": "é au", "start": 3, "end": 7, "words": ["é", "à", "le"],
      "spaces": [true, false, true], "offsets": [[3, 4], [5, 7], [5, 7]], "tags": ["B-X", "B-X", "B-X"],
      "multiword_tokens": [{"words": [1, 3], "text": "au", "start": 5, "end": 7}],
      "entities": [{"type": "X", "words": [0, 1], "text": "é", "start": 3, "end": 4},
                   {"type": "X", "words": [1, 2], "text": "au", "start": 5, "end": 7},
                   {"type": "X", "words": [2, 3], "text": "au", "start": 5, "end": 7}]})"));
}

TEST_CASE(
    "any text can be rebuilt from its CoNLL-U, and found at its offsets, however it arrives") {
  std::mt19937 random(1);
  for (int round = 0; round < autodiff::test::repeats(300, 30); ++round) {
    const std::string text = random_text(random, round % 30 == 0 ? 9000 : 1 + random() % 30);
    CAPTURE(text.substr(0, 200));
    const std::string conllu = written(text, OutputFormat::conllu);
    REQUIRE(rebuilt(conllu) == to_nfc(text));
    REQUIRE(written(text, OutputFormat::conllu, {.piece = 2 + random() % 9}) == conllu);
    const std::string ending = text + "end.\n";
    REQUIRE(written(ending, OutputFormat::conllu, {.piece = 5}, 1) ==
            written(ending, OutputFormat::conllu));

    const std::u32string codes = to_utf32(text);
    std::istringstream lines(written(text, OutputFormat::jsonl));
    for (std::string line; std::getline(lines, line);) {
      const auto sentence = nlohmann::json::parse(line);
      const auto at = [&](std::size_t begin, std::size_t end) {
        return to_utf8(codes.substr(begin, end - begin));
      };
      REQUIRE(at(sentence["start"], sentence["end"]) == sentence["text"].get<std::string>());
      const std::string found = at(sentence["offsets"].back()[0], sentence["offsets"].back()[1]);
      REQUIRE((found == "au" || without_spaces(found) ==
                                    without_spaces(sentence["words"].back().get<std::string>())));
    }
  }
}

TEST_CASE("a long line goes to the tokenizer in windows, and gives the sentences of short ones") {
  std::string line, lines;
  for (int i = 0; i < 8000; ++i) {
    const std::string sentence = "é" + std::to_string(i) + " Dr. ice cream.";
    line += sentence + ' ';
    lines += sentence + '\n';
  }
  const ToyTokenizer tokenizer;
  CHECK((summary(line, {.format = InputFormat::raw, .tokenizer = &tokenizer}) == split(lines)));
  CHECK(tokenizer.longest <= RunningText::window);
  const std::string word(5 * RunningText::window, 'a');
  CHECK((split(word + ". b") == word + "+.; b"));
}

TEST_CASE("lines that end in an abbreviation are split only a few times each") {
  std::string text;
  for (int i = 0; i < 1500; ++i) text += "a Dr.\n";
  const ToyTokenizer tokenizer;
  const auto sentences =
      read_all(open_sentences(lines_of(text, {.piece = GENERATE(6U, 9000U)}),
                              {.format = InputFormat::raw, .tokenizer = &tokenizer}));
  REQUIRE(sentences.size() == 3);
  CHECK(sentences[2].size() == RunningText::longest_sentence);
  CHECK(tokenizer.bytes < 4 * text.size());
}

TEST_CASE("the sentences before a damaged line are read, though it has arrived with them") {
  const auto reader =
      open_sentences(lines_of("One.\nTwo.\ncaf\xE9\n"), {.format = InputFormat::raw});
  Sentence sentence;
  CHECK((reader->read(sentence) && reader->read(sentence)));
  CHECK_FAILS(reader->read(sentence), FileError, "in:3: invalid UTF-8");
}

TEST_CASE("a string keeps its bytes' places, whatever its line endings") {
  const std::string text = "a.\r\n\r\nb\rc.\r\rd";
  std::vector<std::pair<std::size_t, bool>> starts;
  split_text(text, ToyTokenizer(), InputFormat::raw, [&](const Sentence& sentence) {
    starts.emplace_back(sentence.origin().bytes + sentence.source(0).offset,
                        sentence.starts_paragraph());
  });
  CHECK(starts == decltype(starts){{0, true}, {6, true}, {12, true}});
  CHECK_FAILS(split_text("a\xE9", ToyTokenizer(), InputFormat::raw, {}), ValueError,
              "not valid UTF-8 at byte 1");
}

}  // namespace autodiff::text
