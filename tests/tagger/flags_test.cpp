#include "cli/command_line.hpp"

#include "cli/config_file.hpp"
#include "io/scratch.hpp"
#include "support/catch.hpp"
#include "text/fixtures.hpp"

namespace tagger::test {
namespace {

using Catch::Matchers::EndsWith;
using namespace std::string_literals;

Config config_of(const std::string& text) {
  const std::vector<std::string> names{"epochs", "batch-size", "out", "crf"};
  LineReader lines = lines_of(text);
  return read_config(lines, names);
}

/// Parses `train` with these flags.
TrainCommand train_with(const std::vector<std::string>& flags) {
  std::vector<const char*> arguments{"autodiff-tagger", "train", "--train", "data"};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  const auto command = parse_command_line(static_cast<int>(arguments.size()), arguments.data());
  return std::get<TrainCommand>(command.value());
}

TEST_CASE("flags keep their defaults until they are given") {
  const TrainOptions plain = train_with({"--out", "a"}).options;
  CHECK((plain.preset == presets().front() && !plain.crf && plain.columns.empty()));
  const TrainOptions set = train_with({"--out", "a", "--epochs", "010", "--rate", "25e-2",
                                       "--column", "ner", "--no-crf"})
                               .options;
  const Recipe& recipe = set.preset.recipe;
  CHECK((recipe.epochs == 10 && recipe.min_steps == 0 && recipe.rate == 0.25));
  CHECK((set.columns == std::vector{Column::ner} && set.crf == false));
}

TEST_CASE("a flag's bad value is a usage error that names it") {
  const auto [name, text, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"--depth", "-1", "'-1' is not a whole number from 0 to 64"},
      {"--depth", "65", "'65' is not a whole number from 0 to 64"},
      {"--depth", "5x", "'5x' is not a whole number from 0 to 64"},
      {"--warmup", "nan", "'nan' is not a number from 0 to 1"},
      {"--warmup", "0,5", "'0,5' is not a number from 0 to 1"},
      {"--column", "\x1B", "'\\x1B' is not one of upos, xpos, feats, lemma, ner"},
      {"--config", "", "the path is empty"},
  }));
  const std::vector<std::string> flags{"--out", "a", name, text};
  CHECK_THROWS_AS(train_with(flags), UsageError);
  CHECK_THROWS_WITH(train_with(flags), name + ": " + cause);
}

TEST_CASE("a mistyped flag is named before the one that it leaves missing") {
  CHECK_THROWS_WITH(train_with({"--ouy=a"}), EndsWith("not expected: --ouy=a"));
}

TEST_CASE("a flag adjusts the preset wherever it stands") {
  const autodiff::test::Scratch folder;
  const TrainCommand command = train_with(
      {"--width", "7", "--out", "a", "--config", folder.holding("depth = 9\npreset = bigru")});
  const Architecture& network = command.options.preset.architecture;
  CHECK((network.encoder == Encoder::gru && network.width == 7 && network.depth == 9));
  CHECK(command.network_flags == std::vector<std::string>{"--width", "--depth"});
}

TEST_CASE("a config file gives the flags that the command line does not") {
  const autodiff::test::Scratch folder;
  const auto train_from = [&](const char* text) {
    return train_with({"--config", folder.holding(text), "--epochs", "4"}).options;
  };
  const TrainOptions set = train_from("out = a\nepochs = 3\ncrf = false");
  CHECK((set.model_path == "a" && set.preset.recipe.epochs == 4 && set.crf == false));

  CHECK_THROWS_WITH(train_from("epochs = 3"), "--out is required");
  CHECK_THROWS_WITH(train_from("out = a\n\nwarmup = 2"),
                    EndsWith("bytes:3: warmup: '2' is not a number from 0 to 1"));
  CHECK_THROWS_WITH(train_from("out = a\ncrf = yes"),
                    EndsWith("bytes:2: crf: 'yes' is neither true nor false"));
  CHECK_THROWS_AS(train_from("config = other"), UsageError);
}

TEST_CASE("a config file's values may be bare or in quotes") {
  const auto [written, value] = GENERATE(table<std::string, std::string>({
      {"my model", "my model"},
      {"a#1=b\t# why", "a#1=b"},
      {R"(" a # \"b\" \\ "# why)", R"( a # "b" \ )"},
      {R"('C:\new "é"')", R"(C:\new "é")"},
      {"\u00A0 a\u00A0# pasted", "a"},
      {"''", ""},
  }));
  CHECK(config_of("\xEF\xBB\xBF# notes\r\n\r\n\tout = " + written + " \r\nbatch_size=2") ==
        Config{{"out", {value, 3}}, {"batch-size", {"2", 4}}});
}

TEST_CASE("a fault in a config file is given with its line") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"epoks = 1", "unknown name 'epoks'; did you mean 'epochs'?"},
      {"--out = a", "unknown name '--out'; did you mean 'out'?"},
      {"no-crf = true", "unknown name 'no-crf'; did you mean 'crf'?"},
      {"colour = red", "unknown name 'colour'; --help lists the flags"},
      {"batch_size = 2", "'batch-size' was already set on line 1"},
      {"epochs: 1", "expected name = value, not 'epochs: 1'"},
      {"= 1", "expected name = value, not '= 1'"},
      {"[train]", "a config file has no sections; remove this line"},
      {"out = # none", "the value is missing"},
      {"out = 'a", "the closing ' is missing"},
      {"out = 'a' b", "'b' follows the closing '"},
      {"out = “a”", "quotes must be straight: \" or '"},
      {R"(out = "C:\new")", R"(in double quotes a backslash is written \\; or use single quotes)"},
      {"out = a\0b"s, "the value holds a NUL character"},
      {std::string(max_config_bytes, '#'), "the file is longer than the limit of 1 MiB"},
  }));
  CHECK_THROWS_WITH(config_of("batch-size = 1\n" + line), "in:2: " + cause);
}

}  // namespace
}  // namespace tagger::test
