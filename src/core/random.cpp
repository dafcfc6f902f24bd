#include "autodiff/core/random.hpp"

#include "core/fail.hpp"
#include "core/observer.hpp"
#include "core/splitmix.hpp"

namespace autodiff {
namespace {

void note_draw(const Rng& rng) {
  if (Observer* observer = Observer::current()) observer->draws(rng);
}

}  // namespace

Rng::Rng(std::uint64_t seed) : state_(splitmix::seeded(seed)) { detail::note_reset(this); }

Rng Rng::from_state(std::uint64_t state) {
  Rng rng;
  rng.state_ = state;
  return rng;
}

std::uint64_t Rng::next() {
  note_draw(*this);
  return splitmix::next(state_);
}

Index Rng::below(Index bound) {
  if (bound < 1) fail<ValueError>("Rng::below: the bound must be positive, not {}", bound);
  const auto range = static_cast<std::uint64_t>(bound);
  const std::uint64_t biased = -range % range;  // 2^64 mod range
  std::uint64_t bits = next();
  while (bits < biased) bits = next();
  return static_cast<Index>(bits % range);
}

double Rng::uniform(double low, double high) {
  note_draw(*this);
  return splitmix::uniform(state_, low, high);
}

double Rng::normal(double mean, double deviation) {
  note_draw(*this);
  return splitmix::normal(state_, mean, deviation);
}

Rng Rng::fork(std::uint64_t number) const { return from_state(splitmix::forked(state_, number)); }

Rng Rng::fork(std::string_view name) const {
  Rng stream = fork(name.size());
  for (const char c : name) stream = stream.fork(static_cast<unsigned char>(c));
  return stream;
}

}  // namespace autodiff
