#pragma once

#include <cstdlib>
#include <string>

namespace fuzz {

inline void require(bool promise) {
  if (!promise) std::abort();
}

/// Checks what CoNLL-U promises when it is read and written. False if it is refused.
bool retags_as_conllu(const std::string& input);

void columns(const std::string& input);
void json_lines(const std::string& input);
void tokenized_text(const std::string& input);
void raw_text(const std::string& input);
void word_vectors(const std::string& input);
void config_file(const std::string& input);

void spacy_pipeline(const std::string& input);
void seed_with_pipelines(const std::string& folder);

void tokenizer_file(const std::string& input);
void encoder_config(const std::string& input);
void seed_with_tokenizers(const std::string& folder);

}  // namespace fuzz
