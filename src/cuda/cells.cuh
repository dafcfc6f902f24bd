#pragma once

// One step of a recurrent layer, with a thread for each direction, running sequence and hidden
// unit. With u = W_ih x + b_ih and v = W_hh h + b_hh:
//
//   rnn   h' = f(u + v)
//   lstm  i, f, o = sigmoid(u + v);  g = tanh(u + v);  c' = f c + i g;  h' = o tanh c'
//   gru   r, z = sigmoid(u + v);  n = tanh(u_n + r v_n);  h' = n + z (h - n)
//
// Per-row arrays are (N, Dir, ...) in the batch's order, so that the products over all rows need no
// gathering. The running states are (Dir, live, ...), longest sequence first ("by rank").

#include "autodiff/kernels/recurrent.hpp"
#include "cuda/scalar.cuh"

namespace autodiff::gpu {

/// A value for each direction. In a one-directional layer, both are the same.
template <class Value>
struct Both {
  __device__ const Value& operator[](Index direction) const {
    return direction == 0 ? forward : reverse;
  }

  Value forward;
  Value reverse;
};

struct Step {
  /// Where a thread's values lie: in arrays that are H wide, and at the first of the G gates.
  struct Offsets {
    Index direction;
    Index in_row;
    Index in_row_gates;
    Index in_state;
    Index in_state_gates;
  };

  /// For a task in [0, directions * running).
  [[nodiscard]] __device__ Offsets offsets(Index task, Index unit) const {
    const Index direction = task >= running ? 1 : 0;
    const Index rank = task - direction * running;
    const Index row = batch_rows[direction * rows + start + rank] * directions + direction;
    const Index state = direction * live + rank;
    return {direction, row * hidden + unit, row * gates + unit, state * hidden + unit,
            state * gates + unit};
  }

  Cell cell;
  Index hidden;
  Index gates;  ///< G * H.
  Index directions;
  Index rows;
  Index live;
  const std::int32_t* batch_rows;
  Index start = 0;
  Index running = 0;
};

/// The slopes come from the arguments, since a result that has rounded to 1 has lost its slope.
template <class T>
__device__ T sigmoid_slope(T x) {
  const T lower = sigmoid(-abs(x));
  return lower * (1 - lower);
}

template <class T>
__device__ T tanh_slope(T x) {
  return 4 * sigmoid_slope(2 * x);
}

/// What backprop needs of each row.
template <class T>
struct Kept {
  T* gates;  ///< W_ih x before the row's step, and the activations' arguments after it.
  T* h;      ///< Before the step; null in inference.
  T* other;  ///< c before the step, or a GRU's v_n.
};

template <class T>
struct ForwardStep {
  __device__ void operator()(Index task, Index unit) const {
    const Step::Offsets at = step.offsets(task, unit);
    const Index n = step.hidden;
    T* gates = kept.gates + at.in_row_gates;
    const auto or_zero = [](const T* data, Index i) { return data != nullptr ? data[i] : T(0); };
    const auto u = [&](int k) {
      return gates[k * n] + or_zero(bias_ih[at.direction], k * n + unit);
    };
    const auto v = [&](int k) {
      return or_zero(products, at.in_state_gates + k * n) +
             or_zero(bias_hh[at.direction], k * n + unit);
    };
    const bool training = kept.h != nullptr;
    const auto keep = [&](int k, T argument) {
      if (training) gates[k * n] = argument;
      return argument;
    };
    const T before = h[at.in_state];
    T after;
    if (step.cell == Cell::lstm) {
      const T i = sigmoid(keep(0, u(0) + v(0)));
      const T f = sigmoid(keep(1, u(1) + v(1)));
      const T g = tanh(keep(2, u(2) + v(2)));
      const T o = sigmoid(keep(3, u(3) + v(3)));
      const T memory = c[at.in_state];
      c[at.in_state] = mul_add(f, memory, i * g);
      after = o * tanh(mul_add(f, memory, i * g));
      if (training) kept.other[at.in_row] = memory;
    } else if (step.cell == Cell::gru) {
      const T r = sigmoid(keep(0, u(0) + v(0)));
      const T z = sigmoid(keep(1, u(1) + v(1)));
      const T recalled = v(2);
      const T candidate = tanh(keep(2, mul_add(r, recalled, u(2))));
      after = mul_add(z, before - candidate, candidate);
      if (training) kept.other[at.in_row] = recalled;
    } else {
      const T sum = keep(0, u(0) + v(0));
      after = step.cell == Cell::rnn_relu ? at_least(sum, T(0)) : tanh(sum);
    }
    if (training) kept.h[at.in_row] = before;
    h[at.in_state] = after;
    y[at.in_row] = after;
  }

  Step step;
  Kept<T> kept;
  Both<const T*> bias_ih;
  Both<const T*> bias_hh;
  T* h;
  T* c;
  T* y;
  const T* products = nullptr;  ///< W_hh h, by rank; null for zeros.
};

template <class T>
struct BackwardStep {
  __device__ void operator()(Index task, Index unit) const {
    const Step::Offsets at = step.offsets(task, unit);
    const Index n = step.hidden;
    const T* gates = kept.gates + at.in_row_gates;
    const auto put = [&](int k, T to_u, T to_v) {
      du[at.in_row_gates + k * n] = to_u;
      if (dv != du) dv[at.in_row_gates + k * n] = to_v;
      dv_by_rank[at.in_state_gates + k * n] = to_v;
    };
    const auto put_both = [&](int k, T value) { put(k, value, value); };
    const T arriving = dh[at.in_state] + (dy != nullptr ? dy[at.in_row] : T(0));
    T carried = 0;
    if (step.cell == Cell::lstm) {
      const T i = sigmoid(gates[0]);
      const T f = sigmoid(gates[n]);
      const T g = tanh(gates[2 * n]);
      const T memory = kept.other[at.in_row];
      const T next = mul_add(f, memory, i * g);
      const T to_memory = dc[at.in_state] + arriving * sigmoid(gates[3 * n]) * tanh_slope(next);
      put_both(0, to_memory * g * sigmoid_slope(gates[0]));
      put_both(1, to_memory * memory * sigmoid_slope(gates[n]));
      put_both(2, to_memory * i * tanh_slope(gates[2 * n]));
      put_both(3, arriving * tanh(next) * sigmoid_slope(gates[3 * n]));
      dc[at.in_state] = to_memory * f;
    } else if (step.cell == Cell::gru) {
      const T recalled = kept.other[at.in_row];
      const T before = kept.h[at.in_row];
      const T to_candidate = arriving * sigmoid(-gates[n]) * tanh_slope(gates[2 * n]);
      put_both(0, to_candidate * recalled * sigmoid_slope(gates[0]));
      put_both(1, arriving * (before - tanh(gates[2 * n])) * sigmoid_slope(gates[n]));
      put(2, to_candidate, to_candidate * sigmoid(gates[0]));
      carried = arriving * sigmoid(gates[n]);
    } else if (const T sum = gates[0]; step.cell == Cell::rnn_relu) {
      put_both(0, sum <= 0 ? T(0) : select(is_nan(sum), sum, arriving));
    } else {
      put_both(0, arriving * tanh_slope(sum));
    }
    dh[at.in_state] = carried;
  }

  Step step;
  Kept<const T> kept;
  const T* dy;  ///< Null for zeros.
  T* dh;        ///< dh and dc: the gradients of the state after the step on entry, and before it on
  T* dc;        ///< return, except for the part that flows through v.
  T* du;
  T* dv;  ///< `du` itself, except in a GRU.
  T* dv_by_rank;
};

}  // namespace autodiff::gpu
