// Activations made of straight lines and parabolas. See activations-inl.hpp.

/// `slope`, unless x is NaN.
template <class V>
AUTODIFF_FORMULA V unless_nan(V x, V slope) {
  return select(is_nan(x), x, slope);
}

template <class V>
AUTODIFF_FORMULA V between(V x, double low, double high) {
  return at_most(at_least(x, V(low)), V(high));
}

struct Relu {
  static constexpr std::string_view name = "relu";
  static constexpr bool slope_from_output = true;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return at_least(x, V(0));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V y) const {
    return select(y > 0, V(1), at_least(y, V(0)));
  }
};

struct LeakyRelu {
  static constexpr std::string_view name = "leaky_relu";
  double leak;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return x * select(x > 0, V(1), V(leak));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return unless_nan(x, select(x > 0, V(1), V(leak)));
  }
};

struct Abs {
  static constexpr std::string_view name = "abs";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return abs(x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return select(x > 0, V(1), select(x < 0, V(-1), x));
  }
};

struct Clamp {
  static constexpr std::string_view name = "clamp";
  double low;
  double high;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return between(x, low, high);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return unless_nan(x, select(x < V(low), V(0), select(x > V(high), V(0), V(1))));
  }
};

struct ClippedLinear {
  static constexpr std::string_view name = "clipped_linear";
  double gain;
  double offset;
  double low;
  double high;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return between(mul_add(x, V(gain), V(offset)), low, high);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    const V z = mul_add(x, V(gain), V(offset));
    return unless_nan(z, select(z > V(low), select(z < V(high), V(gain), V(0)), V(0)));
  }
};

/// x times a gate that rises in a line from 0 at -edge to 1 at edge.
struct HardGate {
  static constexpr std::string_view name = "hard_swish";
  double edge;

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return at_least(x, V(-edge)) * (between(x + V(edge), 0, 2 * edge) * V(0.5 / edge));
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    const V inside = (x + V(edge / 2)) * V(1 / edge);
    return select(x < V(-edge), V(0), select(x > V(edge), V(1), inside));
  }
};

struct DSigmoid {
  static constexpr std::string_view name = "dsigmoid";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return x * (1 - x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return 1 - 2 * x;
  }
};

struct DTanh {
  static constexpr std::string_view name = "dtanh";

  template <class V>
  AUTODIFF_FORMULA V value(V x) const {
    return (1 - x) * (1 + x);
  }
  template <class V>
  AUTODIFF_FORMULA V slope(V x) const {
    return -2 * x;
  }
};
