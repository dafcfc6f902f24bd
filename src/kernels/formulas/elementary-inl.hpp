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

struct Pow {
  static constexpr std::string_view name = "pow";
  double exponent;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return pow(x, exponent);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return exponent == 0 ? V(0) : V(exponent) * pow(x, exponent - 1);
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
