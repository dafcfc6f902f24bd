// The mathematical functions that have a `name` and a `value`, but no slope kernel. See
// formula.hpp.

// A function that the backend has under the same name.
#define AUTODIFF_BACKEND_FUNCTION(Formula, function)    \
  struct Formula {                                      \
    static constexpr std::string_view name = #function; \
    template <class... V>                               \
    AUTODIFF_FORMULA auto value(V... x) const {         \
      return function(x...);                            \
    }                                                   \
  }

AUTODIFF_BACKEND_FUNCTION(Acos, acos);
AUTODIFF_BACKEND_FUNCTION(Acosh, acosh);
AUTODIFF_BACKEND_FUNCTION(Asin, asin);
AUTODIFF_BACKEND_FUNCTION(Asinh, asinh);
AUTODIFF_BACKEND_FUNCTION(Atan, atan);
AUTODIFF_BACKEND_FUNCTION(Atan2, atan2);
AUTODIFF_BACKEND_FUNCTION(Atanh, atanh);
AUTODIFF_BACKEND_FUNCTION(Ceil, ceil);
AUTODIFF_BACKEND_FUNCTION(Cosh, cosh);
AUTODIFF_BACKEND_FUNCTION(Erfc, erfc);
AUTODIFF_BACKEND_FUNCTION(Expm1, expm1);
AUTODIFF_BACKEND_FUNCTION(Floor, floor);
AUTODIFF_BACKEND_FUNCTION(Hypot, hypot);
AUTODIFF_BACKEND_FUNCTION(LGamma, lgamma);
AUTODIFF_BACKEND_FUNCTION(Log10, log10);
AUTODIFF_BACKEND_FUNCTION(Log1p, log1p);
AUTODIFF_BACKEND_FUNCTION(Log2, log2);
AUTODIFF_BACKEND_FUNCTION(Sinh, sinh);
AUTODIFF_BACKEND_FUNCTION(Tan, tan);
AUTODIFF_BACKEND_FUNCTION(TensorPow, pow);
AUTODIFF_BACKEND_FUNCTION(Trunc, trunc);

#undef AUTODIFF_BACKEND_FUNCTION

struct Round {
  static constexpr std::string_view name = "round";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return rint(x);
  }
};

struct Sign {
  static constexpr std::string_view name = "sign";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return select(x > 0, V(1), select(x < 0, V(-1), abs(x)));
  }
};

struct Rsqrt {
  static constexpr std::string_view name = "rsqrt";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return 1 / sqrt(x);
  }
};

struct Digamma {
  static constexpr std::string_view name = "digamma";

  /// The coefficients start with the constant term.
  template <class V, class... Higher>
  AUTODIFF_FORMULA static V series(V x, double lowest, Higher... higher) {
    if constexpr (sizeof...(higher) == 0) {
      return V(lowest);
    } else {
      return mul_add(series(x, higher...), x, V(lowest));
    }
  }

  /// Up to 10, x steps into [1, 2] by psi(x + 1) = psi(x) + 1 / x. The fit there is a multiple of
  /// the distance to the root, which keeps the relative accuracy.
  template <class V>
  AUTODIFF_FORMULA static V of_small(V x) {
    V steps = select(x < 1, V(-1), V(0));  // their sum is this over `divisor`
    V divisor = select(x < 1, x, V(1));
    x = select(x < 1, x + 1, x);
    for (int step = 0; step < 8; ++step) {
      const auto goes_on = x > 2;
      x = select(goes_on, x - 1, x);
      steps = select(goes_on, mul_add(steps, x, divisor), steps);
      divisor = select(goes_on, divisor * x, divisor);
    }
    constexpr double root = 1.4616321449683622;
    constexpr double short_root = static_cast<float>(root);
    const V distance = ((x - V(short_root)) - V(root - short_root)) - V(9.549995429965697e-17);
    const V fit = series(x - V(1.5), 1.4265838140477494, 0.31561474410964213, -0.06281369492029978,
                         0.017935099659918786, -0.005921836372897031, 0.0021055245446859176,
                         -0.0007808824168024009, 0.0002971386992203237, -0.00011492336176934886,
                         4.4925108689132856e-05, -1.7694365857968033e-05, 7.000115165772718e-06,
                         -2.745020735209861e-06, 1.092012498099367e-06, -5.1758163215571e-07,
                         2.0651639995273118e-07);
    return steps / divisor + distance * fit / x;
  }

