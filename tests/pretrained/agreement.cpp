// Our encodings and outputs against those that reference.py wrote down. The cases are those in
// tiny/, or in $AUTODIFF_CASES, where each model is then saved for `transformers` to load.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "autodiff/autodiff.hpp"
#include "autodiff/pretrained.hpp"
#include "support/catch.hpp"

namespace autodiff::pretrained {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

Encoding encoding_in(const json& expected) {
  const auto list = [&](const char* key) { return expected.at(key).get<std::vector<Index>>(); };
  return {list("ids"), list("types"), list("words")};
}

Encoding encode(const Tokenizer& tokenizer, const json& given) {
  const EncodeOptions options{.max_pieces = given.at("most").get<Index>()};
  if (given.contains("text")) return tokenizer.encode(given["text"].get<std::string>(), options);
  if (given.contains("split"))
    return tokenizer.encode_words(given["split"].get<std::vector<std::string>>(), options);
  const auto pair = given.at("pair").get<std::vector<std::string>>();
  return tokenizer.encode_pair(pair[0], pair[1], options);
}

void check_encoding(const Tokenizer& tokenizer, const json& given) {
  const Encoding ours = encode(tokenizer, given), theirs = encoding_in(given);
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(theirs.ids, ours.ids).in1 -
                                           theirs.ids.begin());
  if (given.contains("split") && given["split"].size() > 100 && at < theirs.ids.size()) {
    FAIL_CHECK("the pieces differ at "
               << given["split"][std::max<Index>(0, theirs.words[at])].dump(-1, ' ', true));
    return;
  }
  INFO(given.dump().substr(0, 400));
  CHECK(ours.ids == theirs.ids);
  CHECK(ours.types == theirs.types);
  CHECK(ours.words == theirs.words);
}

}  // namespace

TEST_CASE("tokenizers and models agree with Hugging Face's") {
  const char* others = std::getenv("AUTODIFF_CASES");
  int cases = 0;
  for (fs::path path :
       fs::directory_iterator(others != nullptr ? others : "tests/pretrained/tiny")) {
    if (path.extension() != ".json") continue;
    ++cases;
    INFO(path);
    const json record = json::parse(std::ifstream(path));
    const Head head = record["head"] == "pieces"  ? Head::pieces
                      : record["head"] == "texts" ? Head::texts
                                                  : Head::none;
    const Encoder encoder(record["model"].get<std::string>(), {.head = head});
    for (const json& given : record["encodings"]) check_encoding(encoder.tokenizer(), given);

    std::vector<Encoding> inputs;
    for (const json& input : record["inputs"]) inputs.push_back(encoding_in(input));
    const Tensor ours = encoder.model().predict(batch(inputs)).data();
    const Tensor theirs = read_safetensors(path.replace_extension(".safetensors")).at("y");
    REQUIRE(ours.shape() == theirs.shape());
    const double difference = max(abs(ours - theirs)).value().item();
    CHECK(difference < 1e-4);
    if (others == nullptr) continue;
    WARN("the largest difference is " << difference);
    encoder.save(path.replace_extension(".saved"));
  }
  CHECK(cases > 0);
}

}  // namespace autodiff::pretrained
