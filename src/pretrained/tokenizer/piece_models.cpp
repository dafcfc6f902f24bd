// The three ways to cut a word into pieces.

#include <algorithm>
#include <limits>
#include <memory>
#include <queue>
#include <unordered_map>

#include "pretrained/tokenizer/steps.hpp"
#include "text/utf8.hpp"

namespace autodiff::pretrained {
namespace {

class Vocabulary {
 public:
  static constexpr std::size_t max_piece_bytes = 1024;

  Vocabulary() = default;

  /// From an object of pieces and their ids.
  explicit Vocabulary(const Json& json) {
    if (!json.is_object()) throw FileError("its vocab is not an object");
    for (const auto& [piece, id] : json.items()) add(piece, piece_id(id));
  }

  void add(const std::string& piece, Index id) {
    if (piece.size() > max_piece_bytes)
      fail<FileError>("a piece has more than {} bytes", max_piece_bytes);
    ids_[piece] = id;
    size = std::max(size, id + 1);
    longest = std::max(longest, piece.size());
  }

  /// -1 if it is not there.
  [[nodiscard]] Index find(std::string_view piece) const {
    const auto found = ids_.find(piece);
    return found == ids_.end() ? -1 : found->second;
  }

  [[nodiscard]] Index at(std::string_view piece) const {
    if (const Index id = find(piece); id >= 0) return id;
    fail<FileError>("its vocab lacks {}", in_quotes(piece));
  }

  Index size = 0;
  std::size_t longest = 0;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, Index, Hash, std::equal_to<>> ids_;
};

bool ends_code_point(std::string_view word, std::size_t end) {
  return end == word.size() || text::begins_code_point(word[end]);
}

/// BERT's: the longest piece that fits, again and again. If none does, the whole word is unknown.
struct WordPiece {
  explicit WordPiece(const Json& json)
      : vocabulary(member(json, "vocab")),
        unknown(vocabulary.at(value_of<std::string>(json, "unk_token"))),
        prefix(value_or<std::string>(json, "continuing_subword_prefix", "##")),
        max_characters(whole_number(value_or<Json>(json, "max_input_chars_per_word", 100),
                                    "max_input_chars_per_word", 0,
                                    std::numeric_limits<Index>::max())) {}

  void cut(std::string_view word, std::vector<Index>& ids) const {
    if (std::ranges::count_if(word, text::begins_code_point) > max_characters)
      return ids.push_back(unknown);
    const std::size_t first = ids.size();
    for (std::string piece; !word.empty(); piece = prefix) {
      std::size_t end = std::min(word.size(), vocabulary.longest);
      piece += word.substr(0, end);
      for (; end > 0 && !(ends_code_point(word, end) && vocabulary.find(piece) >= 0); --end)
        piece.pop_back();
      if (end == 0) {
        ids.resize(first);
        return ids.push_back(unknown);
      }
      ids.push_back(vocabulary.find(piece));
      word.remove_prefix(end);
    }
  }

  Vocabulary vocabulary;
  Index unknown;
  std::string prefix;
  Index max_characters;
};

/// RoBERTa's: from single characters, join the neighbours whose merge was learnt first.
struct BytePairs {
  struct Merge {
    Index rank;
    Index id;
  };

  explicit BytePairs(const Json& json) : vocabulary(member(json, "vocab")) {
    require(json, "dropout", 0);
    require(json, "continuing_subword_prefix", "");
    require(json, "end_of_word_suffix", "");
    for (const char* key : {"fuse_unk", "byte_fallback", "ignore_merges"})
      require(json, key, false);
    if (!member(json, "unk_token").is_null())
      unknown = vocabulary.find(value_of<std::string>(json, "unk_token"));
    for (Index rank = 0; const Json& merge : items_of(json, "merges")) {
      const auto [left, right] = halves_of(merge);
      merges[key_of(vocabulary.at(left), vocabulary.at(right))] = {rank++,
                                                                   vocabulary.at(left + right)};
    }
  }

  /// It is either a list of two, or one text with a space.
  static std::pair<std::string, std::string> halves_of(const Json& merge) {
    if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string()) {
      return {merge[0].get<std::string>(), merge[1].get<std::string>()};
    }
    const std::string both = merge.is_string() ? merge.get<std::string>() : "";
    const std::size_t space = both.find(' ');
    if (space == std::string::npos)
      fail<FileError>("the merge {} is not a pair", in_quotes(merge.dump()));
    return {both.substr(0, space), both.substr(space + 1)};
  }

  static Index key_of(Index left, Index right) { return left << 32 | right; }

