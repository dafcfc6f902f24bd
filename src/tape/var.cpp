#include "autodiff/tape/var.hpp"

#include "core/access.hpp"
#include "core/extras.hpp"
#include "core/fail.hpp"
#include "tape/state.hpp"

namespace autodiff {

void detail::TapeLink::destroy(Cell* cell) noexcept { delete cell; }

Var Var::with_layout(Layout layout) const {
  if (layout.defined()) layout = Ragged(value_, layout).layout();  // which checks the rows
  Var result = *this;
  result.layout_ = std::move(layout);
  return result;
}

Ragged Var::ragged() const { return {value_, layout_.or_one_sequence(shape(0))}; }

Tape& Var::tape() const {
  if (Tape* tape = link_.tape()) return *tape;
  if (link_.linked()) {
    fail<StateError>(
        "this Var's tape has ended; carry its value(), or ragged() if it is a batch of sequences, "
        "over to the new one");
  }
  fail<StateError>("this value is on no tape; pass it through Tape::input, or use Model::predict");
}

Var detach(const Var& x) {
  Var result = x;
  detail::TapeAccess::place(result, detail::TapeAccess::link(x), detail::untracked);
  return result;
}

Var::operator Tensor() const&& {
  if (detail::tracking_tape(*this) != nullptr) {
    fail<StateError>(
        "this result is tracked, and a Tensor would lose its gradient; keep it as a Var, or say "
        ".value() if it is meant as a constant");
  }
  return value_;
}

// `grad(f)(tensor)` gives a Tensor, yet f may have captured what an outer tape tracks.
Tensor detail::as_tensor(const Var& x) {
  if (tracking_tape(x) == nullptr) return x.value();
  Tensor copy = x.value().clone();
  TensorBlock& block = TensorAccess::block(copy);
  set_origin(block, Origin::var, std::make_shared<const Var>(x));
  block.version = 0;
  return copy;
}

void Var::return_to_origin() {
  const detail::TensorBlock& storage = *value_.block_->storage;
  const Var& origin = *static_cast<const Var*>(storage.extras.load()->origin.get());
  if (detail::tracking_tape(origin) == nullptr) return;
  if (storage.origin != detail::Origin::var || storage.version != 0 || shape() != origin.shape()) {
    fail<StateError>(
        "this tensor was made from a derivative that a tape is tracking, and has lost its "
        "gradient; keep the derivative as a Var, or detach it first");
  }
  *this = Var(origin);  // by way of a copy, since this drops what holds the origin
}

void detail::assign(std::vector<Var>& list, Var&& var) {
  list.clear();
  list.push_back(std::move(var));
}

std::vector<Var> detail::as_list(Var var) {
  std::vector<Var> list;
  list.push_back(std::move(var));
  return list;
}

}  // namespace autodiff
