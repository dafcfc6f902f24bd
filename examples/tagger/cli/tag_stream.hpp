#pragma once

#include <cstddef>

#include "tagger/model/tagger_model.hpp"
#include "tagger/text/conllu_reader.hpp"
#include "tagger/text/conllu_writer.hpp"

namespace tagger {

/// A batch also ends once it has this many words or bytes, which keeps memory flat on any input.
inline constexpr std::size_t max_batch_words = 16'384;
inline constexpr std::size_t max_batch_bytes = std::size_t{4} << 20;

/// Copies sentences from `reader` to `writer` with the tagger's column filled in. Each batch is
/// written and flushed before the next is read, unless there are several `batches_at_once`: that
/// many threads then take a batch each. The output is the same, up to any failure too.
void tag_stream(const TaggerModel& tagger, ConlluReader& reader, ConlluWriter& writer,
                std::size_t batch_sentences, int batches_at_once = 1);

}  // namespace tagger
