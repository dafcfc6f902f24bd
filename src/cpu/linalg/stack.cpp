#include "cpu/linalg/stack.hpp"

#include <mutex>

#include "core/parallel.hpp"
#include "cpu/linalg/batched.hpp"

namespace autodiff::linalg {
namespace {

std::string name_in(const Shape& batch, Index i) {
  std::vector<Index> place(batch.rank());
  for (int axis = batch.rank() - 1; axis >= 0; i /= batch[axis--]) place[axis] = i % batch[axis];
  std::string name = "batch element [";
  for (const Index position : place) name += fmt::format("{}, ", position);
  return name.replace(name.size() - 2, 2, "]");
}

}  // namespace

void for_each_matrix(const Tensor& x, FunctionRef<void(Index)> body) {
  const Shape batch = batch_of(x.shape());
  std::mutex mutex;
  std::exception_ptr error;
  Index failed = batch.size();
  parallel_for(batch.size(), row_grain(8 * x.shape(-2) * x.shape(-1)), [&](Index i, Index end) {
    try {
      for (; i < end; ++i) body(i);
    } catch (Error& thrown) {
      if (batch.rank() > 0) thrown.add_context(name_in(batch, i));
      const std::scoped_lock lock(mutex);
      if (i < failed) error = std::current_exception();
      failed = std::min(failed, i);
    }
  });
  if (error) std::rethrow_exception(error);
}

}  // namespace autodiff::linalg
