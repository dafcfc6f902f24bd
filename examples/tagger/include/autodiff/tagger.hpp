#pragma once

// For programs that run a model of autodiff-tagger's. Link to autodiff::tagger.

#include <memory>
#include <string>
#include <vector>

#include "autodiff/core/device.hpp"
#include "autodiff/core/dtype.hpp"
#include "autodiff/core/error.hpp"

namespace autodiff {

struct TaggerOptions {
  Device device = Device::cpu();
};

struct TagOptions {
  Index runners_up = 0;  ///< For each word. There are fewer if the tags run out.
};

/// A handle to a trained tagger. Copies share it, and any number of threads may tag with one.
class Tagger {
 public:
  struct Sentence {
    std::vector<std::string> words;  ///< In UTF-8.

    /// Whether a space follows each word; if it is empty, all have one. Models from spaCy use this.
    std::vector<bool> spaces = {};
  };

  struct Guess {
    std::string tag;
    float probability = 0;
  };

  struct TaggedWord {
    std::string tag;
    float probability = 0;
    std::vector<Guess> runners_up = {};  ///< By falling probability.
  };

  /// Throws FileError if the file is not a tagger's model.
  explicit Tagger(const std::string& path, const TaggerOptions& options = {});

  /// All that it can give.
  [[nodiscard]] const std::vector<std::string>& tags() const;

  /// Tags one sentence. Throws ValueError if a word is not UTF-8.
  [[nodiscard]] std::vector<TaggedWord> tag(const std::vector<std::string>& words,
                                            const TagOptions& options = {}) const;

  /// The same for any number of them, which is faster than one by one.
  [[nodiscard]] std::vector<std::vector<TaggedWord>> tag_all(const std::vector<Sentence>& sentences,
                                                             const TagOptions& options = {}) const;

 private:
  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace autodiff
