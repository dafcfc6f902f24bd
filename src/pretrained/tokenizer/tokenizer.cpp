// Implements Tokenizer, of <autodiff/pretrained.hpp>. A file's "truncation" and "padding" are
// passed over, as `transformers` does.

#include <array>

#include "pretrained/description.hpp"
#include "pretrained/folder.hpp"
#include "pretrained/tokenizer/added_tokens.hpp"
#include "pretrained/tokenizer/steps.hpp"
#include "pretrained/tokenizer/templates.hpp"
#include "text/utf8.hpp"

namespace autodiff::pretrained {
namespace {

auto read_step(const Json& file, const std::string& key, const auto& read) {
  return in_context(key, [&] { return read(member(file, key)); });
}

}  // namespace

struct Tokenizer::Steps {
  explicit Steps(const Json& file)
      : normalize(read_step(file, "normalizer", read_normalizer)),
        split_text(read_step(file, "pre_tokenizer",
                             [](const Json& json) { return read_pre_tokenizer(json, false); })),
        split_word(read_pre_tokenizer(member(file, "pre_tokenizer"), true)),
        model(read_step(file, "model", read_piece_model)),
        templates(
            read_step(file, "post_processor", [](const Json& json) { return Templates(json); })) {
    in_context("added_tokens", [&] {
      for (const Json& token : items_of(file, "added_tokens")) {
        const auto content = value_of<std::string>(token, "content");
        value_or(token, "normalized", false) ? normalized_tokens.add(normalize(content), token)
                                             : raw_tokens.add(content, token);
      }
    });
  }

  /// Appends a text's pieces. They are all from `word`, or else from the words that it finds.
  void append(std::string_view text, std::optional<Index> word, Encoding& pieces) const {
    if (const std::size_t at = text::find_invalid_utf8(text); at != std::string_view::npos) {
      fail<ValueError>("the text {} is not valid UTF-8, at byte {}", in_quotes(text), at);
    }
    Index found = 0;
    const auto end_word = [&] { pieces.words.resize(pieces.ids.size(), word.value_or(found++)); };
    const auto around = [&](const AddedTokens& tokens, std::string_view whole,
                            const auto& take_rest) {
      for (const auto& [part, id] : tokens.split(whole)) {
        if (id < 0) {
          take_rest(std::string(part));
        } else {
          pieces.ids.push_back(id);
          end_word();
        }
      }
    };
    around(raw_tokens, text, [&](std::string raw) {
      around(normalized_tokens, normalize(std::move(raw)), [&](std::string rest) {
        for (const std::string& each : (word ? split_word : split_text)(std::move(rest))) {
          model.cut(each, pieces.ids);
          end_word();
        }
      });
    });
  }

  Normalizer normalize;
  PreTokenizer split_text;
  PreTokenizer split_word;
  PieceModel model;
  Templates templates;
  AddedTokens raw_tokens;
  AddedTokens normalized_tokens;
};

Tokenizer::Tokenizer(const std::string& folder_or_name) {
  const Folder folder(folder_or_name);
  const std::string json = read_tokenizer_files(folder).tokenizer;
  *this = in_context(folder.path_of(folder.vocabulary()), [&] { return from_json(json); });
}

Tokenizer Tokenizer::from_json(std::string_view json) {
  Tokenizer tokenizer;
  tokenizer.steps_ = std::make_shared<const Steps>(parse_object(json));
  return tokenizer;
}

Encoding Tokenizer::encode(std::string_view text, const EncodeOptions& options) const {
  Encoding pieces;
  steps_->append(text, {}, pieces);
  return steps_->templates.join({&pieces, 1}, options);
}

Encoding Tokenizer::encode_pair(std::string_view first, std::string_view second,
                                const EncodeOptions& options) const {
  std::array<Encoding, 2> pieces;
  steps_->append(first, {}, pieces[0]);
  steps_->append(second, {}, pieces[1]);
  return steps_->templates.join(pieces, options);
}

Encoding Tokenizer::encode_words(const std::vector<std::string>& words,
                                 const EncodeOptions& options) const {
  Encoding pieces;
  for (Index i = 0; i < std::ssize(words); ++i) steps_->append(words[i], i, pieces);
  return steps_->templates.join({&pieces, 1}, options);
}

Index Tokenizer::size() const {
  return std::max({steps_->model.size, steps_->templates.size(), steps_->raw_tokens.size(),
                   steps_->normalized_tokens.size()});
}

}  // namespace autodiff::pretrained
