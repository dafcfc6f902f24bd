#include "tagger/tag_stream.hpp"

#include "tagger/corpus.hpp"

namespace tagger {
namespace {

// `storage` keeps its sentences from batch to batch, so that their memory is reused.
std::span<const Sentence> read_batch(ConlluReader& reader, std::size_t limit,
                                     std::vector<Sentence>& storage, bool& at_end) {
  // Each keeps the room of the longest sentence that it has held, which adds up.
  std::size_t kept = 0;
  for (const Sentence& sentence : storage) kept += sentence.text().capacity();
  if (kept > 2 * max_batch_bytes) storage.clear();

  std::size_t count = 0;
  for (std::size_t words = 0, bytes = 0;
       count < limit && words < max_batch_words && bytes < max_batch_bytes; ++count) {
    if (count == storage.size()) storage.emplace_back();
    at_end = !reader.read(storage[count]);
    if (at_end) break;
    words += std::max<std::size_t>(storage[count].size(), 1);
    bytes += storage[count].text().size();
  }
  return std::span(storage).first(count);
}

}  // namespace

void tag_stream(const Tagger& tagger, ConlluReader& reader, ConlluWriter& writer,
                std::size_t batch_sentences) {
  std::vector<Sentence> storage;
  for (bool at_end = false; !at_end;) {
    const auto batch =
        read_batch(reader, std::max<std::size_t>(batch_sentences, 1), storage, at_end);
    const std::vector<std::string_view> tags = tagger.predict(encode_words(batch));
    std::span<const std::string_view> unwritten = tags;
    for (const Sentence& sentence : batch) {
      writer.write(sentence, tagger.column(), unwritten.first(sentence.size()));
      unwritten = unwritten.subspan(sentence.size());
    }
    writer.flush();
  }
}

}  // namespace tagger
