// The element maths of each cell, for one row. With u = W_ih x + b_ih and v = W_hh h + b_hh:
//
//   rnn   h' = f(u + v)
//   lstm  i, f, o = sigmoid(u + v);  g = tanh(u + v);  c' = f c + i g;  h' = o tanh c'
//   gru   r, z = sigmoid(u + v);  n = tanh(u_n + r v_n);  h' = n + z (h - n)
//
// Backprop keeps the arguments of sigmoid and tanh: a result that has rounded to 1 has lost its
// slope.

#include "autodiff/kernels/recurrent.hpp"
#include "cpu/math-inl.hpp"

#if defined(AUTODIFF_CELLS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_CELLS_INL
#undef AUTODIFF_CELLS_INL
#else
#define AUTODIFF_CELLS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// sigmoid(x), 1 - sigmoid(x) and the slope, each accurate in both tails.
template <class T>
struct Gate {
  HWY_INLINE explicit Gate(Vec<T> x) {
    const ExpParts<T> parts(at_least(-abs(x), ExpParts<T>::vanishing));
    const Vec<T> decay = mul_add(parts.r, parts.q, 1) * parts.power();
    const Vec<T> upper = 1 / (1 + decay);
    const Vec<T> lower = decay * upper;
    open = select(x < 0, lower, upper);
    shut = select(x < 0, upper, lower);
    slope = lower * upper;
  }

  Vec<T> open;
  Vec<T> shut;
  Vec<T> slope;
};

/// Likewise tanh(x) and its slope.
template <class T>
struct Squashed {
  HWY_INLINE explicit Squashed(Vec<T> x) {
    const ExpParts<T> parts(2 * at_least(-abs(x), ExpParts<T>::vanishing / 2));
    const Vec<T> power = parts.power();
    const Vec<T> decay = mul_add(power, parts.r * parts.q, power);
    const Vec<T> upper = 1 / (1 + decay);
    value = copysign(mul_add(-power, parts.r * parts.q, 1 - power) * upper, x);
    slope = 4 * decay * upper * upper;
  }

  Vec<T> value;
  Vec<T> slope;
};

template <class T>
struct ForwardRow {
  Index hidden;
  const T* u;
  T* v;      // may be overwritten
  T* gates;  // for the arguments of the activations; null in inference
  T* h;      // the running state
  T* c;
  T* kept;  // saved for backprop: c before the step, or a GRU's v_n; null in inference

  HWY_INLINE Vec<T> sum(auto at) const { return at.load(u) + at.load(v); }
};

template <class T>
struct BackwardRow {
  Index hidden;
  const T* gates;
  const T* h;  // before the step
  const T* kept;
  const T* dy;
  T* dh;  // dh and dc hold the gradients of the state after the step on entry, and before it on
  T* dc;  // return. The caller adds the part of dh that flows through v.
  T* du;
  T* dv;  // differs from du only in a GRU
};

template <bool Relu>
struct RnnCell {
  template <class T>
  static HWY_INLINE void forward(const ForwardRow<T> row) {
    for_lanes<T>(row.hidden, [&](auto at) {
      const Vec<T> sum = row.sum(at);
      if (row.gates != nullptr) at.store(row.gates, sum);
      at.store(row.h, Relu ? at_least(sum, 0) : tanh(sum));
    });
  }

  template <class T>
  static HWY_INLINE void backprop(const BackwardRow<T> row) {
    for_lanes<T>(row.hidden, [&](auto at) {
      const Vec<T> sum = at.load(row.gates);
      const Vec<T> dh = at.load(row.dh) + at.load(row.dy);
      at.store(row.du, Relu ? select(sum <= 0, Vec<T>(), select(is_nan(sum), sum, dh))
                            : dh * Squashed(sum).slope);
      at.store(row.dh, 0);
    });
  }
};

