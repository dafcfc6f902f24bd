#pragma once

#include <cstddef>

#include "tagger/common.hpp"
#include "tagger/tagger_model.hpp"
#include "text/sentence_reader.hpp"
#include "text/sentence_writer.hpp"

namespace tagger {

/// A batch also ends once it has this many words or bytes, which keeps memory flat on any input.
inline constexpr std::size_t max_batch_words = 16'384;
inline constexpr std::size_t max_batch_bytes = std::size_t{4} << 20;

struct StreamOptions {
  std::size_t batch_sentences = 256;

  /// If there are several, that many threads take a batch each. The output is the same, up to any
  /// failure too.
  int batches_at_once = 1;

  PredictOptions predict = {};
};

/// Passes sentences from `reader` to `writer` with the tagger's guesses. One batch at a time is
/// written and flushed before the next is read.
void tag_stream(const TaggerModel& tagger, SentenceReader& reader, SentenceWriter& writer,
                const StreamOptions& options = {});

}  // namespace tagger
