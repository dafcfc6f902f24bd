#include "tagger/model/word_pieces.hpp"

#include <algorithm>

#include "autodiff/core/create.hpp"

namespace tagger {

WordPieces::WordPieces(const NetworkSpec& spec)
    : tokenizer_(spec.pretrained->tokenizer),
      normalization_(spec.architecture.normalization),
      plain_quotes_(spec.architecture.plain_quotes) {
  const auto [ids, types, words] = tokenizer_.encode_words({"_"});
  const auto first = std::ranges::find(words, 0), end = std::find(first, words.end(), -1);
  if (first == end) throw ValueError("its tokenizer gives no piece for '_'");
  before_.assign(ids.begin(), ids.begin() + (first - words.begin()));
  after_.assign(ids.begin() + (end - words.begin()), ids.end());
  room_ = spec.pretrained->config.max_pieces() - std::ssize(before_) - std::ssize(after_);
  placeholder_.assign(ids.begin() + std::ssize(before_),
                      ids.begin() + std::ssize(before_) + std::min(end - first, room_));
}

ad::Ragged WordPieces::cut(std::span<const Word> words) const {
  const IdMap no_norms;
  std::vector<Index> ids, lengths;
  for (const Word& word : words) {
    const Spelling spelling(word, normalization_, no_norms, plain_quotes_);
    const std::vector<Index> own =
        tokenizer_.encode_words({spelling.form()}, {.special_pieces = false}).ids;
    lengths.push_back(std::min(std::ssize(own), room_));
    ids.insert(ids.end(), own.begin(), own.begin() + lengths.back());
  }
  return {ad::tensor(ids), ad::Layout(lengths)};
}

Windows WordPieces::windows(const ad::Ragged& pieces, const ad::Layout& sentences) const {
  const auto all = pieces.data().values<Index>();
  const auto starts = pieces.layout().offsets();
  std::vector<Index> ids, lengths, word_at_piece, piece_of_word;
  const auto add_window = [&](std::span<const Index> inner) {
    const Index place = std::ssize(ids) + std::ssize(before_);
    ids.insert(ids.end(), before_.begin(), before_.end());
    ids.insert(ids.end(), inner.begin(), inner.end());
    ids.insert(ids.end(), after_.begin(), after_.end());
    lengths.push_back(std::ssize(ids) - std::ssize(word_at_piece));
    word_at_piece.resize(ids.size(), -1);
    return place;
  };
  for (Index sentence = 0; sentence < sentences.count(); ++sentence) {
    const Index first_word = sentences.offsets()[sentence],
                end_word = sentences.offsets()[sentence + 1];
    const Index first = starts[first_word], last = starts[end_word];
    Index shift = 0, limit = first;  // the latest window gives the words that start before `limit`
    for (Index word = first_word; word < end_word; ++word) {
      if (starts[word] == starts[word + 1]) {
        piece_of_word.push_back(add_window(placeholder_));
        word_at_piece[piece_of_word.back()] = word;
        continue;
      }
      if (starts[word] >= limit) {
        // The words that are read from a window keep a quarter of it on either side.
        const Index begin = std::max(first, std::min(starts[word] - room_ / 4, last - room_));
        const Index end = std::min(last, begin + room_);
        shift = add_window(all.subspan(begin, end - begin)) - begin;
        limit = end == last ? end : end - room_ / 4;
        for (auto start = std::ranges::lower_bound(starts, begin); *start < end; ++start) {
          word_at_piece[*start + shift] = start - starts.begin();
        }
      }
      piece_of_word.push_back(starts[word] + shift);
    }
  }
  return {
      {ad::tensor(ids), ad::Layout(lengths)}, ad::tensor(word_at_piece), ad::tensor(piece_of_word)};
}

}  // namespace tagger