  void cut(std::string_view word, std::vector<Index>& ids) const {
    struct Symbol {
      Index id;  // -1 once it is part of the one before
      Index before;
      Index after;
    };
    std::vector<Symbol> symbols;
    while (!word.empty()) {
      const std::string_view code = text::first_code_points(word, 1);
      const Index own = vocabulary.find(code), id = own >= 0 ? own : unknown,
                  place = std::ssize(symbols);
      if (id >= 0) symbols.push_back({id, place - 1, place + 1});
      word.remove_prefix(code.size());
    }
    const auto merge_at = [&](Index place) -> const Merge* {
      if (place < 0 || symbols[place].id < 0 || symbols[place].after == std::ssize(symbols))
        return nullptr;
      const auto found = merges.find(key_of(symbols[place].id, symbols[symbols[place].after].id));
      return found == merges.end() ? nullptr : &found->second;
    };
    using Candidate = std::pair<Index, Index>;  // a rank, and a place
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
    const auto offer = [&](Index place) {
      if (const Merge* merge = merge_at(place)) queue.emplace(merge->rank, place);
    };
    for (Index place = 0; place < std::ssize(symbols); ++place) offer(place);
    while (!queue.empty()) {
      const auto [rank, place] = queue.top();
      queue.pop();
      const Merge* merge = merge_at(place);
      if (merge == nullptr || merge->rank != rank) continue;
      Symbol &left = symbols[place], &right = symbols[left.after];
      left = {merge->id, left.before, right.after};
      right.id = -1;
      if (left.after < std::ssize(symbols)) symbols[left.after].before = place;
      offer(left.before);
      offer(place);
    }
    for (const Symbol& symbol : symbols) {
      if (symbol.id >= 0) ids.push_back(symbol.id);
    }
  }

  Vocabulary vocabulary;
  Index unknown = -1;
  std::unordered_map<Index, Merge> merges;
};

/// XLM-RoBERTa's: the pieces with the best sum of scores. Unknown neighbours become one piece.
struct Unigram {
  explicit Unigram(const Json& json) {
    require(json, "byte_fallback", false);
    for (const Json& entry : items_of(json, "vocab")) {
      if (!entry.is_array() || entry.size() != 2 || !entry[0].is_string() ||
          !entry[1].is_number()) {
        fail<FileError>("{} is not a piece and its score", in_quotes(entry.dump()));
      }
      vocabulary.add(entry[0].get<std::string>(), std::ssize(scores));
      scores.push_back(entry[1].get<double>());
    }
    unknown = whole_number(member(json, "unk_id"), "unk_id", 0, vocabulary.size - 1);
    unknown_score = std::ranges::min(scores) - 10;
  }

  void cut(std::string_view word, std::vector<Index>& ids) const {
    struct Path {  // the best one to a byte, by its last piece
      double score = 0;
      std::size_t start = 0;
      Index id = -1;
    };
    std::vector<Path> best(word.size() + 1);
    for (std::size_t start = 0, next = 0; start < word.size(); start = next) {
      text::next_code_point(word, next);
      for (std::size_t end = next;
           end <= std::max(next, std::min(word.size(), start + vocabulary.longest)); ++end) {
        const Index id =
            ends_code_point(word, end) ? vocabulary.find(word.substr(start, end - start)) : -1;
        if (id < 0 && end > next) continue;
        const double score = best[start].score + (id < 0 ? unknown_score : scores[id]);
        if (best[end].id < 0 || score > best[end].score)
          best[end] = {score, start, id < 0 ? unknown : id};
      }
    }
    std::vector<Index> backwards;
    for (std::size_t end = word.size(); end > 0; end = best[end].start) {
      const Index id = best[end].id;
      if (id != unknown || backwards.empty() || backwards.back() != unknown)
        backwards.push_back(id);
    }
    ids.insert(ids.end(), backwards.rbegin(), backwards.rend());
  }

  Vocabulary vocabulary;
  std::vector<double> scores;
  Index unknown = 0;
  double unknown_score = 0;
};

template <class Kind>
PieceModel piece_model(const Json& json) {
  const auto model = std::make_shared<const Kind>(json);
  return {[model](std::string_view word, std::vector<Index>& ids) { model->cut(word, ids); },
          model->vocabulary.size};
}

}  // namespace

PieceModel read_piece_model(const Json& json) {
  // Older files leave the type out.
  const char* likely = json.contains("merges")   ? "BPE"
                       : json.contains("unk_id") ? "Unigram"
                                                 : "WordPiece";
  const auto type = value_or<std::string>(json, "type", likely);
  if (type == "WordPiece") return piece_model<WordPiece>(json);
  if (type == "BPE") return piece_model<BytePairs>(json);
  if (type == "Unigram") return piece_model<Unigram>(json);
  refuse(json, "type");
}

}  // namespace autodiff::pretrained
