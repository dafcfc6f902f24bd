#include "pretrained/description.hpp"

#include "pretrained/folder.hpp"

namespace autodiff::pretrained {

Description Description::read(const Folder& folder) {
  std::string config = folder.text("config.json");
  // First, as another kind of model is a better reason than its tokenizer.
  in_context(folder.path_of("config.json"), [&] { return Config::parse(config); });
  Files files = read_tokenizer_files(folder);
  files.config = std::move(config);
  return from(std::move(files), folder.path_of(""), folder.vocabulary());
}

Description Description::from(Files files, const std::string& place,
                              const std::string& tokenizer_name) {
  Config config = in_context(place + "config.json", [&] { return Config::parse(files.config); });
  Tokenizer tokenizer = in_context(place + tokenizer_name, [&] {
    Tokenizer own = Tokenizer::from_json(files.tokenizer);
    if (own.size() > config.vocabulary) {
      fail<FileError>("it has {} pieces, but the model's vocab_size is {}", own.size(),
                      config.vocabulary);
    }
    if (std::ssize(own.encode("").ids) >= config.max_pieces()) {
      throw FileError("its special pieces leave none of the model's positions for text");
    }
    return own;
  });
  return {std::move(files), std::move(config), std::move(tokenizer)};
}

}  // namespace autodiff::pretrained
