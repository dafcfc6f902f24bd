#include <nlohmann/json.hpp>

#include "autodiff/autodiff.hpp"
#include "autodiff/pretrained.hpp"
#include "autodiff/testing/catch2.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::pretrained {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using test::same_bits;

std::string tiny(const std::string& name) { return "tests/pretrained/tiny/" + name; }

const std::vector<std::string> texts{"The dog is here.", "", "Zoë doesn't swim"};

Tensor output_of(const Encoder& encoder) {
  return encoder.model().predict(encoder.encode(texts)).data();
}

/// A tiny model's folder, to be changed.
struct Copy {
  explicit Copy(const std::string& name) { fs::copy(tiny(name), path); }

  void patch(const std::string& file, const std::string& changes) const {
    json contents = json::parse(test::bytes_of(path + "/" + file));
    contents.merge_patch(json::parse(changes));
    write_file(contents.dump(), path + "/" + file);
  }

  test::Scratch scratch;
  std::string path = scratch / "model";
};

}  // namespace

TEST_CASE("every family is saved with every head, and opens as it was") {
  const std::string name = GENERATE("bert", "bert-texts", "distilbert", "roberta", "xlm-roberta");
  const Head head = GENERATE(Head::none, Head::pieces, Head::texts);
  const test::Scratch scratch;
  EncoderOptions options{.head = head, .seed = 1};
  if (head != Head::none) options.labels = {"é", "b", "\"c\""};
  const Encoder encoder(tiny(name), options);
  encoder.save(scratch / "a/b");
  const Encoder again(scratch / "a/b", {.head = head});
  CHECK(again.labels() == options.labels);
  CHECK(same_bits(output_of(again), output_of(encoder)));
  CHECK((output_of(again).shape(0) == 3) == (head == Head::texts));
  encoder.save(scratch / "a/b", Precision::float16);
  CHECK(test::distance(output_of(Encoder(scratch / "a/b", {.head = head})), output_of(encoder)) <
        1e-2);
}

TEST_CASE("a head is new unless the labels are the folder's, but keeps BERT's pooler") {
  const Encoder own(tiny("bert-texts"), {.head = Head::texts});
  CHECK(same_bits(output_of(own),
                  output_of(Encoder(tiny("bert-texts"), {Head::texts, own.labels()}))));
  const Encoder fresh(tiny("bert-texts"), {Head::texts, {"a", "b", "c"}});
  const auto is_kept = [&](const char* name) {
    return same_bits(own.model().parameter(name).value(), fresh.model().parameter(name).value());
  };
  CHECK(is_kept("head.dense.weight"));
  CHECK_FALSE(is_kept("head.output.weight"));
  const Encoder reversed(tiny("bert-texts"),
                         {Head::texts, {own.labels().rbegin(), own.labels().rend()}});
  CHECK(same_bits(output_of(reversed), flip(output_of(own), 1)));
  CHECK_FAILS(Encoder(tiny("bert"), {Head::pieces, {"a", "a"}}), ValueError, "'a' comes twice");
  CHECK_FAILS(Encoder(tiny("bert"), {.head = Head::texts}), FileError,
              "is no BertForSequenceClassification");
  CHECK_FAILS(Encoder(tiny("bert"), {.labels = {"a"}}), ValueError, "no head");
}

TEST_CASE("a saved head keeps its problem_type unless it is new") {
  const Copy copy("bert-texts");
  copy.patch("config.json", R"({"problem_type": "multi_label_classification"})");
  const auto keeps_it = [&](const std::vector<std::string>& labels) {
    Encoder(copy.path, {Head::texts, labels}).save(copy.scratch / "saved");
    return json::parse(test::bytes_of(copy.scratch / "saved/config.json")).contains("problem_type");
  };
  CHECK(keeps_it({"calm", "sad", "glad"}));
  CHECK_FALSE(keeps_it({"calm", "sad", "mad"}));
}

TEST_CASE("an encoder's derivatives agree with finite differences, dropout and all") {
  const Encoder encoder(tiny("roberta"), {.head = Head::texts, .dtype = DType::f64});
  CHECK_THAT(check_gradients(encoder.model(), encoder.encode({"a b", "c"}),
                             {.max_elements = 4, .directions = 1}),
             GradientsAgree());
}

TEST_CASE("a batch that is run in parts gives what its sequences give alone") {
  const test::RuntimeGuard guard;
  set_threads(1);
  const Encoder encoder(tiny("bert"));
  std::vector<std::string> many(130, std::string(300, '.'));
  many[117] = texts[0];
  const Ragged ids = encoder.encode(many);
  CHECK(ids[0].shape(0) == encoder.max_pieces());
  const Ragged all = encoder.model().predict(ids);
  for (const Index i : {0, 117, 129})
    CHECK(test::distance(all[i], encoder.model().predict(ids[i])) < 1e-5);
  const Encoding whole = encoder.tokenizer().encode(many[0]);
  CHECK_FAILS(encoder.model().predict(batch({whole})), ShapeError,
              "302 pieces, but there are only 104 positions");
  CHECK(same_bits(encoder.model().predict(tensor(encoder.tokenizer().encode(texts[0]).ids)),
                  all[117]));
  CHECK_FAILS(encoder.encode({"caf\xE9"}), ValueError, "not valid UTF-8, at byte 3");
}