struct LstmCell {
  template <class T>
  static HWY_INLINE void forward(const ForwardRow<T> row) {
    const Index n = row.hidden;
    // Each function is a long chain of steps. The four gates' chains are independent, so the
    // processor overlaps them; tanh c' would wait for three, and has a loop of its own.
    for_lanes<T>(n, [&](auto at) {
      const std::array sums{row.sum(at), row.sum(moved(at, n)), row.sum(moved(at, 2 * n)),
                            row.sum(moved(at, 3 * n))};
      const Vec<T> i = sigmoid_gate(sums[0]);
      const Vec<T> f = sigmoid_gate(sums[1]);
      const Vec<T> g = tanh(sums[2]);
      const Vec<T> o = sigmoid_gate(sums[3]);
      const Vec<T> before = at.load(row.c);
      if (row.gates != nullptr) {
        at.store(row.kept, before);
        HWY_UNROLL(4)
        for (Index k = 0; k < 4; ++k) at.store(row.gates + k * n, sums[k]);
      }
      at.store(row.v, o);
      at.store(row.c, mul_add(f, before, i * g));
    });
    for_lanes<T>(n, [&](auto at) { at.store(row.h, at.load(row.v) * tanh(at.load(row.c))); });
  }

  template <class T>
  static HWY_INLINE void backprop(const BackwardRow<T> row) {
    const Index n = row.hidden;
    for_lanes<T>(n, [&](auto at) {
      const Gate i(at.load(row.gates));
      const Gate f(at.load(row.gates + n));
      const Squashed g(at.load(row.gates + 2 * n));
      const Gate o(at.load(row.gates + 3 * n));
      const Vec<T> before = at.load(row.kept);
      const Squashed c(mul_add(f.open, before, i.open * g.value));
      const Vec<T> dh = at.load(row.dh) + at.load(row.dy);
      const Vec<T> dc = at.load(row.dc) + dh * o.open * c.slope;
      at.store(row.du, dc * g.value * i.slope);
      at.store(row.du + n, dc * before * f.slope);
      at.store(row.du + 2 * n, dc * i.open * g.slope);
      at.store(row.du + 3 * n, dh * c.value * o.slope);
      at.store(row.dc, dc * f.open);
      at.store(row.dh, 0);
    });
  }
};

struct GruCell {
  template <class T>
  static HWY_INLINE void forward(const ForwardRow<T> row) {
    const Index n = row.hidden;
    for_lanes<T>(2 * n, [&](auto at) {
      const Vec<T> sum = row.sum(at);
      if (row.gates != nullptr) at.store(row.gates, sum);
      at.store(row.v, sigmoid_gate(sum));
    });
    for_lanes<T>(n, [&](auto at) {
      const Vec<T> v = at.load(row.v + 2 * n);
      const Vec<T> sum = mul_add(at.load(row.v), v, at.load(row.u + 2 * n));
      if (row.gates != nullptr) {
        at.store(row.gates + 2 * n, sum);
        at.store(row.kept, v);
      }
      const Vec<T> candidate = tanh(sum);
      at.store(row.h, mul_add(at.load(row.v + n), at.load(row.h) - candidate, candidate));
    });
  }

  template <class T>
  static HWY_INLINE void backprop(const BackwardRow<T> row) {
    const Index n = row.hidden;
    for_lanes<T>(n, [&](auto at) {
      const Gate r(at.load(row.gates));
      const Gate z(at.load(row.gates + n));
      const Squashed candidate(at.load(row.gates + 2 * n));
      const Vec<T> dh = at.load(row.dh) + at.load(row.dy);
      const Vec<T> dn = dh * z.shut * candidate.slope;
      const Vec<T> dr = dn * at.load(row.kept) * r.slope;
      const Vec<T> dz = dh * (at.load(row.h) - candidate.value) * z.slope;
      at.store(row.du, dr);
      at.store(row.du + n, dz);
      at.store(row.du + 2 * n, dn);
      at.store(row.dv, dr);
      at.store(row.dv + n, dz);
      at.store(row.dv + 2 * n, dn * r.open);
      at.store(row.dh, dh * z.open);
    });
  }
};

/// Calls `body` with the struct of that cell.
template <class Body>
void with_cell(Cell cell, const Body& body) {
  switch (cell) {
    case Cell::rnn_relu: return body(RnnCell<true>());
    case Cell::rnn_tanh: return body(RnnCell<false>());
    case Cell::lstm: return body(LstmCell());
    case Cell::gru: return body(GruCell());
  }
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
