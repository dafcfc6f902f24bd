// The functions of a scientific calculator. See activations-inl.hpp.

struct Exp {
  static constexpr std::string_view name = "exp";
  static constexpr bool slope_from_output = true;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return exp(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V y) const {
    return y;
  }
};

struct Log {
  static constexpr std::string_view name = "log";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return log(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return 1 / x;
  }
};

struct Sqrt {
  static constexpr std::string_view name = "sqrt";
  static constexpr bool slope_from_output = true;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return sqrt(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V y) const {
    return V(0.5) / y;
  }
};

/// The commonest powers, which have no loop or branch.
template <int Exponent>
struct Monomial {
  static constexpr std::string_view name = "pow";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    if constexpr (Exponent == 1) {
      return x;
    } else {
      return Monomial<Exponent - 1>().value(x) * x;
    }
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return Exponent * Monomial<Exponent - 1>().value(x);
  }
};

/// A small whole or half power, as a product of factors x or sqrt(x).
struct SmallPow {
  static constexpr std::string_view name = "pow";
  double exponent;
  int factors;  // negative for the reciprocal
  bool of_root;

  template <class V>
  AUTODIFF_FORMULA V product(V x, int count) const {
    if (count == 0) return V(1);
    V base = of_root ? sqrt(x + 0) : x;  // the sum turns -0 into 0
    if (count < 0) base = 1 / base;
    V y = base;
    for (int left = count < 0 ? -count : count; left > 1; --left) y = y * base;
    return y;
  }

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return product(x, factors);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return factors == 0 ? V(0) : V(exponent) * product(x, factors - (of_root ? 2 : 1));
  }
};

struct Pow {
  static constexpr std::string_view name = "pow";
  double exponent;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return pow(x, V(exponent));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return V(exponent) * pow(x, V(exponent - 1));
  }
};

struct Sin {
  static constexpr std::string_view name = "sin";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return sin(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return cos(x);
  }
};

struct Cos {
  static constexpr std::string_view name = "cos";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return cos(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return -sin(x);
  }
};
