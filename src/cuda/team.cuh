#pragma once

// Kernels whose threads work together: a warp or a block for each task.

#include <array>
#include <cstring>

#include "cuda/launch.cuh"
#include "cuda/scalar.cuh"

namespace autodiff::gpu {

/// The threads that share a task. All of them must reach each `reduce`, `sum`, `max` and `sync`.
class Team {
 public:
  /// A `column` is one lane of each of a block's warps: 32 such teams work side by side, and all of
  /// them must reach those calls together.
  enum class Kind { warp, block, column };

  /// Bytes at the start of a block's shared memory that are reserved for `reduce`.
  static constexpr std::size_t reduce_bytes = block_size * 16;

  __device__ explicit Team(Kind kind) : kind_(kind) {}

  [[nodiscard]] __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }
  [[nodiscard]] __device__ static int warp() { return static_cast<int>(threadIdx.x / warp_size); }

  [[nodiscard]] __device__ int size() const {
    return kind_ == Kind::warp ? warp_size : kind_ == Kind::block ? block_size : warps_per_block;
  }

  [[nodiscard]] __device__ int rank() const {
    if (kind_ == Kind::block) return static_cast<int>(threadIdx.x);
    return kind_ == Kind::warp ? lane() : warp();
  }

  /// True in exactly one thread, which writes the team's result.
  [[nodiscard]] __device__ bool leads() const { return rank() == 0; }

  /// This thread's part of [0, count).
  [[nodiscard]] __device__ Steps share(Index count) const { return {rank(), count, size()}; }

  /// Waits for the team, and makes each thread's writes visible to the others.
  __device__ void sync() const { kind_ == Kind::warp ? __syncwarp() : __syncthreads(); }

  /// The block's shared memory after `reduce_bytes`. It holds garbage at first.
  template <class T>
  [[nodiscard]] __device__ static T* shared() {
    return reinterpret_cast<T*>(shared_memory() + reduce_bytes);
  }

  /// Combines all threads' values with `join`, which must be commutative. All get the result.
  template <class Value, class Join>
  __device__ Value reduce(Value value, const Join& join) const {
    static_assert(sizeof(Value) % 4 == 0 && sizeof(Value) * block_size <= reduce_bytes);
    if (kind_ != Kind::column) {
      for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        value = join(value, from_other_lane(value, distance));
      }
      if (kind_ == Kind::warp) return value;
    }
    auto* slots = reinterpret_cast<Value*>(shared_memory());
    slots[threadIdx.x] = value;
    __syncthreads();
    value = slots[lane()];
    for (int other = 1; other < warps_per_block; ++other) {
      value = join(value, slots[other * warp_size + lane()]);
    }
    __syncthreads();  // before the next call overwrites the slots
    return value;
  }

  template <class Value>
  __device__ Value sum(Value value) const {
    return reduce(value, [](Value a, Value b) { return a + b; });
  }

  /// For values that are not NaN.
  template <class Value>
  __device__ Value max(Value value) const {
    return reduce(value, [](Value a, Value b) { return at_least(a, b); });
  }

 private:
  template <class Value>
  __device__ static Value from_other_lane(Value value, int distance) {
    std::array<unsigned, sizeof(Value) / 4> words;
    memcpy(words.data(), &value, sizeof(Value));
    for (unsigned& word : words) word = __shfl_xor_sync(~0U, word, distance);
    memcpy(&value, words.data(), sizeof(Value));
    return value;
  }

  Kind kind_;
};

template <class Body>
struct EachTask {
  __device__ void operator()() const {
    const Index teams = kind == Team::Kind::warp ? warps_per_block : 1;
    const Index first = blockIdx.x * teams + Team::warp() % teams;
    for (const Index task : Steps{first, count, gridDim.x * teams}) body(Team(kind), task);
  }

  Team::Kind kind;
  Index count;
  Body body;
};

/// Calls `body(team, task)` for each task in [0, count). Each block gets `shared_bytes`, up to
/// 44 KiB, behind `Team::shared`; a task that uses them must `sync` before it ends.
template <class Body>
void for_each_team(Device device, Team::Kind kind, Index count, const Body& body,
                   std::size_t shared_bytes = 0) {
  launch(device, kind == Team::Kind::warp ? ceil_div(count, warps_per_block) : count,
         Team::reduce_bytes + shared_bytes, EachTask<Body>{kind, count, body});
}

}  // namespace autodiff::gpu
