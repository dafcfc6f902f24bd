#include <vector>

#include "core/weight_cache.hpp"
#include "cuda/axis_loops.cuh"
#include "cuda/step_order.hpp"
#include "kernels/time_major.hpp"

namespace autodiff::gpu {
namespace {

// All the arrays end to end, so that they take one upload.
Tensor make_table(const Layout& layout) {
  const TimeMajor order(layout);
  std::vector<std::int32_t> table;
  const auto append = [&](Index value) { table.push_back(static_cast<std::int32_t>(value)); };
  for (const bool reverse : {false, true}) {
    table.insert(table.end(), order.batch_rows(reverse).begin(), order.batch_rows(reverse).end());
  }
  std::vector<Index> ranks(order.count());
  for (Index rank = 0; rank < order.count(); ++rank) ranks[order.sequence(rank)] = rank;
  for (Index rank = 0; rank < order.count(); ++rank) append(order.sequence(rank));
  for (Index rank = 0; rank < order.count(); ++rank) append(order.length(rank));
  for (const Index rank : ranks) append(rank);
  for (Index step = 0; step <= layout.max_length(); ++step) append(order.start(step));
  return tensor(table);
}

Tensor table_on(Device device, const Layout& layout) {
  static char key;
  return cached(layout, device, &key, [&] {
    return device.is_cpu() ? make_table(layout) : table_on(Device::cpu(), layout).to(device);
  });
}

/// A state in the batch's order: (Dir, B, H), shared (Dir, H), or undefined for zeros.
template <class T>
struct BatchState {
  explicit BatchState(const Tensor& state)
      : data(optional_input<T>(state)),
        hidden(state.defined() ? state.shape(-1) : 0),
        count(state.defined() && state.rank() == 3 ? state.shape(1) : 1) {}

  [[nodiscard]] __device__ T at(Index direction, Index sequence, Index unit) const {
    if (data == nullptr) return 0;
    return data[(direction * count + (count == 1 ? 0 : sequence)) * hidden + unit];
  }

  const T* data;
  Index hidden;
  Index count;
};

template <class T>
void gather_rows(const Tensor& rows, const std::int32_t* order, Tensor& packed) {
  const T* from = input<T>(rows);
  T* to = output<T>(packed);
  const Index width = rows.shape(1);
  for_each(rows.device(), rows.shape(0), width, [=] __device__(Index row, Index column) {
    to[row * width + column] = from[order[row] * width + column];
  });
}

template <class T>
void scatter_rows(const Tensor& packed, const std::int32_t* order, Into rows) {
  const T* from = input<T>(packed);
  const Sink<T> to(rows);
  const Index width = packed.shape(1);
  for_each(packed.device(), packed.shape(0), width, [=] __device__(Index row, Index column) {
    to.put(order[row] * width + column, from[row * width + column]);
  });
}

template <class T>
void gather_state(const Tensor& state, const std::int32_t* sequences, Tensor& by_rank) {
  const BatchState<T> from(state);
  T* to = output<T>(by_rank);
  const Index live = by_rank.shape(1);
  const Index hidden = by_rank.shape(2);
  for_each(by_rank.device(), by_rank.shape(0) * live, hidden,
           [=] __device__(Index row, Index unit) {
             to[row * hidden + unit] = from.at(row / live, sequences[row % live], unit);
           });
}

/// The elements of a whole (Dir, B, H) state.
template <class T>
struct MergedState {
  __device__ T operator()(Index at) const {
    const Index unit = at % hidden;
    const Index sequence = at / hidden % count;
    const Index direction = at / hidden / count;
    const Index rank = ranks[sequence];
    if (rank >= live) return passed.at(direction, sequence, unit);
    return by_rank[(direction * live + rank) * hidden + unit];
  }

  const T* by_rank;
  BatchState<T> passed;
  const std::int32_t* ranks;
  Index count;
  Index live;
  Index hidden;
};

template <class T>
void scatter_state(const MergedState<T>& merged, Into state) {
  const Tensor& whole = *state.tensor;
  const Sink<T> to(state);
  if (whole.rank() == 3) {
    return for_each(whole.device(), whole.size(),
                    [=] __device__(Index at) { to.put(at, merged(at)); });
  }
  sum_lines<T>(whole.device(), {whole.shape(0), merged.count, merged.hidden}, merged,
               [=] __device__(Index at, T sum) { to.put(at, sum); });
}

template <class T>
void copy_runs(Device device, std::span<const Copy> copies) {
  std::array<Copy, max_copies> table{};
  Index longest = 0;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    table.at(i) = copies[i];
    longest = std::max(longest, copies[i].count);
  }
  for_each(device, std::ssize(copies), longest, [=] __device__(Index number, Index i) {
    const Copy& copy = table[number];
    if (i >= copy.count) return;
    const T value = static_cast<const T*>(copy.from)[i];
    T& to = static_cast<T*>(copy.to)[i];
    to = copy.write == Write::add ? to + value : value;
  });
}

}  // namespace

StepOrder::Arrays::Arrays(const Tensor& table, const Layout& layout)
    : rows(input<std::int32_t>(table)),
      sequences(rows + 2 * layout.rows()),
      lengths(sequences + layout.count()),
      ranks(lengths + layout.count()),
      starts(ranks + layout.count()) {}

StepOrder::StepOrder(const CellLayer& layer)
    : layer_(layer),
      host_(table_on(Device::cpu(), layer.layout), layer.layout),
      device_(table_on(layer.x.device(), layer.layout), layer.layout) {}

Tensor StepOrder::pack_rows(const Tensor& rows) const {
  Tensor packed = empty_like(rows);
  with_real_type(rows.dtype(), [&]<class T>(T) { gather_rows<T>(rows, device_.rows, packed); });
  return packed;
}

void StepOrder::unpack_rows(const Tensor& packed, Into rows) const {
  with_real_type(packed.dtype(), [&]<class T>(T) { scatter_rows<T>(packed, device_.rows, rows); });
}

CellState<Tensor> StepOrder::by_rank(const CellState<Tensor>& state) const {
  const Tensor& x = layer_.x;
  const auto sort = [&](const Tensor& part) {
    Tensor sorted =
        empty({std::ssize(layer_.directions), live(), layer_.hidden()}, x.dtype(), x.device());
    with_real_type(x.dtype(),
                   [&]<class T>(T) { gather_state<T>(part, device_.sequences, sorted); });
    return sorted;
  };
  return {sort(state.h), layer_.cell == Cell::lstm ? sort(state.c) : Tensor()};
}

void StepOrder::deliver(const CellState<Tensor>& by_rank, const CellState<Tensor>& passed,
                        CellState<Into> state) const {
  with_real_type(layer_.x.dtype(), [&]<class T>(T) {
    const auto merge = [&](const Tensor& sorted, const Tensor& others) {
      return MergedState<T>{input<T>(sorted), BatchState<T>(others),
                            device_.ranks,    layer_.layout.count(),
                            live(),           layer_.hidden()};
    };
    if (state.h) scatter_state(merge(by_rank.h, passed.h), state.h);
    if (state.c) scatter_state(merge(by_rank.c, passed.c), state.c);
  });
}

void copy_each(const Tensor& like, std::span<const Copy> copies) {
  with_real_type(like.dtype(), [&]<class T>(T) { copy_runs<T>(like.device(), copies); });
}

}  // namespace autodiff::gpu
