// Runs a kernel, with a fiber for each thread of a block. The order is as unkind as CUDA allows:
// blocks, warps and lanes are shuffled, and each runs as far as it can before the next one starts.

#include <array>
#include <boost/context/fiber.hpp>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "autodiff/core/random.hpp"
#include "simulator/machine.hpp"

uint3 threadIdx, blockIdx, gridDim;

namespace autodiff::simulator {
namespace {

namespace fibers = boost::context;

constexpr unsigned lanes = 32;

enum class Stop { finished, warp_barrier, shuffle, block_barrier };

/// It runs one kernel after another, and is never destroyed.
struct Thread {
  fibers::fiber self;
  fibers::fiber scheduler;
  Stop stop = Stop::finished;
  unsigned offered = 0;
};

class Block {
 public:
  void run(unsigned size, std::size_t shared_bytes, const std::function<void()>& body, Rng& rng) {
    while (threads_.size() < size) add_thread();
    body_ = &body;
    shared_ = memory::end_of_shared() - (shared_bytes + 15) / 16 * 16;
    memory::poison(shared_, memory::end_of_shared() - shared_);
    std::vector<unsigned> warps(size / lanes);
    std::iota(warps.begin(), warps.end(), 0);
    for (std::size_t finished = 0; finished == 0;) {
      rng.shuffle(warps);
      for (const unsigned warp : warps) finished += run_warp(warp, rng) == Stop::finished ? 1 : 0;
      if (finished != 0 && finished != warps.size()) fault("some warps left before a barrier");
    }
  }

  void pause(Stop why) {
    Thread& own = *threads_[threadIdx.x];
    own.stop = why;
    own.scheduler = std::move(own.scheduler).resume();
  }

  unsigned shuffle(unsigned value, unsigned distance) {
    threads_[threadIdx.x]->offered = value;
    pause(Stop::shuffle);
    return exchanged_[(threadIdx.x ^ distance) % lanes];
  }

  [[nodiscard]] char* shared() const { return shared_; }

 private:
  void add_thread() {
    auto* thread = threads_.emplace_back(new Thread);
    thread->self = fibers::fiber([this, thread](fibers::fiber&& scheduler) -> fibers::fiber {
      thread->scheduler = std::move(scheduler);
      while (true) {
        (*body_)();
        pause(Stop::finished);
      }
    });
  }

  /// Until the warp ends or reaches the block's barrier.
  Stop run_warp(unsigned warp, Rng& rng) {
    const auto own = std::span(threads_).subspan(warp * lanes, lanes);
    while (true) {
      const std::uint64_t bits = rng.next();
      for (unsigned turn = 0; turn < lanes; ++turn) {
        const auto lane = static_cast<unsigned>((turn * (bits | 1) + (bits >> 32)) % lanes);
        threadIdx.x = warp * lanes + lane;
        own[lane]->self = std::move(own[lane]->self).resume();
      }
      const Stop stop = own[0]->stop;
      for (unsigned lane = 0; lane < lanes; ++lane) {
        if (own[lane]->stop != stop)
          fault("only some lanes of a warp reached a shuffle or barrier");
        exchanged_[lane] = own[lane]->offered;
      }
      if (stop == Stop::finished || stop == Stop::block_barrier) return stop;
    }
  }

  std::vector<Thread*> threads_;
  const std::function<void()>* body_ = nullptr;
  char* shared_ = nullptr;
  std::array<unsigned, lanes> exchanged_{};
};

Block& block() {
  static auto* const only = new Block;
  return *only;
}

}  // namespace

void enqueue_kernel(unsigned blocks, unsigned threads, std::size_t shared_bytes,
                    cudaStream_t stream, std::function<void()> body) {
  const auto lock = lock_machine();
  if (blocks == 0 || threads == 0 || threads > 1024 || threads % lanes != 0 ||
      shared_bytes > std::size_t{48} << 10) {
    fault("a launch has no blocks, or too many threads, or too much shared memory");
  }
  const Rng order = Rng(settings().seed).fork(counters().launches++);
  enqueue(stream, [=, body = std::move(body)] {
    Rng rng = order;
    std::vector<unsigned> numbers(blocks);
    std::iota(numbers.begin(), numbers.end(), 0);
    rng.shuffle(numbers);
    gridDim = {blocks, 1, 1};
    for (const unsigned number : numbers) {
      blockIdx.x = number;
      block().run(threads, shared_bytes, body, rng);
    }
  });
}

char* shared_memory() { return block().shared(); }

}  // namespace autodiff::simulator

using autodiff::simulator::block;
using autodiff::simulator::Stop;

void __syncthreads() { block().pause(Stop::block_barrier); }

void __syncwarp() { block().pause(Stop::warp_barrier); }

unsigned __shfl_xor_sync(unsigned mask, unsigned value, int distance) {
  if (mask != ~0U) autodiff::simulator::fault("only shuffles of whole warps are simulated");
  return block().shuffle(value, distance);
}

int atomicCAS(int* address, int expected, int desired) {
  const int old = *address;
  if (old == expected) *address = desired;
  return old;
}

// e^(x^2) erfc(x), which from 25 on is its asymptotic series, as the factors near their limits.
double erfcx(double x) {
  const long double wide = x;
  if (!(x >= 25)) return static_cast<double>(std::exp(wide * wide) * std::erfc(wide));
  double series = 1;
  for (int odd = 15; odd >= 1; odd -= 2) series = 1 - series * odd / (2 * x * x);
  return series * std::numbers::inv_sqrtpi / x;
}
