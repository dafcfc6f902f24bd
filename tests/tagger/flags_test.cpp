#include "tagger/cli/flags.hpp"

#include "io/scratch.hpp"
#include "support/catch.hpp"
#include "tagger/cli/config_file.hpp"
#include "text_fixtures.hpp"

namespace tagger::test {
namespace {

using Catch::Matchers::EndsWith;
using namespace std::string_literals;

Config config_of(const std::string& text) {
  const std::vector<std::string> names{"epochs", "batch-size", "out", "crf"};
  LineReader lines = lines_of(text);
  return read_config(lines, names);
}

struct Example {
  enum class Shade { light, dark };

  Example() {
    flags.path("--out", out, "").required();
    flags.choice("--shade", shade, {{"light", Shade::light}, {"dark", Shade::dark}}, "");
    flags.whole_number("--epochs", epochs, 1, 100, "");
    flags.real_number("--rate", rate, 0, 1, "");
    flags.flag("--crf", crf, "").negatable();
    flags.allow_config_file();
  }

  Flags flags;
  std::string out;
  Shade shade = Shade::dark;
  int epochs = 10;
  std::optional<float> rate;
  std::optional<bool> crf;
};

TEST_CASE("flags keep their defaults until they are given") {
  Example example;
  CHECK(example.flags.all()[1].default_text == "dark");
  CHECK(example.flags.all()[2].default_text == "10");
  example.flags.set({{"--out", "a"}});
  CHECK((example.epochs == 10 && !example.rate && !example.crf));
  example.flags.set(
      {{"--out", "a"}, {"--epochs", "010"}, {"--rate", "25e-2"}, {"--shade", "light"}});
  CHECK((example.epochs == 10 && example.rate == 0.25F && example.shade == Example::Shade::light));
}

TEST_CASE("a flag's bad value is a usage error that names it") {
  const auto [name, text, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"--epochs", "-1", "'-1' is not a whole number from 1 to 100"},
      {"--epochs", "101", "'101' is not a whole number from 1 to 100"},
      {"--epochs", "5x", "'5x' is not a whole number from 1 to 100"},
      {"--rate", "nan", "'nan' is not a number from 0 to 1"},
      {"--rate", "0,5", "'0,5' is not a number from 0 to 1"},
      {"--shade", "\x1B", "'\\x1B' is not one of light, dark"},
      {"--crf", "yes", "'yes' is neither true nor false"},
      {"--config", "", "the path is empty"},
  }));
  const Flags::Given given{{"--out", "a"}, {name, text}};
  CHECK_THROWS_AS(Example().flags.set(given), UsageError);
  CHECK_THROWS_WITH(Example().flags.set(given), name + ": " + cause);
}

TEST_CASE("flags are set in the order in which they were added") {
  Flags flags;
  std::string order;
  for (const char* name : {"--z", "--a"}) {
    flags.option(
        name, [&](const std::string& text) { order += text; }, "");
  }
  flags.set({{"--a", "2"}, {"--z", "1"}});
  CHECK(order == "12");
}

TEST_CASE("a config file gives the flags that the command line does not") {
  const autodiff::test::Scratch folder;
  Example example;
  example.flags.set(
      {{"--config", folder.holding("out = a\nepochs = 3\ncrf = false")}, {"--epochs", "4"}});
  CHECK((example.out == "a" && example.epochs == 4 && example.crf == false));

  const auto set_from = [&](const char* text) {
    Example().flags.set({{"--config", folder.holding(text)}});
  };
  CHECK_THROWS_WITH(set_from("epochs = 3"), "--out is required");
  CHECK_THROWS_WITH(set_from("out = a\n\nrate = 2"),
                    EndsWith("bytes:3: rate: '2' is not a number from 0 to 1"));
  CHECK_THROWS_AS(set_from("config = other"), UsageError);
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