TEST_CASE("what is not implemented, or is damaged, is refused by name") {
  const auto [file, changes, message] = GENERATE(table<std::string, std::string, std::string>({
      {"config.json", R"({"model_type": "mpnet"})",
       "config.json: model_type = 'mpnet' is not implemented"},
      {"config.json", R"({"position_embedding_type": "relative_key"})", "position_embedding_type"},
      {"config.json", R"({"hidden_act": "mish"})", "hidden_act"},
      {"config.json", R"({"is_decoder": true})", "is_decoder"},
      {"config.json", R"({"pruned_heads": {"0": [1]}})", "pruned_heads"},
      {"config.json", R"({"quantization_config": {"bits": 4}})", "quantization_config"},
      {"config.json", R"({"hidden_size": "32"})", "hidden_size must be a whole number"},
      {"config.json", R"({"hidden_size": 65536})", "config.json describes at least"},
      {"config.json", R"({"num_attention_heads": 5})", "5 heads do not divide"},
      {"config.json", R"({"num_hidden_layers": 1})", "has no use for 'bert.encoder.layer.1."},
      {"config.json", R"({"intermediate_size": 47})", "in the file but"},
      {"config.json", R"({"vocab_size": 399})", "400 pieces, but the model's vocab_size is 399"},
      {"config.json", R"({"id2label": {"1": null}})", "id2label: it has no 1"},
      {"tokenizer.json", R"({"normalizer": {"type": "Nmt"}})",
       "tokenizer.json: normalizer: type = \"Nmt\""},
      {"tokenizer_config.json", R"({"split_special_tokens": true})", "split_special_tokens"},
      {"tokenizer_config.json", R"({"truncation_side": "left"})", "truncation_side"},
      {"tokenizer_config.json", R"({"additional_special_tokens": ["<e1>"]})", "<e1>"},
      {"tokenizer.json", R"({"pre_tokenizer": {"type": "Digits"}})", "Digits"},
      {"tokenizer.json", R"({"model": {"type": "WordLevel"}})", "WordLevel"},
      {"tokenizer.json", R"({"model": {"unk_token": "?!"}})", "its vocab lacks '?!'"},
      {"tokenizer.json", R"({"model": {"vocab": {"a": -1}}})", "a piece's id must be"},
      {"tokenizer.json", R"({"model": {"max_input_chars_per_word": 1e21}})", "per_word must be"},
      {"tokenizer.json", R"({"model": {"max_input_chars_per_word": 2.5}})", "per_word must be"},
      {"tokenizer.json", R"({"model": {"max_input_chars_per_word": -1}})", "per_word must be"},
      {"tokenizer.json",
       R"({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAAB"}})", "damaged"},
  }));
  const Copy copy("bert-texts");
  copy.patch(file, changes);
  CHECK_FAILS(Encoder(copy.path), FileError, message);
}

TEST_CASE("a folder's missing files are named") {
  const Copy copy("bert");
  const auto open_without = [&](const std::string& file, const std::string& instead) {
    fs::rename(copy.path + "/" + file, copy.path + "/" + instead);
    return Encoder(copy.path);
  };
  CHECK_FAILS(open_without("model.safetensors", "pytorch_model.bin"), FileError, "is a pickle");
  CHECK_FAILS(open_without("vocab.txt", "sentencepiece.bpe.model"), FileError,
              "there is no tokenizer.json");
  CHECK_FAILS(open_without("config.json", "other"), FileError, "config.json: cannot open");
  write_file(std::string(100, '['), copy.path + "/config.json");
  CHECK_FAILS(Encoder(copy.path), FileError, "nested too deeply");
}

TEST_CASE("files that an editor on Windows saved read the same") {
  const Copy copy("bert");
  for (const char* name : {"/vocab.txt", "/config.json"}) {
    std::string text = "\uFEFF";
    for (const char c : test::bytes_of(copy.path + name))
      text += c == '\n' ? " \r\n" : std::string(1, c);
    write_file(text + "\r\n\r\n", copy.path + name);
  }
  CHECK(same_bits(output_of(Encoder(copy.path)), output_of(Encoder(tiny("bert")))));
}

TEST_CASE("tokens that the other files add are found, and are not left behind by a save") {
  const std::string name = GENERATE("bert", "bert-texts");
  const std::string file = GENERATE("special_tokens_map.json", "added_tokens.json");
  const Copy copy(name);
  const Index id = Tokenizer(copy.path).encode("the").ids[1];
  const json added = file == "added_tokens.json" ? json{{"the", id}}
                                                 : json{{"additional_special_tokens", {"the"}}};
  write_file(added.dump(), copy.path + "/" + file);
  const auto splits_other = [&] {
    return std::ranges::count(Tokenizer(copy.path).encode("other").ids, id) == 1;
  };
  CHECK(splits_other());
  Encoder(copy.path).save(copy.path);
  CHECK(splits_other());
  write_file(added.dump(), copy.path + "/" + file);
  Encoder(tiny(name)).save(copy.path);
  CHECK_FALSE(splits_other());
}

TEST_CASE("a name is found in the Hugging Face cache") {
  const test::Scratch cache;
  const std::string model = cache / "models--some--bert";
  fs::create_directories(model + "/refs");
  fs::create_directories(model + "/snapshots");
  fs::create_directory_symlink(fs::absolute(tiny("bert")), model + "/snapshots/abc");
  write_file("abc", model + "/refs/main");
  const char* before = std::getenv("HF_HUB_CACHE");
  const std::string kept = before != nullptr ? before : "";
  setenv("HF_HUB_CACHE", (cache / "").c_str(), 1);
  CHECK(Tokenizer("some/bert").size() == 400);
  CHECK_FAILS(Encoder("some/other"), FileError,
              "some/other: no such folder, and no such model in the Hugging Face cache");
  setenv("HF_HUB_CACHE", kept.c_str(), 1);
}

}  // namespace autodiff::pretrained
