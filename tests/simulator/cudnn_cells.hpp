#pragma once

// The arithmetic of the stand-in for cuDNN: one layer, a sequence and a row at a time, from the
// formulas in cuDNN's manual. It shares nothing with the backend's cells.

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "simulator/machine.hpp"

namespace autodiff::simulator {

/// What the descriptors of a call say.
struct RnnProblem {
  using Size = std::ptrdiff_t;

  [[nodiscard]] Size gates() const { return cell == CUDNN_LSTM ? 4 : cell == CUDNN_GRU ? 3 : 1; }
  [[nodiscard]] Size batch() const { return std::ssize(lengths); }
  [[nodiscard]] Size width_of(Size id) const { return id < gates() ? input : hidden; }

  // The weight space has each bias before its matrix, the gates backwards, and a gap after each.

  [[nodiscard]] Size bias_at(Size direction, Size id) const {
    Size offset = 1;
    for (Size later = direction * 2 * gates() + id + 1; later < directions * 2 * gates(); ++later) {
      offset += hidden + 1 + hidden * width_of(later % (2 * gates())) + 3;
    }
    return offset;
  }
  [[nodiscard]] Size matrix_at(Size direction, Size id) const {
    return bias_at(direction, id) + hidden + 1;
  }
  [[nodiscard]] Size weight_count() const { return bias_at(0, -1); }

  /// For each row and direction the reserve has the sums of both sides, and h and c before the
  /// step.
  [[nodiscard]] Size record_size() const { return (2 * gates() + 2) * hidden; }

  cudnnRNNMode_t cell{};
  cudnnDataType_t type{};
  bool tf32 = false;
  Size directions = 0;
  Size input = 0;
  Size hidden = 0;
  Size rows = 0;
  std::vector<int> lengths;
  std::vector<Size> step_starts;
};

template <class T>
class PlainRnn : RnnProblem {
 public:
  PlainRnn(const RnnProblem& problem, void* records)
      : RnnProblem(problem), records_(static_cast<T*>(records)) {}

  void forward(const T* w, const T* x, const T* hx, const T* cx, T* y, T* hy, T* cy) const {
    for_each_sequence([&](Size d, Size s) {
      Vector h = state(hx, d, s);
      Vector c = state(cx, d, s);
      for (const Size row : visited_rows(d, s)) {
        Vector record;
        for (Size id = 0; id < 2 * gates(); ++id) {
          const T* in = id < gates() ? x + row * input : h.data();
          for (Size j = 0; j < hidden; ++j) {
            T sum = w[bias_at(d, id) + j];
            const T* weights = w + matrix_at(d, id) + j * width_of(id);
            for (Size k = 0; k < width_of(id); ++k) sum += times(weights[k], in[k]);
            record.push_back(sum);
          }
        }
        record.insert(record.end(), h.begin(), h.end());
        record.insert(record.end(), c.begin(), c.end());
        for (Size j = 0; j < hidden; ++j) {
          const Unit unit(*this, &record[j]);
          h[j] = y[(row * directions + d) * hidden + j] = unit.h;
          c[j] = unit.c;
        }
        if (records_ != nullptr) std::copy(record.begin(), record.end(), record_of(row, d));
      }
      store(h, hy, d, s);
      store(c, cy, d, s);
    });
  }

  /// Leaves the gradients of the sums where the sums were.
  void backward_data(const T* w, const T* dy, const T* dhy, const T* dcy, T* dx, T* dhx,
                     T* dcx) const {
    std::fill_n(dx, rows * input, T(0));
    for_each_sequence([&](Size d, Size s) {
      Vector dh = state(dhy, d, s);
      Vector dc = state(dcy, d, s);
      for (const Size row : visited_rows(1 - d, s)) {
        T* record = record_of(row, d);
        for (Size j = 0; j < hidden; ++j) {
          dh[j] += dy[(row * directions + d) * hidden + j];
          differentiate(record + j, dh[j], dc[j]);
        }
        for (Size id = 0; id < 2 * gates(); ++id) {
          T* to = id < gates() ? dx + row * input : dh.data();
          const T* weights = w + matrix_at(d, id);
          for (Size j = 0; j < hidden; ++j, weights += width_of(id)) {
            for (Size k = 0; k < width_of(id); ++k) {
              to[k] += times(record[id * hidden + j], weights[k]);
            }
          }
        }
      }
      store(dh, dhx, d, s);
      store(dc, dcx, d, s);
    });
  }

