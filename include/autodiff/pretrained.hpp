#pragma once

// Pretrained transformer encoders from Hugging Face's folders. Link to autodiff::pretrained.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/io/safetensors.hpp"
#include "autodiff/layers/model.hpp"

/// BERT, MiniLM, DistilBERT, RoBERTa and XLM-RoBERTa, with their tokenizers.
namespace autodiff::pretrained {

/// A text, or a pair of them, as the pieces that a model knows. The lists are equally long.
struct Encoding {
  std::vector<Index> ids = {};    ///< Each piece's row in the model's table.
  std::vector<Index> types = {};  ///< Which text of a pair the model takes it for: 0 or 1.
  std::vector<Index> words = {};  ///< The word of its text that it is from; -1 for a special piece.
};

/// What a Tokenizer adds and leaves out.
struct EncodeOptions {
  bool special_pieces = true;  ///< Add those that the model expects, such as [CLS] and [SEP].

  /// Drop pieces from the end until no more than this many are left, special ones included. Of a
  /// pair, the longer loses them first. 0: drop none.
  Index max_pieces = 0;
};

/// Cuts text into a model's pieces, as the `tokenizers` library does. Copies share the vocabulary,
/// and any number of threads may use one. Text that is not UTF-8 is a ValueError.
class Tokenizer {
 public:
  /// From a model's folder, or from its name if it is in the Hugging Face cache. Throws FileError.
  explicit Tokenizer(const std::string& folder_or_name);

  /// From the contents of a "tokenizer.json". Throws FileError.
  static Tokenizer from_json(std::string_view json);

  /// One text, or with `encode_pair` two, such as a question and a passage. It finds their words.
  [[nodiscard]] Encoding encode(std::string_view text, const EncodeOptions& options = {}) const;
  [[nodiscard]] Encoding encode_pair(std::string_view first, std::string_view second,
                                     const EncodeOptions& options = {}) const;

  /// A text that is split already, each word as if a space came before it. A word may give no
  /// piece.
  [[nodiscard]] Encoding encode_words(const std::vector<std::string>& words,
                                      const EncodeOptions& options = {}) const;

  /// One more than the largest id.
  [[nodiscard]] Index size() const;

 private:
  struct Steps;
  Tokenizer() = default;

  std::shared_ptr<const Steps> steps_;
};

/// An Encoder's input, on the host: a sequence for each encoding, with each piece's id and type.
Ragged batch(const std::vector<Encoding>& encodings);

/// What follows an encoder's last block.
enum class Head : std::uint8_t {
  none,    ///< The model gives each piece's hidden state.
  pieces,  ///< It gives each piece's scores, as a `...ForTokenClassification` does.
  texts,   ///< It gives one row of scores for each sequence, as a `...ForSequenceClassification`
           ///< does.
};

/// How an Encoder is opened.
struct EncoderOptions {
  Head head = Head::none;  ///< What the model gives.

  /// The head's classes. The folder's head is used if it is of that kind, and these are left out or
  /// are its own, in any order. Otherwise the head is new, and must be trained.
  std::vector<std::string> labels = {};

  std::optional<double> dropout = {};  ///< In place of all the folder's rates.
  Device device = Device::cpu();       ///< Where the weights live.
  DType dtype = DType::f32;            ///< Their type, whatever the file's is.
  std::uint64_t seed = 0;              ///< For a new head's weights.
};

/// A pretrained model with its tokenizer. Copies share both.
class Encoder {
 public:
  /// Opens a model's folder, or its name if it is in the Hugging Face cache; nothing is downloaded.
  /// Throws FileError, naming the file and any setting of it that is not implemented.
  explicit Encoder(const std::string& folder_or_name, const EncoderOptions& options = {});

  /// It is initialized, and takes a `batch`, or ids alone, with up to `max_pieces()` in a sequence.
  /// A second input, if any, is added to the pieces' embeddings.
  [[nodiscard]] const Model& model() const;

  /// The one that the model was trained with.
  [[nodiscard]] const Tokenizer& tokenizer() const;

  /// The head's classes, in the order of its scores.
  [[nodiscard]] const std::vector<std::string>& labels() const;

  /// The number of positions that the model has.
  [[nodiscard]] Index max_pieces() const;

  /// The `batch` of these texts, on the model's device. Each is cut off after `max_pieces()`.
  [[nodiscard]] Ragged encode(const std::vector<std::string>& texts) const;

  /// Writes the present weights, the configuration and the tokenizer into a folder, which is made
  /// if need be. Both this class and `transformers` open it, so quantized weights are written as
  /// reals. Throws FileError.
  void save(const std::string& folder, Precision precision = Precision::full) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace autodiff::pretrained
