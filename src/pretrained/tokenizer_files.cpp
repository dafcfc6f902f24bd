// A folder's tokenizer as one "tokenizer.json", from whichever files it has.

#include <array>
#include <map>

#include "pretrained/description.hpp"
#include "pretrained/folder.hpp"
#include "text/fields.hpp"

namespace autodiff::pretrained {
namespace {

std::vector<std::string_view> lines_of(std::string_view all) {
  std::vector<std::string_view> lines;
  while (!all.empty()) {
    const std::size_t end = std::min(all.find_first_of("\r\n"), all.size());
    lines.push_back(all.substr(0, end));
    all.remove_prefix(std::min(all.size(), end + (all.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

/// A token is given as its text, or as an object with its "content".
Json as_token(const Json& given, bool is_special) {
  const std::string content =
      given.is_string() ? given.get<std::string>() : value_of<std::string>(given, "content");
  is_special = value_or(given, "special", is_special);
  return {{"content", content},
          {"special", is_special},
          {"single_word", value_or(given, "single_word", false)},
          {"lstrip", value_or(given, "lstrip", content == "<mask>")},
          {"rstrip", value_or(given, "rstrip", false)},
          {"normalized", value_or(given, "normalized", !is_special)}};
}

/// Builds the file from a vocabulary of the older formats.
class Converter {
 public:
  Converter(const Json& settings, Json vocabulary, const Json& added)
      : settings_(settings), vocabulary_(std::move(vocabulary)) {
    for (const auto& [content, id] : added.items())
      added_[whole_number(id, "a token's id", 0, 1 << 24)] = as_token(content, false);
    for (const auto& [id, token] : member(settings, "added_tokens_decoder").items()) {
      const auto number = text::parse_as<Index>(id);
      added_[whole_number(number ? Json(*number) : Json(id), "a token's id", 0, 1 << 24)] =
          as_token(token, false);
    }
  }

  Json word_piece() && {
    const Json unknown = special("unk_token", "[UNK]");
    special("pad_token", "[PAD]");
    special("mask_token", "[MASK]");
    return finish({{"normalizer",
                    {{"type", "BertNormalizer"},
                     {"clean_text", true},
                     {"handle_chinese_chars", true},
                     {"strip_accents", nullptr},
                     {"lowercase", true}}},
                   {"pre_tokenizer", {{"type", "BertPreTokenizer"}}},
                   {"post_processor",
                    {{"type", "BertProcessing"},
                     {"cls", special("cls_token", "[CLS]")},
                     {"sep", special("sep_token", "[SEP]")}}},
                   {"decoder", {{"type", "WordPiece"}, {"prefix", "##"}, {"cleanup", true}}},
                   {"model",
                    {{"type", "WordPiece"},
                     {"unk_token", unknown[0]},
                     {"continuing_subword_prefix", "##"},
                     {"max_input_chars_per_word", 100}}}});
  }

  Json byte_pairs(std::string_view merges) && {
    std::vector<std::string_view> pairs = lines_of(merges);
    std::erase_if(
        pairs, [](std::string_view line) { return line.empty() || line.starts_with("#version"); });
    special("unk_token", "<unk>");
    special("pad_token", "<pad>");
    special("mask_token", "<mask>");
    const Json bytes{{"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", true}};
    return finish({{"normalizer", nullptr},
                   {"pre_tokenizer", bytes},
                   {"post_processor",
                    {{"type", "RobertaProcessing"},
                     {"cls", special("cls_token", "<s>")},
                     {"sep", special("sep_token", "</s>")},
                     {"trim_offsets", true},
                     {"add_prefix_space", false}}},
                   {"decoder", bytes},
                   {"model", {{"type", "BPE"}, {"merges", pairs}}}});
  }

 private:
  /// Lists it among the added tokens, and returns its text and id. The id is null if it has none.
  Json special(const std::string& role, const char* usual) {
    const Json token = as_token(value_or<Json>(settings_, role, usual), true);
    const Json& id = member(vocabulary_, token["content"]);
    if (!id.is_null()) added_.emplace(whole_number(id, "a token's id", 0, 1 << 24), token);
    return Json::array({token["content"], id});
  }

  Json finish(Json file) {
    file["version"] = "1.0";
    file["model"]["vocab"] = std::move(vocabulary_);
    file["added_tokens"] = Json::array();
    for (auto& [id, token] : added_) {
      token["id"] = id;
      file["added_tokens"].push_back(token);
    }
    return file;
  }

  const Json& settings_;
  Json vocabulary_;
  std::map<Index, Json> added_;
};

// Other classes, such as those for Japanese and Vietnamese, cut words in ways of their own.
void check_class(const Json& settings) {
  std::string name = value_or<std::string>(settings, "tokenizer_class", "BertTokenizer");
  if (name.ends_with("Fast")) name.resize(name.size() - 4);
  if (name != "BertTokenizer" && name != "DistilBertTokenizer" && name != "RobertaTokenizer")
    refuse(settings, "tokenizer_class");
  require(settings, "do_basic_tokenize", true);
  require(settings, "never_split", Json::array());
}

Json converted(const Folder& folder, const Json& settings) {
  const bool has_pairs = folder.has("vocab.json") && folder.has("merges.txt");
  if (!has_pairs && !folder.has("vocab.txt")) {
    fail<FileError>(
        "{}: there is no tokenizer.json, vocab.txt, or vocab.json with merges.txt; "
        "transformers' AutoTokenizer writes the first with save_pretrained",
        folder.path_of(""));
  }
  const std::string lines = folder.text(has_pairs ? "merges.txt" : "vocab.txt");
  Json vocabulary = has_pairs ? folder.object_or_empty("vocab.json") : Json::object();
  for (Index id = 0; const std::string_view piece :
                     lines_of(has_pairs ? std::string_view() : std::string_view(lines))) {
    vocabulary[std::string(piece)] = id++;
  }
  const Json added = folder.object_or_empty("added_tokens.json");
  return in_context(folder.path_of("tokenizer_config.json"), [&] {
    check_class(settings);
    Converter converter(settings, std::move(vocabulary), added);
    return has_pairs ? std::move(converter).byte_pairs(lines) : std::move(converter).word_piece();
  });
}

void apply_settings(const Json& settings, Json& file) {
  struct Override {
    const char *setting, *step, *type, *key;
  };
  for (const auto& [setting, step, type, key] : std::array<Override, 4>{
           {{"do_lower_case", "normalizer", "BertNormalizer", "lowercase"},
            {"strip_accents", "normalizer", "BertNormalizer", "strip_accents"},
            {"tokenize_chinese_chars", "normalizer", "BertNormalizer", "handle_chinese_chars"},
            {"add_prefix_space", "pre_tokenizer", "ByteLevel", "add_prefix_space"}}}) {
    if (settings.contains(setting) && member(member(file, step), "type") == type)
      file[step][key] = settings[setting];
  }
}

}  // namespace

Description::Files read_tokenizer_files(const Folder& folder) {
  Json settings = folder.object_or_empty("special_tokens_map.json");
  settings.update(folder.object_or_empty("tokenizer_config.json"));
  Json file = folder.has("tokenizer.json") ? folder.object_or_empty("tokenizer.json")
                                           : converted(folder, settings);
  apply_settings(settings, file);
  // `transformers` takes the absence of this to mean true.
  if (const Json& normalizer = member(file, "normalizer");
      member(normalizer, "type") == "BertNormalizer") {
    settings["do_lower_case"] = member(normalizer, "lowercase");
  }
  return {.tokenizer = file.dump(), .tokenizer_config = settings.dump(2) + '\n'};
}

}  // namespace autodiff::pretrained
