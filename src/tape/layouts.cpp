// Which layout an op's outputs get.

#include "core/fail.hpp"
#include "tape/state.hpp"

namespace autodiff {
namespace {

void agree(Layout& chosen, const Layout& offered) {
  if (!chosen.defined()) {
    chosen = offered;
  } else if (chosen != offered) {
    fail<ShapeError>("its inputs are ragged batches with different lengths");
  }
}

}  // namespace

void Forward::keep_layout(std::size_t input) {
  layout_rule_ = LayoutRule::kept;
  if (layout(input).defined()) agree(layout_, layout(input));
}

// The rows of one sequence cannot run into another's, so there is nothing to lose.
Layout Forward::lost_layout() const {
  for (const Var* input : inputs_) {
    const Layout& layout = input->layout();
    if (layout.lost()) return layout;
    if (layout.defined() && layout.count() > 1) return Layout::lost_in(name_);
  }
  return {};
}

void Forward::assign_layouts(std::span<Var> outputs) const {
  if (layout_rule_ == LayoutRule::set) {
    if (outputs.empty() || (!layout_.defined() && !layout_.lost())) return;
    outputs[0] = outputs[0].with_layout(layout_);
    return;
  }
  for (Var& output : outputs) {
    if (output.rank() == 0) continue;
    Layout chosen = layout_;
    if (layout_rule_ == LayoutRule::by_row_count) {
      for (const Var* input : inputs_) {
        const Layout& offered = input->layout();
        if (offered.defined() && offered.rows() == output.shape(0)) agree(chosen, offered);
      }
    }
    if (!chosen.defined()) {
      chosen = lost_layout();
    } else if (chosen.rows() != output.shape(0)) {
      fail<ShapeError>("it keeps a layout of {} rows for an output of {}", chosen.rows(),
                       output.shape());
    }
    detail::TapeAccess::set_layout(output, std::move(chosen));
  }
}

}  // namespace autodiff
