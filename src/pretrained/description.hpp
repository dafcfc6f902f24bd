#pragma once

#include <string>

#include "autodiff/pretrained.hpp"
#include "pretrained/config.hpp"

namespace autodiff::pretrained {

class Folder;

/// All of a model but its weights.
struct Description {
  /// The contents of a folder's files, with the tokenizer in today's format.
  struct Files {
    std::string config;
    std::string tokenizer;
    std::string tokenizer_config;
  };

  /// These throw FileError. The second's messages have `place` before a file's name.
  static Description read(const Folder& folder);
  static Description from(Files files, const std::string& place,
                          const std::string& tokenizer_name = "tokenizer.json");

  Files files;
  Config config;
  Tokenizer tokenizer;
};

/// The files but the config. Older formats are converted, and what `transformers` would take from
/// "tokenizer_config.json" is written into "tokenizer.json".
Description::Files read_tokenizer_files(const Folder& folder);

}  // namespace autodiff::pretrained
