#include <algorithm>
#include <fstream>

#include "fuzz/targets.hpp"
#include "pretrained/description.hpp"
#include "pretrained/folder.hpp"

namespace fuzz {

namespace pretrained = autodiff::pretrained;

// A tokenizer.json, a NUL, and a text for it.
void tokenizer_file(const std::string& input) try {
  const std::size_t nul = std::min(input.find('\0'), input.size());
  const auto tokenizer = pretrained::Tokenizer::from_json(input.substr(0, nul));
  const std::string text = input.substr(std::min(nul + 1, input.size()));
  for (const auto& [ids, types, words] : {tokenizer.encode_pair(text, "a b", {.max_pieces = 50}),
                                          tokenizer.encode_words({text, ""})}) {
    require(ids.size() == types.size() && ids.size() == words.size());
    require(std::ranges::all_of(
        ids, [&](autodiff::Index id) { return id >= 0 && id < tokenizer.size(); }));
  }
} catch (const autodiff::ValueError&) {  // the text is not UTF-8, or a pattern gave up
  return;
}

void encoder_config(const std::string& input) {
  const pretrained::Config config = pretrained::Config::parse(input);
  require(config.least_weights() > 0 && config.max_pieces() > 0);
}

// The tiny models' tokenizers, with so few pieces that they fit in an input.
void seed_with_tokenizers(const std::string& folder) {
  using pretrained::Json;
  for (const std::string name : {"bert", "bert-texts", "roberta", "xlm-roberta"}) {
    Json file = Json::parse(
        pretrained::read_tokenizer_files(pretrained::Folder("tests/pretrained/tiny/" + name))
            .tokenizer);
    Json& model = file["model"];
    model["vocab"] = Json::parse(model["vocab"].is_array()
                                     ? R"([["▁", -1], ["a", -2], ["ab", -2.5], ["<unk>", 0]])"
                                     : R"({"[UNK]": 1, "a": 5, "b": 6, "ab": 7, "##b": 8})");
    if (model.contains("merges")) model["merges"] = {"a b"};
    std::ofstream(fmt::format("{}/seed-{}", folder, name))
        << file << '\0' << "ab <mask> abb e\u0323\u0302[SEP]猫";
  }
}

}  // namespace fuzz
