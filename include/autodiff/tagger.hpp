#pragma once

// For programs that run a model of autodiff-tagger's. Link to autodiff::tagger.

#include <memory>
#include <string>
#include <vector>

#include "autodiff/core/device.hpp"
#include "autodiff/core/dtype.hpp"
#include "autodiff/core/error.hpp"

namespace autodiff {

/// How a Tagger is loaded.
struct TaggerOptions {
  Device device = Device::cpu();  ///< Where the network runs. Words and results stay on the host.
};

/// What tagging gives beside the best tags.
struct TagOptions {
  /// How many of the next best tags each word gets. There are fewer if the tags run out.
  Index runners_up = 0;
};

/// A handle to a trained tagger. Copies share it, and any number of threads may tag with one.
class Tagger {
 public:
  /// An input of `tag_all`.
  struct Sentence {
    std::vector<std::string> words;  ///< In UTF-8. There may be none.

    /// Whether a space follows each word; if it is empty, all have one. Models from spaCy use this.
    std::vector<bool> spaces = {};
  };

  /// A tag that was not chosen.
  struct Guess {
    std::string tag;        ///< One of `tags()`.
    float probability = 0;  ///< From 0 to 1.
  };

  /// The result for one word. With a CRF the tags are the best sequence and a probability is the
  /// word's own (its marginal), so a runner-up can have a higher one than the tag.
  struct TaggedWord {
    std::string tag;                     ///< One of `tags()`.
    float probability = 0;               ///< That of the tag, from 0 to 1.
    std::vector<Guess> runners_up = {};  ///< By falling probability.
  };

  /// Reads the whole file, which is not needed afterwards. Throws FileError if it is unreadable,
  /// damaged, of a newer format or not a tagger's model.
  explicit Tagger(const std::string& path, const TaggerOptions& options = {});

  /// Every tag that the model can give. The list lasts as long as any copy of the handle.
  [[nodiscard]] const std::vector<std::string>& tags() const;

  /// The kind of tags that it was trained for: "upos", "xpos" or "ner".
  [[nodiscard]] std::string column() const;

  /// Tags the words of one sentence, in order. Throws ValueError if a word is not UTF-8, or
  /// `runners_up` is negative.
  [[nodiscard]] std::vector<TaggedWord> tag(const std::vector<std::string>& words,
                                            const TagOptions& options = {}) const;

  /// Tags any number of sentences, which is faster than one by one and differs only by rounding.
  /// Throws as `tag` does, and if a sentence has `spaces`, but not one for each word.
  [[nodiscard]] std::vector<std::vector<TaggedWord>> tag_all(const std::vector<Sentence>& sentences,
                                                             const TagOptions& options = {}) const;

 private:
  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace autodiff
