// The element maths of each cell, for one row. With u = W_ih x + b_ih and v = W_hh h + b_hh:
//
//   rnn   h' = f(u + v)
//   lstm  i, f, o = sigmoid(u + v);  g = tanh(u + v);  c' = f c + i g;  h' = o tanh c'
//   gru   r, z = sigmoid(u + v);  n = tanh(u_n + r v_n);  h' = n + z (h - n)

#include "autodiff/ops/recurrent.hpp"
#include "ops/cpu/math-inl.hpp"

#if defined(AUTODIFF_CELLS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_CELLS_INL
#undef AUTODIFF_CELLS_INL
#else
#define AUTODIFF_CELLS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

template <class T>
struct ForwardRow {
  Index hidden;
  const T* u;
  const T* v;
  T* gates;  // for the activations, which backprop needs; it may be v
  T* h;      // the running state
  T* c;
  T* kept;  // what else backprop needs, if not null: c before the step, or a GRU's v_n

  HWY_INLINE Vec<T> sum(auto at) const { return at.load(u) + at.load(v); }
};

template <class T>
struct BackwardRow {
  Index hidden;
  const T* gates;
  const T* h;  // before the step
  const T* kept;
  const T* dy;
  T* dh;  // the running gradients: of the state after the step, and then of the one before,
  T* dc;  // except for dh's share through v, which the caller adds
  T* du;
  T* dv;  // for a GRU; the others' is du
};

template <bool Relu>
struct RnnCell {
  template <class T>
  static HWY_INLINE void forward(const ForwardRow<T> row) {
    for_lanes<T>(row.hidden, [&](auto at) {
      const Vec<T> h = Relu ? at_least(row.sum(at), 0) : tanh(row.sum(at));
      at.store(row.gates, h);
      at.store(row.h, h);
    });
  }

  template <class T>
  static HWY_INLINE void backprop(const BackwardRow<T> row) {
    for_lanes<T>(row.hidden, [&](auto at) {
      const Vec<T> h = at.load(row.gates);
      const Vec<T> dh = at.load(row.dh) + at.load(row.dy);
      at.store(row.du,
               Relu ? select(h <= 0, Vec<T>(), select(is_nan(h), h, dh)) : dh * (1 - h * h));
      at.store(row.dh, 0);
    });
  }
};

struct LstmCell {
  template <class T>
  static HWY_INLINE void forward(const ForwardRow<T> row) {
    const Index n = row.hidden;
    T* gates = row.gates;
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
      if (row.kept != nullptr) {
        at.store(row.kept, before);
        at.store(gates, i);
        at.store(gates + n, f);
        at.store(gates + 2 * n, g);
      }
      at.store(gates + 3 * n, o);
      at.store(row.c, mul_add(f, before, i * g));
    });
    for_lanes<T>(n,
                 [&](auto at) { at.store(row.h, at.load(gates + 3 * n) * tanh(at.load(row.c))); });
  }

  template <class T>
  static HWY_INLINE void backprop(const BackwardRow<T> row) {
    const Index n = row.hidden;
    for_lanes<T>(n, [&](auto at) {
      const Vec<T> i = at.load(row.gates);
      const Vec<T> f = at.load(row.gates + n);
      const Vec<T> g = at.load(row.gates + 2 * n);
      const Vec<T> o = at.load(row.gates + 3 * n);
      const Vec<T> before = at.load(row.kept);
      const Vec<T> squashed = tanh(mul_add(f, before, i * g));
      const Vec<T> dh = at.load(row.dh) + at.load(row.dy);
      const Vec<T> dc = at.load(row.dc) + dh * o * (1 - squashed * squashed);
      at.store(row.du, dc * g * i * (1 - i));
      at.store(row.du + n, dc * before * f * (1 - f));
      at.store(row.du + 2 * n, dc * i * (1 - g * g));
      at.store(row.du + 3 * n, dh * squashed * o * (1 - o));
      at.store(row.dc, dc * f);
      at.store(row.dh, 0);
    });
  }
};

struct GruCell {
  template <class T>
  static HWY_INLINE void forward(const ForwardRow<T> row) {
    const Index n = row.hidden;
    T* gates = row.gates;
    for_lanes<T>(2 * n, [&](auto at) { at.store(gates, sigmoid_gate(row.sum(at))); });
    for_lanes<T>(n, [&](auto at) {
      const Vec<T> v = at.load(row.v + 2 * n);
      const Vec<T> candidate = tanh(mul_add(at.load(gates), v, at.load(row.u + 2 * n)));
      at.store(gates + 2 * n, candidate);
      if (row.kept != nullptr) at.store(row.kept, v);
      at.store(row.h, mul_add(at.load(gates + n), at.load(row.h) - candidate, candidate));
    });
  }

  template <class T>
  static HWY_INLINE void backprop(const BackwardRow<T> row) {
    const Index n = row.hidden;
    for_lanes<T>(n, [&](auto at) {
      const Vec<T> r = at.load(row.gates);
      const Vec<T> z = at.load(row.gates + n);
      const Vec<T> candidate = at.load(row.gates + 2 * n);
      const Vec<T> dh = at.load(row.dh) + at.load(row.dy);
      const Vec<T> dn = dh * (1 - z) * (1 - candidate * candidate);
      const Vec<T> dr = dn * at.load(row.kept) * r * (1 - r);
      const Vec<T> dz = dh * (at.load(row.h) - candidate) * z * (1 - z);
      at.store(row.du, dr);
      at.store(row.du + n, dz);
      at.store(row.du + 2 * n, dn);
      at.store(row.dv, dr);
      at.store(row.dv + n, dz);
      at.store(row.dv + 2 * n, dn * r);
      at.store(row.dh, dh * z);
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
