#include "tagger/cli/tag_stream.hpp"

#include <condition_variable>
#include <future>
#include <mutex>

namespace tagger {
namespace {

// `storage` keeps its sentences from batch to batch, so that their memory is reused.
std::span<const Sentence> read_batch(SentenceReader& reader, std::size_t limit,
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

/// Lets any number of threads tag a batch each. They read in turn, and write in the same order. A
/// failure also waits for its turn, so all that comes before it is written, and nothing after.
class Batches {
 public:
  Batches(const TaggerModel& tagger, SentenceReader& reader, SentenceWriter& writer,
          const StreamOptions& options)
      : tagger_(tagger), reader_(reader), writer_(writer), options_(options) {}

  void tag_until_the_end() {
    std::vector<Sentence> storage;
    for (std::unique_lock reading(read_mutex_); !at_end_; reading.lock()) {
      const std::size_t number = read_++;
      try {
        const auto batch = read_batch(reader_, std::max<std::size_t>(options_.batch_sentences, 1),
                                      storage, at_end_);
        reading.unlock();
        WordBatch words;
        for (const Sentence& sentence : batch) words.add(sentence);
        const Prediction prediction = tagger_.predict(words, options_.predict);
        if (!wait_for_turn(number)) return;
        write(batch, prediction.guesses());
        end_turn(false);
      } catch (...) {
        if (!reading) reading.lock();
        at_end_ = true;
        reading.unlock();
        if (!wait_for_turn(number)) return;
        end_turn(true);
        throw;
      }
    }
  }

 private:
  /// False if an earlier batch failed.
  bool wait_for_turn(std::size_t number) {
    std::unique_lock lock(turn_mutex_);
    turn_ended_.wait(lock, [&] { return failed_ || written_ == number; });
    return !failed_;
  }

  void end_turn(bool failed) {
    const std::scoped_lock lock(turn_mutex_);
    ++written_;
    failed_ = failed;
    turn_ended_.notify_all();
  }

  void write(std::span<const Sentence> batch, Guesses guesses) {
    std::size_t first = 0;
    for (const Sentence& sentence : batch) {
      writer_.write(sentence, guesses.words(first, sentence.size()));
      first += sentence.size();
    }
    writer_.flush();
  }

  const TaggerModel& tagger_;
  SentenceReader& reader_;
  SentenceWriter& writer_;
  StreamOptions options_;

  std::mutex read_mutex_;
  std::size_t read_ = 0;
  bool at_end_ = false;

  std::mutex turn_mutex_;
  std::condition_variable turn_ended_;
  std::size_t written_ = 0;
  bool failed_ = false;
};

}  // namespace

void tag_stream(const TaggerModel& tagger, SentenceReader& reader, SentenceWriter& writer,
                const StreamOptions& options) {
  Batches batches(tagger, reader, writer, options);
  std::vector<std::future<void>> others;
  for (int thread = 1; thread < options.batches_at_once; ++thread) {
    others.push_back(std::async(std::launch::async, [&] { batches.tag_until_the_end(); }));
  }
  batches.tag_until_the_end();
  for (std::future<void>& other : others) other.get();
}

}  // namespace tagger
