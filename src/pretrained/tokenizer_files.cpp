// A folder's tokenizer as one "tokenizer.json", from whichever files it has.

#include <algorithm>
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

std::string content_of(const Json& settings, const std::string& role) {
  return as_token(member(settings, role), true)["content"];
}

/// The vocabulary is an object of ids, or a list of pieces and scores. Null if it lacks the piece.
Json id_of(const Json& vocabulary, const std::string& piece) {
  if (vocabulary.is_object()) return member(vocabulary, piece);
  const auto found = std::ranges::find_if(vocabulary, [&](const Json& entry) {
    return entry.is_array() && !entry.empty() && entry[0] == piece;
  });
  return found == vocabulary.end() ? Json() : Json(found - vocabulary.begin());
}

void default_to(Json& settings, const Json& usual) {
  for (const auto& [role, content] : usual.items()) {
    if (member(settings, role).is_null()) settings[role] = content;
  }
}

Json post_processor(const char* type, const Json& settings, const Json& vocabulary) {
  Json step{{"type", type}};
  for (const std::string role : {"cls", "sep"}) {
    const std::string content = content_of(settings, role + "_token");
    step[role] = Json::array({content, id_of(vocabulary, content)});
  }
  return step;
}

Json from_word_pieces(std::string_view lines, Json& settings) {
  default_to(settings, {{"unk_token", "[UNK]"},
                        {"pad_token", "[PAD]"},
                        {"mask_token", "[MASK]"},
                        {"cls_token", "[CLS]"},
                        {"sep_token", "[SEP]"}});
  Json vocabulary = Json::object();
  for (Index id = 0; const std::string_view line : lines_of(lines)) {
    const std::string piece(line.substr(0, line.find_last_not_of(" \t") + 1));
    if (!piece.empty()) vocabulary[piece] = id;
    ++id;
  }
  return {{"normalizer",
           {{"type", "BertNormalizer"},
            {"clean_text", true},
            {"handle_chinese_chars", true},
            {"strip_accents", nullptr},
            {"lowercase", true}}},
          {"pre_tokenizer", {{"type", "BertPreTokenizer"}}},
          {"post_processor", post_processor("BertProcessing", settings, vocabulary)},
          {"decoder", {{"type", "WordPiece"}, {"prefix", "##"}, {"cleanup", true}}},
          {"model",
           {{"type", "WordPiece"},
            {"unk_token", content_of(settings, "unk_token")},
            {"continuing_subword_prefix", "##"},
            {"max_input_chars_per_word", 100},
            {"vocab", vocabulary}}}};
}

Json from_byte_pairs(const Json& vocabulary, std::string_view lines, Json& settings) {
  default_to(settings, {{"unk_token", "<unk>"},
                        {"pad_token", "<pad>"},
                        {"mask_token", "<mask>"},
                        {"cls_token", "<s>"},
                        {"sep_token", "</s>"}});
  std::vector<std::string_view> merges = lines_of(lines);
  std::erase_if(merges,
                [](std::string_view line) { return line.empty() || line.starts_with("#version"); });
  const Json offsets{{"add_prefix_space", false}, {"trim_offsets", true}};
  Json bytes{{"type", "ByteLevel"}},
      around = post_processor("RobertaProcessing", settings, vocabulary);
  bytes.update(offsets);
  around.update(offsets);
  return {{"normalizer", nullptr},
          {"pre_tokenizer", bytes},
          {"post_processor", around},
          {"decoder", bytes},
          {"model", {{"type", "BPE"}, {"vocab", vocabulary}, {"merges", merges}}}};
}

// Other classes, such as those for Japanese and Vietnamese, cut words in ways of their own.
void check_class(const Json& settings) {
  std::string name = value_or<std::string>(settings, "tokenizer_class", "BertTokenizer");
  if (name.ends_with("Fast")) name.resize(name.size() - 4);
  if (name != "BertTokenizer" && name != "DistilBertTokenizer" && name != "RobertaTokenizer")
    refuse(settings, "tokenizer_class");
  require(settings, "do_basic_tokenize", true);
  require(settings, "never_split", Json::array());
}

Json converted(const Folder& folder, Json& settings) {
  const bool has_pairs = folder.has("vocab.json") && folder.has("merges.txt");
  if (!has_pairs && !folder.has("vocab.txt")) {
    fail<FileError>(
        "{}: there is no tokenizer.json, vocab.txt, or vocab.json with merges.txt; "
        "transformers' AutoTokenizer writes the first with save_pretrained",
        folder.path_of(""));
  }
  const std::string lines = folder.text(has_pairs ? "merges.txt" : "vocab.txt");
  const Json vocabulary = has_pairs ? folder.object_or_empty("vocab.json") : Json();
  Json file = in_context(folder.path_of("tokenizer_config.json"), [&] {
    check_class(settings);
    return has_pairs ? from_byte_pairs(vocabulary, lines, settings)
                     : from_word_pieces(lines, settings);
  });
  file["version"] = "1.0";
  return file;
}

/// Lists the tokens that the other files name among the file's "added_tokens", unless they are
/// there.
void add_tokens(const Json& settings, const Json& ids_by_content, Json& file) {
  std::map<std::string, Json> tokens;
  for (const Json& token : items_of(file, "added_tokens"))
    tokens[value_of<std::string>(token, "content")] = token;
  const auto add = [&](Json token, const Json& id) {
    token["id"] = id;
    if (!id.is_null()) tokens.emplace(token["content"].get<std::string>(), token);
    return tokens.contains(token["content"].get<std::string>());
  };
  const auto add_special = [&](const Json& given) {
    const Json token = as_token(given, true);
    const auto content = token["content"].get<std::string>();
    return tokens.contains(content) ||
           add(token, value_or(ids_by_content, content,
                               id_of(member(member(file, "model"), "vocab"), content)));
  };
  for (const auto& [id, token] : member(settings, "added_tokens_decoder").items()) {
    const auto number = text::parse_as<Index>(id);
    add(as_token(token, false), number ? Json(*number) : Json(id));
  }
  for (const std::string role : {"unk", "pad", "mask", "cls", "sep", "bos", "eos"}) {
    if (const Json& given = member(settings, role + "_token"); !given.is_null()) add_special(given);
  }
  for (const char* key : {"additional_special_tokens", "extra_special_tokens"}) {
    for (const Json& given : member(settings, key)) {
      if (!add_special(given))
        fail<FileError>("its {} have {}, which has no id", key, in_quotes(given.dump()));
    }
  }
  for (const auto& [content, id] : ids_by_content.items()) add(as_token(content, false), id);

  std::multimap<Json, Json> by_id;
  for (const auto& [content, token] : tokens) by_id.emplace(member(token, "id"), token);
  file["added_tokens"] = Json::array();
  for (const auto& [id, token] : by_id) file["added_tokens"].push_back(token);
}

void apply_settings(const Json& settings, Json& file) {
  require(settings, "split_special_tokens", false);
  require(settings, "truncation_side", "right");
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
  const Json added = folder.object_or_empty("added_tokens.json");
  in_context(folder.path_of("tokenizer_config.json"), [&] {
    apply_settings(settings, file);
    add_tokens(settings, added, file);
  });
  // `transformers` takes the absence of this to mean true.
  if (const Json& normalizer = member(file, "normalizer");
      member(normalizer, "type") == "BertNormalizer") {
    settings["do_lower_case"] = member(normalizer, "lowercase");
  }
  return {.tokenizer = file.dump(), .tokenizer_config = settings.dump(2) + '\n'};
}

}  // namespace autodiff::pretrained
