// Tagging whole inputs: long ones, endless ones, and the UD validator's.

#include <malloc.h>

#include <map>

#include "autodiff/core/runtime.hpp"
#include "support/effort.hpp"
#include "support/errors.hpp"
#include "tagger/tag_stream.hpp"
#include "tagger/workspace.hpp"
#include "text/fixtures.hpp"

namespace tagger::test {
namespace {

using autodiff::test::repeats;

TaggerModel tiny_tagger() {
  return TaggerModel(
      ModelSpec{{{.tables = parse_tables("lower@50,shape@10"), .width = 8, .depth = 1},
                 {{"upos", {"A", "B"}}}}});
}

std::string tagged(const TaggerModel& tagger, LineReader lines, std::size_t batch_sentences = 256) {
  const Workspace space;
  const Stream file(std::fopen(space.path("out").c_str(), "w"));
  const auto reader = open_conllu(std::move(lines));
  SentenceWriter writer({}, file.get());
  tag_stream(tagger, *reader, writer, {batch_sentences});
  return bytes_of(space.path("out"));
}

/// Makes its text as it is read, and notes the memory in use meanwhile.
class Generator final : public ByteSource {
 public:
  Generator(int count, std::function<std::string(int)> make, std::vector<std::size_t>& memory)
      : count_(count), make_(std::move(make)), memory_(memory) {
    memory_.reserve(count);
  }

  std::size_t read(std::span<char> buffer) override {
    if (given_ == text_.size() && std::ssize(memory_) < count_) {
      text_ = make_(static_cast<int>(memory_.size()));
      given_ = 0;
      const auto heap = mallinfo2();
      memory_.push_back(heap.uordblks + heap.hblkhd + autodiff::memory_stats().reserved_bytes);
    }
    const std::size_t count = text_.copy(buffer.data(), buffer.size(), given_);
    given_ += count;
    return count;
  }

