// The losses that compare two arrays element by element, as formula.hpp describes. Each has a
// `name`, the names of its `operands`, a `value(a, b)`, and its slope in each operand.

struct BceWithLogits {
  static constexpr std::string_view name = "bce_with_logits";
  static constexpr std::array<std::string_view, 2> operands{"logits", "targets"};

  // Written for each sign of x, so that a confident, right answer does not cancel.
  template <class V>
  AUTODIFF_FORMULA V value(V x, V t) const {
    const V miss = select(x < 0, -t, 1 - t);
    return select(abs(miss) <= 0, V(0), x) * miss + log1p(exp(-abs(x)));
  }
  template <class V>
  AUTODIFF_FORMULA V slope_a(V x, V t) const {
    const V tail = sigmoid(-abs(x));
    return select(x < 0, tail - t, (1 - t) - tail);
  }
  template <class V>
  AUTODIFF_FORMULA V slope_b(V x, V /*t*/) const {
    return -x;
  }
};

struct SquaredError {
  static constexpr std::string_view name = "mse";
  static constexpr std::array<std::string_view, 2> operands{"x", "targets"};

  template <class V>
  AUTODIFF_FORMULA V value(V x, V t) const {
    return (x - t) * (x - t);
  }
  template <class V>
  AUTODIFF_FORMULA V slope_a(V x, V t) const {
    return 2 * (x - t);
  }
  template <class V>
  AUTODIFF_FORMULA V slope_b(V x, V t) const {
    return 2 * (t - x);
  }
};

struct LogLoss {
  static constexpr std::string_view name = "logloss";
  static constexpr std::array<std::string_view, 2> operands{"y_true", "y_pred"};
  static constexpr double epsilon = 1e-8;

  template <class V>
  AUTODIFF_FORMULA V value(V y, V p) const {
    return -y * log(p + V(epsilon)) - (1 - y) * log((1 - p) + V(epsilon));
  }
  template <class V>
  AUTODIFF_FORMULA V slope_a(V /*y*/, V p) const {
    return log(((1 - p) + V(epsilon)) / (p + V(epsilon)));
  }
  template <class V>
  AUTODIFF_FORMULA V slope_b(V y, V p) const {
    return (1 - y) / ((1 - p) + V(epsilon)) - y / (p + V(epsilon));
  }
};

using ElementLosses = FormulaList<BceWithLogits, LogLoss, SquaredError>;
