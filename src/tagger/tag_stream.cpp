#include "tagger/tag_stream.hpp"

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>

namespace tagger {
namespace {

// `storage` keeps its sentences from batch to batch, so that their memory is reused.
std::span<const Sentence> read_batch(SentenceReader& reader, std::size_t limit,
                                     std::vector<Sentence>& storage, bool& at_end) {
  // Each Sentence keeps its largest capacity, so free them once the total is too large.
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

/// Lets any number of threads tag a batch each. They read in turn, and output stays in order: a
/// batch that finishes early is written by the thread that finishes the batch before it, so no
/// thread waits for a slower one. A failure is raised in order too, after all earlier batches are
/// written.
class Batches {
 public:
  Batches(const TaggerModel& tagger, SentenceReader& reader, SentenceWriter& writer,
          const StreamOptions& options)
      : tagger_(tagger),
        reader_(reader),
        writer_(writer),
        options_(options),
        ring_(2 * std::max(options.batches_at_once, 1) - 1) {}

  void tag_until_the_end() {
    for (std::unique_lock reading(read_mutex_); wait_for_room(); reading.lock()) {
      Batch& batch = ring_[read_++ % ring_.size()];
      try {
        bool at_end = false;
        batch.sentences = read_batch(reader_, std::max<std::size_t>(options_.batch_sentences, 1),
                                     batch.storage, at_end);
        if (at_end) at_end_ = true;
        reading.unlock();
        WordBatch words;
        for (const Sentence& sentence : batch.sentences) words.add(sentence);
        batch.prediction.emplace(tagger_.predict(words, options_.predict));
      } catch (...) {
        at_end_ = true;
        if (reading) reading.unlock();
        batch.failure = std::current_exception();
      }
      write_in_order(batch);
    }
  }

 private:
  struct Batch {
    std::vector<Sentence> storage;
    std::span<const Sentence> sentences;
    std::optional<Prediction> prediction;
    std::exception_ptr failure;
    bool is_ready = false;
  };

  /// False if there is nothing more to read.
  bool wait_for_room() {
    std::unique_lock lock(write_mutex_);
    room_made_.wait(lock, [&] { return at_end_ || read_ - written_ < ring_.size(); });
    return !at_end_;
  }

  void write_in_order(Batch& batch) {
    const std::scoped_lock lock(write_mutex_);
    batch.is_ready = true;
    room_made_.notify_all();  // they wake once the lock is free
    for (; ring_[written_ % ring_.size()].is_ready; ++written_) {
      Batch& next = ring_[written_ % ring_.size()];
      next.is_ready = false;  // stays false on failure, which stops all later writing
      try {
        if (!next.prediction) std::rethrow_exception(next.failure);
        write(next.sentences, *next.prediction);
      } catch (...) {
        at_end_ = true;
        throw;
      }
      next.prediction.reset();
    }
  }

  void write(std::span<const Sentence> batch, const Prediction& prediction) {
    std::size_t first = 0;
    for (const Sentence& sentence : batch) {
      writer_.write(sentence, prediction.words(first, sentence.size()));
      first += sentence.size();
    }
    writer_.flush();
  }

  const TaggerModel& tagger_;
  SentenceReader& reader_;
  SentenceWriter& writer_;
  StreamOptions options_;

  std::vector<Batch> ring_;  // those that are read and not yet written
  std::atomic<bool> at_end_ = false;

  std::mutex read_mutex_;
  std::size_t read_ = 0;

  std::mutex write_mutex_;
  std::condition_variable room_made_;
  std::size_t written_ = 0;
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