  void backward_weights(const T* x, const T* hx, const T* y, T* dw) const {
    for_each_sequence([&](Size d, Size s) {
      const Vector first = state(hx, d, s);
      const T* h = first.data();
      for (const Size row : visited_rows(d, s)) {
        for (Size id = 0; id < 2 * gates(); ++id) {
          const T* in = id < gates() ? x + row * input : h;
          T* bias = dw + bias_at(d, id);
          T* matrix = dw + matrix_at(d, id);
          for (Size j = 0; j < hidden; ++j, matrix += width_of(id)) {
            const T gradient = record_of(row, d)[id * hidden + j];
            bias[j] += gradient;
            for (Size k = 0; k < width_of(id); ++k) matrix[k] += times(gradient, in[k]);
          }
        }
        h = y + (row * directions + d) * hidden;
      }
    });
  }

 private:
  using Vector = std::vector<T>;

  /// One hidden unit's step, from its first place in a record.
  struct Unit {
    Unit(const RnnProblem& p, const T* record)
        : h_before(record[2 * p.gates() * p.hidden]),
          c_before(record[(2 * p.gates() + 1) * p.hidden]) {
      const auto side = [&](Size id) { return record[id * p.hidden]; };
      const auto sum = [&](Size id) { return side(id) + side(id + p.gates()); };
      const auto logistic = [](T value) { return 1 / (1 + std::exp(-value)); };
      if (p.cell == CUDNN_LSTM) {
        gate = {logistic(sum(0)), logistic(sum(1)), std::tanh(sum(2)), logistic(sum(3))};
        c = gate[1] * c_before + gate[0] * gate[2];
        h = gate[3] * std::tanh(c);
      } else if (p.cell == CUDNN_GRU) {
        const T reset = logistic(sum(0));
        gate = {reset, logistic(sum(1)), std::tanh(side(2) + reset * side(5)), side(5)};
        h = (1 - gate[1]) * gate[2] + gate[1] * h_before;
      } else {
        h = p.cell == CUDNN_RNN_TANH ? std::tanh(sum(0)) : std::max(sum(0), T(0));
      }
    }

    T h_before;
    T c_before;
    std::array<T, 4> gate{};
    T h = 0;
    T c = 0;
  };

  void differentiate(T* record, T& dh, T& dc) const {
    const Unit unit(*this, record);
    const auto [a, b, n, last] = unit.gate;
    const auto set = [&](Size id, T value) {
      record[id * hidden] = record[(id + gates()) * hidden] = value;
    };
    const T arriving = std::exchange(dh, 0);
    if (cell == CUDNN_LSTM) {
      dc += arriving * last * (1 - std::tanh(unit.c) * std::tanh(unit.c));
      set(0, dc * n * (a - a * a));
      set(1, dc * unit.c_before * (b - b * b));
      set(2, dc * a * (1 - n * n));
      set(3, arriving * unit.h * (1 - last));
      dc *= b;
    } else if (cell == CUDNN_GRU) {
      set(2, arriving * (1 - b) * (1 - n * n));
      set(1, arriving * (unit.h_before - n) * (b - b * b));
      set(0, record[2 * hidden] * last * (a - a * a));
      record[5 * hidden] *= a;
      dh = arriving * b;
    } else if (cell == CUDNN_RNN_TANH) {
      set(0, arriving * (1 - unit.h * unit.h));
    } else {
      set(0, unit.h > 0 ? arriving : 0);
    }
  }

  template <class Body>
  void for_each_sequence(const Body& body) const {
    for (Size i = 0; i < directions * batch(); ++i) body(i / batch(), i % batch());
  }

  [[nodiscard]] std::vector<Size> visited_rows(Size direction, Size sequence) const {
    std::vector<Size> visited(lengths[sequence]);
    for (Size t = 0; t < lengths[sequence]; ++t) visited[t] = step_starts[t] + sequence;
    if (direction == 1) std::reverse(visited.begin(), visited.end());
    return visited;
  }

  [[nodiscard]] Vector state(const T* all, Size direction, Size sequence) const {
    if (all == nullptr) return Vector(hidden);
    const T* own = all + (direction * batch() + sequence) * hidden;
    return Vector(own, own + hidden);
  }

  void store(const Vector& own, T* all, Size direction, Size sequence) const {
    if (all != nullptr)
      std::copy_n(own.data(), hidden, all + (direction * batch() + sequence) * hidden);
  }

  [[nodiscard]] T* record_of(Size row, Size direction) const {
    return records_ + (row * directions + direction) * record_size();
  }

  [[nodiscard]] T times(T a, T b) const { return as_multiplied(a, tf32) * as_multiplied(b, tf32); }

  T* records_;
};

}  // namespace autodiff::simulator
