#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace autodiff::text {

/// Splits a line of raw text into words and sentences by Unicode's rules (UAX #29), which suit no
/// language in particular. URLs, e-mail addresses, #tags, @names and runs such as "..." stay whole.
class TextSplitter {
 public:
  struct Word {
    std::string_view form;
    bool space_after;  ///< True at the end of the line.
    bool ends_sentence;
  };

  TextSplitter();
  ~TextSplitter();

  /// The line is valid UTF-8, and must last until its words have been taken.
  void start(std::string_view line);

  [[nodiscard]] bool at_end() const { return unspaced_.empty(); }

  /// Takes the next word. The line's last ends a sentence only after a full stop or the like.
  Word next();

 private:
  class Boundaries;

  void start_unspaced();
  [[nodiscard]] std::size_t word_size();

  std::unique_ptr<Boundaries> words_;      // within a run without spaces
  std::unique_ptr<Boundaries> sentences_;  // within the line
  std::string_view line_;
  std::string_view unspaced_;  // what is left of the run
  std::string_view rest_;      // of the line, after the run
};

}  // namespace autodiff::text
