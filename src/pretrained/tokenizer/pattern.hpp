#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct URegularExpression;

namespace autodiff::pretrained {

/// One of ICU's regular expressions, for UTF-8. Any number of threads may use it.
class Pattern {
 public:
  /// Throws FileError if it is not one.
  explicit Pattern(std::string_view expression, bool is_literal = false);

  /// The matches that are not empty, as views of the text.
  [[nodiscard]] std::vector<std::string_view> find_all(std::string_view text) const;

  /// The text with `by` in place of each of those.
  [[nodiscard]] std::string replace_all(std::string_view text, std::string_view by) const;

 private:
  std::shared_ptr<const URegularExpression> compiled_;
};

}  // namespace autodiff::pretrained
