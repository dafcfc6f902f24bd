#include "tagger/training/splitter_corpus.hpp"

#include <algorithm>
#include <map>

#include "tagger/splitter/expansion.hpp"
#include "text/spaces.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

// Pieces of the neighbouring sentences that an example shows on each side. The network must see
// fewer, or it would learn that sentences end so far from the edge.
constexpr std::size_t context_pieces = 5;

// The share of sentences that are shown as if the text began or ended with them.
constexpr double share_at_an_edge = 0.15;

// Treebanks have little text in capitals, which would otherwise be split at random.
constexpr double share_in_capitals = 0.03;

// The end of a sentence without a full stop is rare and hard to see. So it is shown this many times
// more, each before the start of some other sentence.
constexpr int repeats_of_a_bare_end = 2;

// The pair counts that a piece is shown leave out its own part of the text, so that they are no
// more reliable in training than they will be on new text.
constexpr std::size_t folds = 10;

constexpr Index few_expansions = 64, max_expansions = 1024;

void learn_orthography(const SpacedText& source, Orthography& orthography) {
  // Rarer cuts between two letters, such as the one in "alot", are left to the expansions.
  constexpr double least_share_of_cuts = 0.05;
  std::map<int, PairCounts::Counts> letter_pairs;
  std::size_t spaced_tokens = 0, last_end = 0;
  int last_script = -1;
  for (const SpacedText::GoldToken& token : source.tokens) {
    const std::string_view form = token.span.in(source.text);
    if (token.span.begin > std::exchange(last_end, token.span.end)) last_script = -1;
    spaced_tokens += without_spaces(form) != form ? 1 : 0;
    for (std::size_t position = 0; position < form.size();) {
      const bool is_first = position == 0;
      const int script = script_of_letter(next_code_point(form, position));
      if (script >= 0 && script == last_script) {
        ++(is_first ? letter_pairs[script].parted : letter_pairs[script].joined);
      }
      last_script = script;
    }
  }
  for (const auto& [script, counts] : letter_pairs) {
    const auto all = static_cast<double>(counts.joined + counts.parted);
    if (static_cast<double>(counts.parted) > least_share_of_cuts * all)
      orthography.unspaced.insert(script);
  }
  if (spaced_tokens > 0) orthography.has_spaces_in_tokens = true;
}

/// The whole text as pieces, with what the splitter should say of each.
class TaggedPieces {
 public:
  TaggedPieces(const SpacedText& source, Orthography& orthography)
      : source_(source), spans_(find_pieces(source.text, orthography.unspaced)) {
    label();
    choose_expansions();
    count_pairs(orthography);
  }

  Corpus examples() && {
    ad::Rng rng(0);
    for (std::size_t begin = 0, end = 1; end <= spans_.size(); ++end) {
      const bool ends_sentence = pieces_[end - 1].cut == Cut::sentence || ends_paragraph(end - 1);
      // A pipe is answered at any line that ends like this, before the next is known.
      const bool may_end_line = has_space(end - 1) && ends_with_full_stop(form(end - 1));
      const bool is_at_edge = (ends_sentence || may_end_line) && rng.uniform() < share_at_an_edge;
      if (!ends_sentence && !is_at_edge) continue;
      const std::size_t before = rng.uniform() < share_at_an_edge ? 0 : context_pieces;
      add_example(begin, end, before, is_at_edge ? 0 : context_pieces,
                  rng.uniform() < share_in_capitals);
      if (!ends_paragraph(end - 1) && !ends_with_full_stop(form(end - 1))) {
        for (int i = 0; i < repeats_of_a_bare_end; ++i) add_bare_end(begin, end, random_start(rng));
      }
      begin = end;
    }
    Corpus corpus = std::move(words_).finish();
    corpus.columns = {std::move(cuts_), std::move(expansions_)};
    tags_.tags = source_.tags.strings();
    corpus.annotations = {std::move(tags_)};
    return corpus;
  }

 private:
  struct Piece {
    Cut cut = Cut::nothing;
    Index expansion = -1;  // for the last piece of a token: its rewrite, and later its script
    Index tag = -1;
    std::uint8_t pairing = 0;
  };

  [[nodiscard]] std::string_view form(std::size_t i) const { return spans_[i].in(source_.text); }

  [[nodiscard]] std::string_view gap(std::size_t i) const {
    return i + 1 == spans_.size() ? "\n"
                                  : Span{spans_[i].end, spans_[i + 1].begin}.in(source_.text);
  }
  [[nodiscard]] bool has_space(std::size_t i) const { return !gap(i).empty(); }
  [[nodiscard]] bool ends_paragraph(std::size_t i) const {
    return gap(i).find('\n') != gap(i).npos;
  }

  void label() {
    pieces_.resize(spans_.size());
    rewrites_.push_back({Letters("whole"), U"whole", std::ssize(spans_) + 2});  // so it comes first
    const std::span tokens = source_.tokens;
    for (std::size_t i = 0, first = 0, next = 0; i < spans_.size(); ++i) {
      pieces_[i].tag = tokens[next].tag;
      while (next < tokens.size() && tokens[next].span.end <= spans_[i].end) ++next;
      if (next == first || tokens[next - 1].span.end != spans_[i].end) continue;
      pieces_[i].cut = tokens[next - 1].ends_sentence ? Cut::sentence : Cut::token;
      pieces_[i].expansion = rewrite_of(tokens.subspan(first, next - first));
      first = next;
    }
  }

