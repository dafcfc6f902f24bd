#pragma once

// For programs that run a model of autodiff-tagger's. Link to autodiff::tagger.

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/core/device.hpp"
#include "autodiff/core/dtype.hpp"
#include "autodiff/core/error.hpp"

namespace autodiff {

/// How a Tagger is loaded.
struct TaggerOptions {
  Device device = Device::cpu();  ///< Where the network runs. Words and results stay on the host.
  bool int8 = false;  ///< Round the weights as `quantize` does, which on the host is quicker.
};

/// What tagging gives beside the best tags.
struct TagOptions {
  /// How many of the next best tags each word gets. There are fewer if the tags run out.
  Index runners_up = 0;
};

/// How `Tagger::tag_text` reads its text, and what it gives beside the best tags.
struct TextOptions {
  /// Each line is one sentence. If not, the model finds the sentences, and a blank line ends one.
  bool sentence_per_line = false;

  Index runners_up = 0;  ///< As in TagOptions.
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
    std::string tag;                     ///< One of `tags()`, in the first column.
    float probability = 0;               ///< That of the tag, from 0 to 1.
    std::vector<Guess> runners_up = {};  ///< By falling probability.
  };

  /// A word's result in each of the model's `columns()`, by their names.
  using Tags = std::map<std::string, TaggedWord>;

  /// A word that was found in a text.
  struct Word {
    /// As it is written, but for one space in place of any other white space in it. A word of a
    /// multiword token need not be written at all: French "au" is "à" and "le".
    std::string form;
    std::size_t begin = 0;  ///< Its first byte in the text, or its token's if it is not written.
    std::size_t end = 0;    ///< One past its last byte.
    Tags tags = {};         ///< Like `tags.at("lemma").tag`.
  };

  /// Some neighbouring words of a sentence.
  struct Span {
    std::size_t first_word = 0;  ///< An index into the sentence's words.
    std::size_t end_word = 0;    ///< One past the last.
    std::size_t begin = 0;       ///< The first byte in the text.
    std::size_t end = 0;         ///< One past the last byte.
    std::string type = {};       ///< An entity's, such as "PER".
  };

  /// A sentence that was found in a text.
  struct TaggedSentence {
    std::size_t begin = 0;          ///< Its first byte in the text.
    std::size_t end = 0;            ///< One past its last byte.
    bool starts_paragraph = false;  ///< It is the first, or follows a blank line.
    std::vector<Word> words = {};   ///< At least one.
    std::vector<Span> multiword_tokens =
        {};                           ///< What is written as one token, but is several words.
    std::vector<Span> entities = {};  ///< If the model has the column "ner".
  };

  /// Reads the whole file, which is not needed afterwards. Throws FileError if it is unreadable,
  /// damaged, of a newer format or not a tagger's model.
  explicit Tagger(const std::string& path, const TaggerOptions& options = {});

  /// Every tag that the model can give in its first column. The list lasts as long as any copy of
  /// the handle. For lemmas, which are not a closed set, it has the model's edit scripts.
  [[nodiscard]] const std::vector<std::string>& tags() const;

  /// The first of its `columns()`, which is the one that `tag` and `tag_all` give.
  [[nodiscard]] std::string column() const;

  /// The kinds of tags that it was trained for, among "upos", "xpos", "feats", "lemma" and "ner".
  [[nodiscard]] std::vector<std::string> columns() const;

  /// Whether it has learnt to split text. If not, `tag_text` follows Unicode's rules, which leave
  /// "don't" whole and end a sentence at "Dr.".
  [[nodiscard]] bool has_splitter() const;

  /// Tags the words of one sentence, in order. Throws ValueError if a word is not UTF-8, or
  /// `runners_up` is negative.
  [[nodiscard]] std::vector<TaggedWord> tag(const std::vector<std::string>& words,
                                            const TagOptions& options = {}) const;

  /// Tags any number of sentences, which is faster than one by one and differs only by rounding.
  /// Throws as `tag` does, and if a sentence has `spaces`, but not one for each word.
  [[nodiscard]] std::vector<std::vector<TaggedWord>> tag_all(const std::vector<Sentence>& sentences,
                                                             const TagOptions& options = {}) const;

  /// The same with every column.
  [[nodiscard]] std::vector<std::vector<Tags>> tag_columns(const std::vector<Sentence>& sentences,
                                                           const TagOptions& options = {}) const;

  /// Splits a text into sentences and words, and tags them in every column, as `autodiff-tagger
  /// tag` does. Throws ValueError if it is not UTF-8, or `runners_up` is negative.
  [[nodiscard]] std::vector<TaggedSentence> tag_text(std::string_view text,
                                                     const TextOptions& options = {}) const;

 private:
  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace autodiff
