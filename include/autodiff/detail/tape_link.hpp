#pragma once

#include <cstdint>
#include <utility>

namespace autodiff {

class Tape;

namespace detail {

/// A counted pointer to a tape, which the tape clears when it ends.
class TapeLink {
 public:
  TapeLink() = default;
  explicit TapeLink(Tape* tape) : cell_(new Cell{tape, 1}) {}
  TapeLink(const TapeLink& other) noexcept : cell_(other.cell_) {
    if (cell_ != nullptr) ++cell_->references;
  }
  TapeLink(TapeLink&& other) noexcept : cell_(std::exchange(other.cell_, nullptr)) {}
  TapeLink& operator=(TapeLink other) noexcept {
    std::swap(cell_, other.cell_);
    return *this;
  }
  ~TapeLink() {
    if (cell_ != nullptr && --cell_->references == 0) destroy(cell_);
  }

  [[nodiscard]] bool linked() const { return cell_ != nullptr; }
  [[nodiscard]] Tape* tape() const { return linked() ? cell_->tape : nullptr; }
  friend bool operator==(const TapeLink& a, const TapeLink& b) { return a.cell_ == b.cell_; }
  void expire() { cell_->tape = nullptr; }

 private:
  struct Cell {
    Tape* tape;
    std::int64_t references;
  };
  static void destroy(Cell* cell) noexcept;

  Cell* cell_ = nullptr;
};

}  // namespace detail
}  // namespace autodiff