  // Of tokens that only meet inside pieces.
  Index rewrite_of(std::span<const SpacedText::GoldToken> tokens) {
    if (tokens.size() == 1 && tokens[0].words.empty()) return 0;
    std::string marked = tokens[0].words;
    for (std::size_t i = 0; tokens.size() > 1 && i < tokens.size(); ++i) {
      if (!tokens[i].words.empty()) return -1;
      marked.append(i > 0 ? 1 : 0, static_cast<char>(token_mark)) +=
          tokens[i].span.in(source_.text);
    }
    Letters whole(Span{tokens.front().span.begin, tokens.back().span.end}.in(source_.text));
    whole.written = whole.key;
    const std::u32string result = Letters(marked).key;
    const Index number = 1 + distinct_rewrites_.add(to_utf8(whole.key + U'\0' + result));
    if (number == std::ssize(rewrites_)) rewrites_.push_back({whole, result, 0});
    ++rewrites_[number].count;
    return number;
  }

  void choose_expansions() {
    const ChosenScripts chosen = choose_scripts(rewrites_, few_expansions, max_expansions);
    expansions_.tags = chosen.names;
    for (Piece& piece : pieces_) {
      if (piece.expansion >= 0) piece.expansion = chosen.of_rewrite[piece.expansion];
    }
  }

  void count_pairs(Orthography& orthography) {
    const std::vector<std::uint64_t> ids = PairCounts::ids(source_.text, spans_);
    const auto add = [&](std::size_t begin, std::size_t end, PairCounts& counts) {
      for (std::size_t i = begin; i < end; ++i) {
        if (ends_paragraph(i) || (has_space(i) && !orthography.has_spaces_in_tokens)) continue;
        counts.add(ids[i], pieces_[i].cut == Cut::nothing);
      }
    };
    add(0, ids.size(), orthography.pairs);
    for (std::size_t fold = 0; fold < folds; ++fold) {
      const std::size_t begin = ids.size() * fold / folds, end = ids.size() * (fold + 1) / folds;
      PairCounts own;
      add(begin, end, own);
      for (std::size_t i = begin; i < end; ++i) {
        const PairCounts::Counts all = orthography.pairs.find(ids[i]), left_out = own.find(ids[i]);
        pieces_[i].pairing =
            PairCounts::pairing({all.joined - left_out.joined, all.parted - left_out.parted});
      }
    }
  }

  // The pieces [begin, end), with up to so many before and after them.
  void add_example(std::size_t begin, std::size_t end, std::size_t before, std::size_t after,
                   bool in_capitals) {
    std::size_t first = begin, last = end;
    while (first > 0 && begin - first < before && !ends_paragraph(first - 1)) --first;
    while (last - end < after && !ends_paragraph(last - 1)) ++last;
    for (std::size_t i = first; i < last; ++i) {
      const Piece& piece = pieces_[i];
      const bool is_last = i + 1 == last, is_own = i >= begin && i < end;
      const std::string shown = in_capitals ? to_upper(form(i)) : std::string(form(i));
      add_piece({shown, is_last || has_space(i), is_last ? std::uint8_t{0} : piece.pairing},
                is_own ? &piece : nullptr);
    }
    words_.end_sentence();
  }

  // The end of the sentence [begin, end) before the one that starts at `next`.
  void add_bare_end(std::size_t begin, std::size_t end, std::size_t next) {
    const std::size_t last = std::min(next + context_pieces, spans_.size());
    for (std::size_t i = end - std::min(end - begin, context_pieces + 1); i < end; ++i) {
      add_piece({form(i), has_space(i), i + 1 == end ? std::uint8_t{0} : pieces_[i].pairing},
                i + 2 >= end ? &pieces_[i] : nullptr);
    }
    for (std::size_t i = next; i < last; ++i) {
      add_piece({form(i), has_space(i), pieces_[i].pairing}, i == next ? &pieces_[i] : nullptr);
    }
    words_.end_sentence();
  }

  // Without `labels`, it is only context.
  void add_piece(Word word, const Piece* labels) {
    words_.add(word);
    cuts_.values.push_back(labels != nullptr ? static_cast<Index>(labels->cut) : -1);
    expansions_.values.push_back(labels != nullptr ? labels->expansion : -1);
    tags_.values.push_back(labels != nullptr ? labels->tag : -1);
  }

  [[nodiscard]] std::size_t random_start(ad::Rng& rng) const {
    auto start = static_cast<std::size_t>(rng.uniform() * static_cast<double>(spans_.size() - 1));
    while (start > 0 && pieces_[start - 1].cut != Cut::sentence) --start;
    return start;
  }

  const SpacedText& source_;
  std::vector<Span> spans_;
  std::vector<Piece> pieces_;
  std::vector<Rewrite> rewrites_;
  StringCounter distinct_rewrites_;  // but the first

  CorpusBuilder words_;
  Labels cuts_{SplitterSpec::cuts, {cut_names.begin(), cut_names.end()}};
  Labels expansions_{SplitterSpec::expansions};
  Labels tags_{"splitter-joint"};
};

}  // namespace

Corpus splitter_corpus(const SpacedText& text, Orthography& orthography) {
  learn_orthography(text, orthography);
  return TaggedPieces(text, orthography).examples();
}

}  // namespace tagger
