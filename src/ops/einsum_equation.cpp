#include "ops/einsum_equation.hpp"

#include <algorithm>

namespace autodiff {
namespace {

constexpr std::string_view ellipsis = "...";

/// The labels of that many axes within `...`.
std::string_view unnamed_axes(std::size_t count) {
  constexpr std::string_view digits = "76543210";
  static_assert(digits.size() == Shape::max_rank);
  return digits.substr(digits.size() - count);
}

/// The number of letters in the subscripts of one operand, or of the output.
std::size_t count_letters(const Check& check, const std::string& subscripts) {
  std::string letters = subscripts;
  if (const auto at = letters.find(ellipsis); at != std::string::npos) letters.erase(at, 3);
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (!std::ranges::all_of(letters, is_letter)) {
    check.fail<ValueError>("the subscripts '{}' must be letters, with '...' at most once",
                           subscripts);
  }
  return letters.size();
}

std::string with_unnamed(std::string subscripts, std::size_t count) {
  const auto at = subscripts.find(ellipsis);
  return at == std::string::npos ? subscripts : subscripts.replace(at, 3, unnamed_axes(count));
}

std::string describe_label(char label) {
  if (label > '9') return fmt::format("'{}'", label);
  return fmt::format("axis {} of '...'", '0' - label - 1);
}

}  // namespace

Equation::Equation(const Check& check, std::string_view text, std::span<const Var> operands) {
  std::string left(text);
  std::erase(left, ' ');
  const auto arrow = left.find("->");
  if (arrow != std::string::npos) output = left.substr(arrow + 2);
  inputs.emplace_back();
  for (const char c : left.substr(0, arrow)) {
    if (c == ',') inputs.emplace_back();
    if (c != ',') inputs.back() += c;
  }
  if (inputs.size() != operands.size()) {
    check.fail<ValueError>("'{}' has subscripts for {} operands, but there are {}", text,
                           inputs.size(), operands.size());
  }

  sizes.fill(1);
  std::string all;
  std::size_t most_unnamed = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check.defined(fmt::format("operand {}", i), operands[i].value());
    const Shape& shape = operands[i].shape();
    const std::size_t letters = count_letters(check, inputs[i]), rank = shape.rank();
    if (letters > rank || (letters < rank && letters == inputs[i].size())) {
      check.fail<ShapeError>("operand {} is {}, but '{}' names {} axes", i, shape, inputs[i],
                             letters);
    }
    most_unnamed = std::max(most_unnamed, rank - letters);
    all += inputs[i] = with_unnamed(inputs[i], rank - letters);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const char label = inputs[i][axis];
      Index& size = sizes[static_cast<unsigned char>(label)];
      if (shape[axis] != shape[static_cast<int>(inputs[i].find(label))]) {
        check.fail<ShapeError>("operand {} is {}, so it has no diagonal along '{}'", i, shape,
                               label);
      }
      if (size != 1 && shape[axis] != 1 && shape[axis] != size) {
        check.fail<ShapeError>("{} has size {} in operand {}, but {} in an earlier one",
                               describe_label(label), shape[axis], i, size);
      }
      if (size == 1) size = shape[axis];
    }
  }

  if (arrow == std::string::npos) {
    output = ellipsis;
    for (char label = 'A'; label <= 'z'; ++label) {
      if (std::ranges::count(all, label) == 1) output += label;
    }
  }
  count_letters(check, output);
  output = with_unnamed(output, most_unnamed);
  for (const char label : output) {
    if (!has_label(all, label)) check.fail<ValueError>("no operand has the output's '{}'", label);
    if (std::ranges::count(output, label) > 1) {
      check.fail<ValueError>("the output has '{}' twice", label);
    }
  }
}

std::vector<Index> Equation::sizes_of(std::string_view labels) const {
  std::vector<Index> result;
  for (const char label : labels) result.push_back(size_of(label));
  return result;
}

}  // namespace autodiff
