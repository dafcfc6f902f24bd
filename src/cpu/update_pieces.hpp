#pragma once

// How the host shares out a step over many parameters: in pieces that depend on the sizes alone.

#include <vector>

#include "core/parallel.hpp"
#include "kernels/update.hpp"

namespace autodiff {

/// Elements per row. A dense gradient counts as rows of one element.
inline Index row_width(const GradientTerms& gradient) {
  if (!gradient.sparse || gradient.row_marks.empty()) return 1;
  return gradient.sum.size() / std::ssize(gradient.row_marks);
}

/// Rows [begin, end) of one job; if `listed`, those positions of its list of touched rows.
struct UpdatePiece {
  std::size_t job;
  bool listed;
  Index begin;
  Index end;
};

class UpdatePieces {
 public:
  /// `listed(gradient)` says whether a job needs only its touched rows.
  template <class Listed>
  UpdatePieces(std::span<const UpdateJob> jobs, const Listed& listed) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      const GradientTerms& gradient = jobs[job].gradient;
      if (gradient.sum.size() == 0) continue;
      const bool is_listed = listed(gradient);
      const Index width = row_width(gradient);
      const Index rows = is_listed ? std::ssize(gradient.rows) : gradient.sum.size() / width;
      const Index grain = 2 * row_grain(width);
      for (Index begin = 0; begin < rows; begin += grain) {
        pieces_.push_back({job, is_listed, begin, std::min(rows, begin + grain)});
      }
      elements_ += rows * width;
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(pieces_); }
  const UpdatePiece& operator[](Index position) const { return pieces_[position]; }

  /// Calls `body(position)` for each piece, on many threads if there is enough work.
  void run(FunctionRef<void(Index)> body) const {
    if (elements_ > 2 * element_grain) return run_tasks(size(), body);
    for (Index position = 0; position < size(); ++position) body(position);
  }

 private:
  std::vector<UpdatePiece> pieces_;
  Index elements_ = 0;
};

}  // namespace autodiff