  template <class V>
  AUTODIFF_FORMULA static V of_large(V x) {
    const V r = 1 / x;
    return log(x) - r * mul_add(r,
                                series(r * r, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240,
                                       1.0 / 132, -691.0 / 32760, 1.0 / 12),
                                V(0.5));
  }

  /// Below 0 it is psi(1 - x) - pi / tan(pi x).
  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    constexpr double pi = std::numbers::pi;
    const V z = select(x < 0, 1 - x, x);
    const V y = select(z < 10, of_small(at_most(z, V(10))), of_large(at_least(z, V(10))));
    const V negative = select(x < 0, x, V(-0.25));
    const V turn = negative - rint(negative);
    const V reflected = select(equal(turn, V(0)), V(std::numeric_limits<double>::quiet_NaN()),
                               y - V(pi) / tan(V(pi) * turn));
    return select(x < 0, reflected, y);
  }
};

struct Polygamma {
  static constexpr std::string_view name = "polygamma";
  int order;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return polygamma(order, x);
  }
};

struct NanToNum {
  static constexpr std::string_view name = "nan_to_num";
  double for_nan;
  double for_highest;
  double for_lowest;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    constexpr double infinite = std::numeric_limits<double>::infinity();
    const V y = select(equal(x, V(infinite)), V(for_highest), select(is_nan(x), V(for_nan), x));
    return select(equal(x, V(-infinite)), V(for_lowest), y);
  }
};

/// x^2 / 2 up to |x| = delta, and its tangents beyond.
struct Huber {
  static constexpr std::string_view name = "huber_loss";
  double delta;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    const V inner = at_most(abs(x), V(delta));
    return inner * mul_add(inner, V(-0.5), abs(x));
  }
};

using MathFunctions = FormulaList<Acos, Acosh, Asin, Asinh, Atan, Atanh, Ceil, Cosh, Digamma, Erfc,
                                  Expm1, Floor, Huber, LGamma, Log10, Log1p, Log2, NanToNum,
                                  Polygamma, Round, Rsqrt, Sign, Sinh, Tan, Trunc>;

/// a - b, but 0 for two infinities of one sign.
struct Gap {
  static constexpr std::string_view name = "logaddexp";  // whose slopes need it

  template <class V>
  AUTODIFF_FORMULA V value(V a, V b) const {
    return select(equal(a, b), V(0), a) - select(equal(a, b), V(0), b);
  }
};

struct LogAddExp {
  static constexpr std::string_view name = "logaddexp";

  template <class V>
  AUTODIFF_FORMULA V value(V a, V b) const {
    return at_least(a, b) + log1p_decay(abs(Gap().value(a, b)));
  }
};

/// 1 where C's remainder, which has the sign of a, is not Python's, which has that of b; or else 0.
template <class V>
AUTODIFF_FORMULA V sign_differs(V rest, V b) {
  return select(rest * copysign(V(1), b) < 0, V(1), V(0));
}

struct Remainder {
  static constexpr std::string_view name = "remainder";

  template <class V>
  AUTODIFF_FORMULA V value(V a, V b) const {
    const V rest = fmod(a, b);
    return copysign(rest + select(sign_differs(rest, b) > 0, b, V(0)), b);
  }
};

/// From the remainder, as in Python: the rounded 1 / 0.1 is 10, but 0.1 goes into 1 only 9 times.
struct FloorDivide {
  static constexpr std::string_view name = "floor_divide";

  template <class V>
  AUTODIFF_FORMULA V value(V a, V b) const {
    const V ratio = a / b;
    const auto is_finite = abs(ratio) < V(std::numeric_limits<double>::infinity());
    const V rest = fmod(select(is_finite, a, V(0)), select(is_finite, b, V(1)));
    return copysign(rint((a - rest) / b) - sign_differs(rest, b), ratio);
  }
};

using PairFunctions = FormulaList<Atan2, FloorDivide, Gap, Hypot, LogAddExp, Remainder, TensorPow>;
