#include "autodiff/ops/einsum.hpp"

#include <algorithm>
#include <limits>

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/diagonal.hpp"
#include "autodiff/ops/matmul.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/ops/shaping.hpp"
#include "ops/composition.hpp"
#include "ops/einsum_equation.hpp"
#include "ops/promotion.hpp"

namespace autodiff {
namespace {

Var with_sizes(const Var& x, const std::vector<Index>& sizes) {
  return std::ranges::equal(x.shape(), sizes) ? x : reshape(x, Shape(sizes));
}

/// The labels that `others` has too; or, if not `shared`, those that it lacks.
std::string among(std::string labels, std::string_view others, bool shared = true) {
  std::erase_if(labels, [&](char label) { return has_label(others, label) != shared; });
  return labels;
}

/// A value with a different label for each axis, none of size 1.
struct Term {
  Var value;
  std::string labels;

  [[nodiscard]] Var ordered(std::string_view wanted) const {
    if (wanted == labels) return value;
    std::vector<int> order;
    for (const char label : wanted) order.push_back(static_cast<int>(labels.find(label)));
    return transpose(value, order);
  }
};

class Contraction {
 public:
  Contraction(const Equation& equation, std::span<const Var> operands) : equation_(equation) {
    const auto real = std::ranges::find_if(operands, is_real, &Var::dtype);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Var& x = operands[i];
      const bool is_promoted = real != operands.end() && !is_real(x.dtype());
      terms_.push_back(term_of(is_promoted ? cast(x, real->dtype()) : x, equation.inputs[i]));
    }
    for (std::size_t i = 0; i < terms_.size(); ++i) sum_unshared(terms_[i], needed_beside(i, i));
  }

  Var result() {
    while (terms_.size() > 1) {
      const auto [i, j] = cheapest_pair();
      terms_[i] = product_of(terms_[i], terms_[j], needed_beside(i, j));
      terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(j));
    }
    const std::string& output = equation_.output;
    return with_sizes(terms_[0].ordered(among(output, terms_[0].labels)),
                      equation_.sizes_of(output));
  }

 private:
  /// Drops the axes of size 1, which makes them broadcast, and takes the diagonals.
  static Term term_of(const Var& x, std::string_view labels) {
    Term term;
    std::vector<Index> sizes;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.shape(axis) == 1) continue;
      term.labels += labels[axis];
      sizes.push_back(x.shape(axis));
    }
    term.value = with_sizes(x, sizes);
    for (const char label : labels) {
      const auto first = term.labels.find(label), last = term.labels.rfind(label);
      if (first == last) continue;
      term.value = diagonal(term.value, 0, static_cast<int>(first), static_cast<int>(last));
      term.labels.erase(last, 1).erase(first, 1) += label;
    }
    return term;
  }

  static void sum_unshared(Term& term, std::string_view needed) {
    std::vector<int> axes;
    for (int axis = 0; axis < term.value.rank(); ++axis) {
      if (!has_label(needed, term.labels[axis])) axes.push_back(axis);
    }
    if (!axes.empty()) term = {sum(term.value, axes), among(term.labels, needed)};
  }

  /// The labels of the output, and of all terms but these two.
  [[nodiscard]] std::string needed_beside(std::size_t i, std::size_t j) const {
    std::string labels = equation_.output;
    for (std::size_t k = 0; k < terms_.size(); ++k) {
      if (k != i && k != j) labels += terms_[k].labels;
    }
    return labels;
  }

  [[nodiscard]] Index count_of(std::string_view labels) const {
    return Shape(equation_.sizes_of(labels)).size();
  }

  /// The pair with the fewest multiplications. One that shares no label comes last.
  [[nodiscard]] std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::pair<std::size_t, std::size_t> best{0, 1};
    std::pair least(true, std::numeric_limits<double>::infinity());
    for (std::size_t j = 1; j < terms_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const std::string &a = terms_[i].labels, &b = terms_[j].labels;
        const std::pair cost(
            among(a, b).empty(),
            static_cast<double>(count_of(a)) * static_cast<double>(count_of(among(b, a, false))));
        if (cost < least) best = {i, j};
        least = std::min(least, cost);
      }
    }
    return best;
  }

  /// Without a label to sum, each term's axes just broadcast over the other's.
  [[nodiscard]] Term broadcast_product(const Term& a, const Term& b) const {
    const std::string both = a.labels + among(b.labels, a.labels, false);
    const std::string labels = terms_.size() == 2 ? among(equation_.output, both) : both;
    const auto spread = [&](const Term& term) {
      std::vector<Index> sizes;
      for (const char label : labels) {
        sizes.push_back(has_label(term.labels, label) ? equation_.size_of(label) : 1);
      }
      return with_sizes(term.ordered(among(labels, term.labels)), sizes);
    };
    return {spread(a) * spread(b), labels};
  }

  /// One matrix product: (batch, rows, depth) times (batch, depth, columns).
  [[nodiscard]] Term product_of(const Term& a, const Term& b, std::string_view needed) const {
    const std::string shared = among(a.labels, b.labels);
    const std::string batch = among(shared, needed), depth = among(shared, needed, false);
    const std::string rows = among(a.labels, shared, false),
                      columns = among(b.labels, shared, false);
    if (depth.empty()) return broadcast_product(a, b);
    // The other way round may spare transposing the result.
    if (needed.find_first_of(columns) < needed.find_first_of(rows)) return product_of(b, a, needed);

    const auto matrices = [&](const Term& term, const std::string& down,
                              const std::string& across) {
      std::vector<Index> sizes{count_of(down), count_of(across)};
      if (!batch.empty()) sizes.insert(sizes.begin(), count_of(batch));
      return with_sizes(term.ordered(batch + down + across), sizes);
    };
    const GemmOptions options{a.labels == depth + rows, b.labels == columns + depth};
    const Var y =
        !batch.empty()
            ? matmul(matrices(a, rows, depth), matrices(b, depth, columns))
            : gemm(options.transpose_a ? matrices(a, depth, rows) : matrices(a, rows, depth),
                   options.transpose_b ? matrices(b, columns, depth) : matrices(b, depth, columns),
                   options);
    const std::string labels = batch + rows + columns;
    return {with_sizes(y, equation_.sizes_of(labels)), labels};
  }

  const Equation& equation_;
  std::vector<Term> terms_;
};

}  // namespace