 private:
  int count_;
  std::function<std::string(int)> make_;
  std::vector<std::size_t>& memory_;
  std::string text_;
  std::size_t given_ = 0;
};

/// How far the peak of memory rises after the first quarter of the input.
double growth_in_megabytes(int count, const std::function<std::string(int)>& make,
                           InputFormat format = InputFormat::conllu) {
  std::vector<std::size_t> memory;
  const auto reader = open_sentences(
      LineReader(std::make_unique<Generator>(count, make, memory), "in"), {.format = format});
  const Stream nowhere(std::fopen("/dev/null", "w"));
  SentenceWriter writer({}, nowhere.get());
  tag_stream(tiny_tagger(), *reader, writer);
  REQUIRE(std::ssize(memory) == count);
  const std::size_t early = *std::max_element(memory.begin(), memory.begin() + count / 4);
  return static_cast<double>(*std::max_element(memory.begin(), memory.end()) - early) / 1e6;
}

}  // namespace

TEST_CASE("memory stays flat over two million distinct forms") {
  const auto hundred_sentences = [](int part) {
    std::string text;
    for (int word = 0; word < 1000; ++word) {
      text.append(std::to_string(1 + word % 10))
          .append("\tw")
          .append(std::to_string(1000 * part + word));
      text.append(word % 10 == 9 ? "\t_\t_\t_\t_\t_\t_\t_\t_\n\n" : "\t_\t_\t_\t_\t_\t_\t_\t_\n");
    }
    return text;
  };
  CHECK(growth_in_megabytes(repeats(2000, 40), hundred_sentences) < 1);
}

TEST_CASE("memory stays flat when long comments come at every place in a batch") {
  const auto long_one_after_a_few = [](int part) {
    std::string text;
    for (int i = 0; i < part; ++i) text += "#\n\n";
    return text + "#" + std::string(1 << 20, 'x') + "\n\n";
  };
  CHECK(growth_in_megabytes(100, long_one_after_a_few) < 10);
}

TEST_CASE("memory stays flat over raw text that never ends a sentence") {
  const auto long_words = [](int part) {
    std::string line;
    for (int word = 0; word < 1000; ++word) line += "somewhatlongword" + std::to_string(part) + " ";
    return line + "\n";
  };
  CHECK(growth_in_megabytes(repeats(200, 20), long_words, InputFormat::raw) < 1);
}

TEST_CASE("output begins before the input ends") {
  const Workspace space;
  const Stream file(std::fopen(space.path("out").c_str(), "w"));
  const std::string one = sentence({{"a", "A"}});
  const auto reader = open_conllu(lines_of(one + one + one, {.stays_open = true}));
  SentenceWriter writer({}, file.get());
  CHECK_THROWS_AS(tag_stream(tiny_tagger(), *reader, writer, {.batch_sentences = 2}), WouldWait);
  CHECK(bytes_of(space.path("out")) == one + one);
}

TEST_CASE("several batches at once write the same text, and the same before a broken line") {
  const Workspace space;
  const TaggerModel tagger = tiny_tagger();
  const bool is_broken = GENERATE(false, true);
  std::string text;
  for (int i = 0; i < 200; ++i) {
    text += sentence(
        std::vector<std::pair<std::string, std::string>>(1 + i * 7 % 40, {std::to_string(i), "B"}));
    if (is_broken && (i == 100 || i == 104)) text += "broken\n\n";
  }
  const auto run = [&](int batches_at_once) {
    const Stream file(std::fopen(space.path("out").c_str(), "w"));
    const auto reader = open_conllu(lines_of(text));
    SentenceWriter writer({}, file.get());
    std::string failure;
    try {
      tag_stream(tagger, *reader, writer, {3, batches_at_once});
    } catch (const autodiff::FileError& error) {
      failure = error.what();
    }
    return std::pair(bytes_of(space.path("out")), failure);
  };
  const auto alone = run(1);
  CHECK(alone.first.size() > text.size() / 3);
  CHECK(alone.second.empty() != is_broken);
  CHECK(run(4) == alone);
}

TEST_CASE("a sentence of 100,000 words is learnt from, scored and tagged") {
  const Workspace space;
  std::vector<std::pair<std::string, std::string>> words;
  for (int pair = 0; pair < repeats(50'000, 1000); ++pair) {
    words.insert(words.end(), {{"ducks", "NOUN"}, {"swim", "VERB"}});
  }
  const std::string text = sentence(words);
  TrainOptions options =
      space.small(space.write("long", text), 2, GENERATE(Encoder::cnn, Encoder::lstm));
  options.dev_paths = options.train_paths;
  CHECK(run(options).back().dev->correct == std::ssize(words));
  CHECK((tagged(TaggerModel::load(options.model_path), lines_of(text)) == text));
}

// The file stands for those that users hold, and is never written again.
TEST_CASE("a tagger of format 1 gives the same tags for ever, in batches of any size") {
  const std::string ducks = sentence({{"The", "DET"},
                                      {"dog", "NOUN"},
                                      {"is", "AUX"},
                                      {"in", "ADP"},
                                      {"a", "DET"},
                                      {"garden", "NOUN"},
                                      {".", "PUNCT"}});
  const TaggerModel tagger = TaggerModel::load("tests/tagger/format-1.safetensors");
  CHECK(tagged(tagger, lines_of(ducks)) == ducks);
  const std::string in_one_batch = tagged(tagger, LineReader(sample_dev));
  for (const std::size_t size : {1, 2, 64}) {
    CHECK((tagged(tagger, LineReader(sample_dev), size) == in_one_batch));
  }
}

TEST_CASE("the UD validator's files are read if they have one plain meaning, or else refused",
          "[.validator-files]") {
  const fs::path folder = "../shared/data/conllu-cases";
  skip_without(folder);
  const std::map<std::string, int> refused_at{{"columns-format", 4},
                                              {"duplicate-id", 5},
                                              {"empty-field", 4},
                                              {"id-starting-from-2", 9},
                                              {"id-with-extra-0", 4},
                                              {"invalid-line", 5},
                                              {"invalid-range", 5},
                                              {"invalid-word-id", 4},
                                              {"invalid-word-interval", 5},
                                              {"misindexed-empty-node", 5},
                                              {"misordered-multiword", 7},
                                              {"misplaced-empty-node", 7},
                                              {"misplaced-range", 7},
                                              {"misplaced-word-interval", 7},
                                              {"nan-id", 9},
                                              {"nonsequential-id", 5},
                                              {"out-of-bounds-range", 7},
                                              {"overlapping-multiword", 7},
                                              {"overlapping-range", 7},
                                              {"overlapping-word-interval", 7},
                                              {"reversed-word-interval", 5},
                                              {"tanl-broken", 16},
                                              {"trailing-tab", 4},
                                              {"word-id-sequence-2", 4},
                                              {"word-id-sequence", 5}};
  const TaggerModel tagger = tiny_tagger();
  std::size_t refusals = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const std::string path = entry.path();
    if (!path.ends_with(".conllu")) continue;
    CAPTURE(path);
    if (const auto found = refused_at.find(entry.path().stem()); found != refused_at.end()) {
      CHECK_FAILS(tagged(tagger, LineReader(path)), autodiff::FileError,
                  path + ":" + std::to_string(found->second) + ": ");
      ++refusals;
      continue;
    }
    // Every line that is not blank comes back, and every word's has the tag.
    std::istringstream original(bytes_of(path)), written(tagged(tagger, LineReader(path)));
    for (std::string line, copy; std::getline(original >> std::ws, line);) {
      std::erase(line, '\r');
      if (line[line.find_first_not_of("0123456789")] == '\t') {
        const std::size_t begin = line.find('\t', line.find('\t', line.find('\t') + 1) + 1) + 1;
        line.replace(begin, line.find('\t', begin) - begin, "A");
      }
      std::getline(written >> std::ws, copy);
      CHECK(copy == line);
    }
  }
  CHECK(refusals == refused_at.size());
}

}  // namespace tagger::test
