#pragma once

// The strided engine, behind every elementwise op, broadcast, reduction and rearrangement.
//
// It runs a kernel on one tile after another, and the kernel sees only dense arrays and a count. An
// operand that is dense within a tile is passed as it is. Any other goes through a buffer in L1,
// which for an input is kept for as long as the tiles read the same elements. So a broadcast is
// never built in memory, and an axis of 3 costs little more than a long one.

#include <initializer_list>
#include <span>

#include "core/function_ref.hpp"
#include "cpu/block_copy.hpp"
#include "cpu/folds.hpp"
#include "cpu/tiling.hpp"

namespace autodiff::strided {

inline constexpr Index tile_bytes = 8192;

/// Where an input's or an output's elements lie. Steps may be 0 or negative.
struct Access {
  Strides strides;
  DType dtype = DType::f32;
  Write write = Write::overwrite;  // of an output; only reals can be added
};

/// How the last output gathers the results along the axes on which its step is 0.
struct Reduction {
  Fold fold = Fold::sum;
  double divisor = 1;
};

/// A kernel's work: `count` elements of each operand, the inputs first.
struct Tile {
  Index count;
  std::array<void*, max_operands> data;
  std::array<Write, max_operands> writes;

  template <class T>
  [[nodiscard]] T* at(std::size_t operand) const {
    return static_cast<T*>(data[operand]);
  }
};

using Kernel = FunctionRef<void(const Tile&)>;

/// A loop over a shape. It knows no addresses, so any number of threads can run one many times.
/// Its results do not depend on the number of threads.
class Plan {
 public:
  /// The shape is not empty. The first `inputs` operands are read, and the others written. No two
  /// elements of an output share a place, but for those of the last that are reduced.
  Plan(const Shape& shape, std::span<const Access> operands, int inputs, Reduction reduction = {});

  /// `data` has each operand's address. An output may be an input that has the same strides.
  /// Without a kernel, the only input is reduced into the only output.
  void run(std::span<void* const> data, const Kernel* kernel) const;

 private:
  class Worker;

  /// How each operand reaches the tiles of one form.
  struct Form {
    Index count;
    Index results;  // of the last output
    std::array<bool, max_operands> direct;
    std::array<BlockCopy, max_operands> copies;  // to or from the buffer, unless direct
    int pass_count;
    std::array<Around, Shape::max_rank> passes;  // that fold the tile, an axis at a time
  };

  void plan_form(int number, std::span<const Access> operands);

  Tiling tiling_;
  int inputs_;
  bool reduces_ = false;
  double divisor_;
  Folder folder_;
  Index pieces_ = 1;  // into which each group of tiles is cut, for threads to share
  Index buffer_bytes_;
  PerOperand element_bytes_;
  std::array<Write, max_operands> writes_;
  std::array<Form, max_forms> forms_;
};

/// Runs a kernel on tensors that broadcast to one shape. If y is smaller than that shape, the
/// results are summed into it.
void map(std::initializer_list<const Tensor*> inputs, Into y, Kernel kernel);

/// Reduces x, which is not empty, over the axes along which the shape `kept` broadcasts to `shape`.
/// Those are the shapes that x and y are read as.
void reduce(const Tensor& x, const Shape& shape, Into y, const Shape& kept, Reduction reduction);

/// Copies or adds a block that is not empty, straight to its destination.
void copy(const Shape& block, const Tensor& source, const Strides& from, Into destination,
          const Strides& to);
void copy(const Shape& block, const void* source, const Strides& from, void* destination,
          const Access& access);

}  // namespace autodiff::strided