Var einsum(std::string_view equation, std::span<const Var> operands) {
  return with_context("einsum", [&] {
    const Equation parsed(Check("einsum"), equation, operands);
    Var y = Contraction(parsed, operands).result();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Var& x = operands[i];
      const bool has_its_rows = x.layout().defined() && y.rank() > 0 &&
                                parsed.inputs[i][0] == parsed.output[0] && x.shape(0) == y.shape(0);
      if (has_its_rows) return y.with_layout(x.layout());
    }
    return y;
  });
}

static Var dot_of_vars(const Var& a, const Var& b) {
  return with_context("dot", [&] {
    if (a.rank() == 0 || b.rank() == 0) return a * b;
    if (a.rank() == 1 || b.rank() <= 2) return matmul(a, b);
    if (a.shape(-1) != b.shape(-2)) {
      fail<ShapeError>("the inner sizes of a {} and b {} differ", a.shape(), b.shape());
    }
    const std::string of_a("abcdefg", a.rank() - 1), of_b("hijklm", b.rank() - 2);
    return einsum(of_a + "x," + of_b + "xz", a, b);
  });
}

Var dot(const Operand& a, const Operand& b) {
  return std::apply(dot_of_vars, detail::OperandAccess::vars("dot", Use::arithmetic, a, b));
}

Var outer(const Var& a, const Var& b) {
  return with_context("outer", [&] {
    if (a.rank() == 0 || b.rank() == 0) fail<ShapeError>("an operand is a scalar");
    return expand_dims(a, -1) * expand_dims(b, -2);
  });
}

Var trace(const Var& a, Index offset) {
  return with_context("trace", [&] { return sum(diagonal(a, offset), -1); });
}

Var cross(const Var& a, const Var& b, int axis) {
  return with_context("cross", [&] {
    const Shape& longer = a.rank() < b.rank() ? b.shape() : a.shape();
    const int from_end = longer.resolve(axis) - longer.rank();
    if (a.shape(from_end) != 3 || b.shape(from_end) != 3) {
      fail<ShapeError>("axis {} must have size 3, but a is {} and b is {}", axis, a.shape(),
                       b.shape());
    }
    const auto next = [&](const Var& x) { return roll(x, -1, from_end); };
    return next(a * next(b) - next(a) * b);
  });
}

Var kron(const Var& a, const Var& b) {
  return with_context("kron", [&] {
    // Each axis of a goes before that of b. Axes of size 1 are left out, to stay within the ranks.
    std::vector<Index> of_a, of_b, sizes;
    for (int axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis) {
      const Index m = -axis <= a.rank() ? a.shape(axis) : 1,
                  n = -axis <= b.rank() ? b.shape(axis) : 1;
      for (const auto& [in_a, in_b] : {std::pair<Index, Index>(m, 1), {1, n}}) {
        if (in_a * in_b == 1) continue;
        of_a.push_back(in_a);
        of_b.push_back(in_b);
      }
      sizes.push_back(m * n);
    }
    return with_sizes(with_sizes(a, of_a) * with_sizes(b, of_b), sizes);
  });
}

}  // namespace autodiff
