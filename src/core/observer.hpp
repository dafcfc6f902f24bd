#pragma once

// What a thread tells the trace that is running on it. Every way to a tensor's elements, and every
// effect that a replay would miss, passes through here.

#include <functional>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "autodiff/core/tensor.hpp"

namespace autodiff {

class KernelFamily;
class Rng;

/// Draws a tensor from a stream, by the weights or probabilities that it may be given.
using Drawing = std::function<Tensor(Rng&, const Tensor& given)>;

class Observer {
 public:
  virtual ~Observer() = default;

  /// This thread's, or null.
  static Observer* current() { return detail::any_thread_traces() ? of_thread() : nullptr; }

  /// Makes an observer, or none, this thread's for as long as it lives.
  class Scope {
   public:
    explicit Scope(Observer* observer) : outer_(exchange(observer)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { exchange(outer_); }

   private:
    Observer* outer_;
  };

  virtual void allocated(const Tensor& tensor) = 0;
  virtual void viewed(const Tensor& whole, const Tensor& view) = 0;
  virtual void released(detail::TensorBlock& block) noexcept = 0;

  /// What a copy of the handle is to be; undefined for an ordinary copy.
  virtual Tensor copy_of(const Tensor& handle) = 0;

  /// Called before the elements are reached, which then are what the plain function would have.
  virtual void reads(const Tensor& tensor) = 0;
  virtual void writes(const Tensor& tensor) = 0;

  /// Each of these says whether it has seen to the work. `copy` converts the elements' type.
  virtual bool fill(Tensor& tensor, double value) = 0;
  virtual bool copy(const Tensor& source, Tensor& destination) = 0;

  /// What stands in for the host's kernels of that family, or null.
  virtual const KernelFamily* kernels(const std::type_info& family) = 0;

  virtual void uses(const void* handle) = 0;
  virtual void draws(const Rng& rng) = 0;

  /// Makes the draw so that a replay makes another; undefined if it leaves that to the caller.
  virtual Tensor draw(std::string_view name, Rng& rng, const Tensor& given,
                      const Drawing& drawing) = 0;

  /// The function cannot be replayed, because "it `does`". From here on it runs unobserved.
  virtual void give_up(std::string_view does) = 0;

 protected:
  /// Gives the last one.
  static Observer* exchange(Observer* observer);

 private:
  static Observer* of_thread();
};

/// `Observer::give_up`, if there is a trace.
inline void cannot_be_replayed(std::string_view does) {
  if (Observer* observer = Observer::current()) observer->give_up(does);
}

/// Every function that draws a tensor goes through here. The drawing owns what it uses.
template <class Function>
Tensor drawn(std::string_view name, Rng& rng, const Tensor& given, const Function& drawing) {
  Observer* observer = Observer::current();
  Tensor result = observer != nullptr ? observer->draw(name, rng, given, drawing) : Tensor();
  return result.defined() ? std::move(result) : drawing(rng, given);
}

}  // namespace autodiff
