#include "autodiff/tape/var.hpp"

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

}  // namespace autodiff
