// Activations with exponential or algebraic tails, arranged so that nothing overflows or cancels in
// either tail. See activations-inl.hpp.

/// Every exponential tail is 0 by here. Bounding x by it keeps infinity * 0 out of the formulas.
inline constexpr double far = 1000;

/// sigmoid(x) and its slope, from one exponential.
template <class V>
struct Logistic {
  AUTODIFF_FORMULA explicit Logistic(V x) {
    const V decay = exp(-abs(x));
    const V upper = 1 / (1 + decay);
    const V lower = decay * upper;
    value = select(x < 0, lower, upper);
    slope = lower * upper;
  }

  V value;
  V slope;
};

/// e^(-rate x^2) for a rate that is a power of two, corrected for the rounding of x^2.
template <class V>
AUTODIFF_FORMULA V bell(V x, double rate) {
  const V a = at_most(abs(x), V(far));
  const V rough = exp(V(-rate) * (a * a));
  return mul_add(rough, V(-rate) * square_error(a), rough);
}

struct Sigmoid {
  static constexpr std::string_view name = "sigmoid";
  static constexpr bool slope_from_output = true;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return sigmoid(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V y) const {
    return DSigmoid().value(y);
  }
};

struct Tanh {
  static constexpr std::string_view name = "tanh";
  static constexpr bool slope_from_output = true;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return tanh(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V y) const {
    return DTanh().value(y);
  }
};

/// The tape's sigmoid and tanh keep x, since an output that has rounded to 1 has lost its slope.
struct SigmoidKeepingInput : Sigmoid {
  static constexpr bool slope_from_output = false;

  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return Logistic(x).slope;
  }
};

struct TanhKeepingInput : Tanh {
  static constexpr bool slope_from_output = false;

  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return 4 * Logistic(2 * between(x, -far, far)).slope;
  }
};

struct SechSq {
  static constexpr std::string_view name = "sechsq";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return TanhKeepingInput().slope(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return -2 * value(x) * tanh(x);
  }
};

struct Softplus {
  static constexpr std::string_view name = "softplus";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return at_least(x, V(0)) + log1p_decay(abs(x));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return sigmoid(x);
  }
};

struct LogSigmoid {
  static constexpr std::string_view name = "log_sigmoid";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return -Softplus().value(-x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return sigmoid(-x);
  }
};

struct Elu {
  static constexpr std::string_view name = "elu";
  double alpha;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return select(x > 0, x, V(alpha) * expm1(at_most(x, V(0))));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return select(x > 0, V(1), V(alpha) * exp(-abs(x)));
  }
};

struct Swish {
  static constexpr std::string_view name = "swish";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return at_least(x, V(-far)) * sigmoid(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    const Logistic gate(x);
    return mul_add(between(x, -far, far), gate.slope, gate.value);
  }
};

/// With e = e^x and n = e (e + 2), tanh(log1p(e)) = n / (n + 2).
struct Mish {
  static constexpr std::string_view name = "mish";
  static constexpr double saturated = 21;  // the slope rounds to 1, and n still fits a float
  double threshold;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    const V e = exp(at_most(x, V(saturated)));
    const V n = e * (e + 2);
    return select(x >= V(threshold), x, at_least(x, V(-far)) * (n / (n + 2)));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    const V bounded = between(x, -far, saturated);
    const V e = exp(bounded);
    const V n = e * (e + 2);
    const V r = 1 / (n + 2);
    return select(x >= V(threshold), V(1), r * mul_add(4 * bounded * r, e * (e + 1), n));
  }
};

/// With a = |x| and s = sqrt(1 + a^2), dish(x) = relu(x) - a / (2 s (s + a)).
struct Dish {
  static constexpr std::string_view name = "dish";
  static constexpr double large = 1e9;  // s rounds to a, and s^4 still fits a float

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    const V a = at_most(abs(x), V(large));
    const V s = sqrt(mul_add(a, a, V(1)));
    const auto is_large = abs(x) > V(large);
    return at_least(x, V(0)) -
           select(is_large, V(0.25), a) / select(is_large, abs(x), 2 * s * (s + a));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    const V a = at_most(abs(x), V(large));
    const V square = mul_add(a, a, V(1));
    const V s = sqrt(square);
    const auto is_large = abs(x) > V(large);  // the tail is -1 / (4 x^2), and x^2 may overflow
    const V ratio =
        select(is_large, V(0.5), 1 - a * s) / select(is_large, x, 2 * square * s * (s + a));
    const V left = select(is_large, -ratio * ratio, ratio);
    return select(x < 0, left, 1 - left);
  }
};

struct Erf {
  static constexpr std::string_view name = "erf";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return erf(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return V(2 * std::numbers::inv_sqrtpi) * bell(x, 1);
  }
};

/// With a = |x|, the normal distribution's tail is Phi(-a) = e^(-a^2 / 2) erfcx(a / sqrt(2)) / 2.
struct Gelu {
  static constexpr std::string_view name = "gelu";
  static constexpr double root_half = std::numbers::sqrt2 / 2;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    const V a = at_most(abs(x), V(far));
    return mul_add(V(-0.5) * a * erfcx(V(root_half) * a), bell(x, 0.5), at_least(x, V(0)));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    const V z = V(root_half) * at_most(abs(x), V(far));
    const V left = bell(x, 0.5) * (V(0.5) * erfcx(z) - V(std::numbers::inv_sqrtpi) * z);
    return select(x < 0, left, 1 - left);
  }
};

/// (1 + tanh(u)) / 2 = sigmoid(2 u), and 2 u = x (linear + cubic x^2).
struct GeluApprox {
  static constexpr std::string_view name = "gelu_approx";
  static constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double cubic = 0.044715 * linear;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    const V z = between(x, -far, far);
    return at_least(x, V(-far)) * sigmoid(z * mul_add(z * z, V(cubic), V(linear)));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V unbounded) const {
    const V x = between(unbounded, -far, far);
    const Logistic gate(x * mul_add(x * x, V(cubic), V(linear)));
    return mul_add(x * mul_add(x * x, V(3 * cubic), V(linear)), gate.slope, gate.value);
  }
};
