#include "core/observer.hpp"

#include "core/access.hpp"
#include "core/fail.hpp"

namespace autodiff {
namespace {

constinit thread_local Observer* thread_observer = nullptr;

void require_computed(const Tensor& tensor) {
  if (detail::TensorAccess::block(tensor).storage->traced != detail::Traced::pending) return;
  fail<StateError>("a compiled function has handed one of its values to another thread");
}

}  // namespace

constinit std::atomic<std::int32_t> detail::running_traces{0};

Observer* Observer::of_thread() { return thread_observer; }

Observer* Observer::exchange(Observer* observer) {
  return std::exchange(thread_observer, observer);
}

void detail::report_use(const void* handle) noexcept {
  if (thread_observer != nullptr) thread_observer->uses(handle);
}

void detail::report_read(const Tensor& tensor) {
  if (thread_observer != nullptr) return thread_observer->reads(tensor);
  require_computed(tensor);
}

void detail::report_write(const Tensor& tensor) {
  if (thread_observer != nullptr) return thread_observer->writes(tensor);
  require_computed(tensor);
}

}  // namespace autodiff
