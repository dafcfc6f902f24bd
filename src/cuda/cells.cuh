#pragma once

// One step of a recurrent layer, with a thread for each direction, running sequence and hidden
// unit. With u = W_ih x + b_ih and v = W_hh h + b_hh:
//
//   rnn   h' = f(u + v)
//   lstm  i, f, o = sigmoid(u + v);  g = tanh(u + v);  c' = f c + i g;  h' = o tanh c'
//   gru   r, z = sigmoid(u + v);  n = tanh(u_n + r v_n);  h' = n + z (h - n)
//
// What has an entry for each row is (N, Dir, ...) in the batch's order, so that the products over
// all rows need no gathering. The running states are (Dir, live, ...), by rank.

#include "autodiff/ops/recurrent.hpp"
#include "cuda/scalar.cuh"

namespace autodiff::gpu {

/// One of a weight's two directions. With only one, both are the same.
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
  struct Place {
    Index direction;
    Index in_row;
    Index in_row_gates;
    Index in_state;
    Index in_state_gates;
  };

  /// For a task in [0, directions * running).
  [[nodiscard]] __device__ Place place(Index task, Index unit) const {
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

/// What backprop needs of each row.
template <class T>
struct Kept {
  T* gates;  ///< W_ih x before the row's step, and the activations after it.
  T* h;      ///< Before the step; null in inference.
  T* other;  ///< c before the step, or a GRU's v_n.
};

template <class T>
struct ForwardStep {
  __device__ void operator()(Index task, Index unit) const {
    const Step::Place at = step.place(task, unit);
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
    const T before = h[at.in_state];
    T after;
    if (step.cell == Cell::lstm) {
      const T i = sigmoid(u(0) + v(0));
      const T f = sigmoid(u(1) + v(1));
      const T g = tanh(u(2) + v(2));
      const T o = sigmoid(u(3) + v(3));
      const T memory = c[at.in_state];
      c[at.in_state] = mul_add(f, memory, i * g);
      after = o * tanh(mul_add(f, memory, i * g));
      if (training) {
        gates[0] = i;
        gates[n] = f;
        gates[2 * n] = g;
        gates[3 * n] = o;
        kept.other[at.in_row] = memory;
      }
    } else if (step.cell == Cell::gru) {
      const T r = sigmoid(u(0) + v(0));
      const T z = sigmoid(u(1) + v(1));
      const T recalled = v(2);
      const T candidate = tanh(mul_add(r, recalled, u(2)));
      after = mul_add(z, before - candidate, candidate);
      if (training) {
        gates[0] = r;
        gates[n] = z;
        gates[2 * n] = candidate;
        kept.other[at.in_row] = recalled;
      }
    } else {
      const T sum = u(0) + v(0);
      after = step.cell == Cell::rnn_relu ? at_least(sum, T(0)) : tanh(sum);
      if (training) gates[0] = after;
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
    const Step::Place at = step.place(task, unit);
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
      const T i = gates[0];
      const T f = gates[n];
      const T g = gates[2 * n];
      const T o = gates[3 * n];
      const T memory = kept.other[at.in_row];
      const T squashed = tanh(mul_add(f, memory, i * g));
      const T to_memory = dc[at.in_state] + arriving * o * (1 - squashed * squashed);
      put_both(0, to_memory * g * i * (1 - i));
      put_both(1, to_memory * memory * f * (1 - f));
      put_both(2, to_memory * i * (1 - g * g));
      put_both(3, arriving * squashed * o * (1 - o));
      dc[at.in_state] = to_memory * f;
    } else if (step.cell == Cell::gru) {
      const T r = gates[0];
      const T z = gates[n];
      const T candidate = gates[2 * n];
      const T recalled = kept.other[at.in_row];
      const T before = kept.h[at.in_row];
      const T to_candidate = arriving * (1 - z) * (1 - candidate * candidate);
      put_both(0, to_candidate * recalled * r * (1 - r));
      put_both(1, arriving * (before - candidate) * z * (1 - z));
      put(2, to_candidate, to_candidate * r);
      carried = arriving * z;
    } else if (const T after = gates[0]; step.cell == Cell::rnn_relu) {
      put_both(0, after <= 0 ? T(0) : select(is_nan(after), after, arriving));
    } else {
      put_both(0, arriving * (1 - after * after));
    }
    dh[at.in_state] = carried;
  }

  Step step;
  Kept<const T> kept;
  const T* dy;  ///< Null for zeros.
  T* dh;        ///< Of the state after the step, and then of the one before, but for the share
  T* dc;        ///< that comes through v.
  T* du;
  T* dv;  ///< `du` itself, except in a GRU.
  T* dv_by_rank;
};

}  // namespace autodiff::gpu
