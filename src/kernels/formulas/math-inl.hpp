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

using MathFunctions = FormulaList<Acos, Acosh, Asin, Asinh, Atan, Atanh, Ceil, Cosh, Erfc, Expm1,
                                  Floor, Huber, LGamma, Log10, Log1p, Log2, NanToNum, Polygamma,
                                  Round, Rsqrt, Sign, Sinh, Tan, Trunc>;

/// a - b, but 0 for two infinities of one sign.
struct Gap {
  static constexpr std::string_view name = "gap";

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
