#include "cpu/strided.hpp"

#include "autodiff/core/runtime.hpp"
#include "core/access.hpp"
#include "core/parallel.hpp"
#include "kernels/backend.hpp"
#include "kernels/common_shape.hpp"

namespace autodiff::strided {
namespace {

constexpr Index total_bytes = 8;
constexpr Index cache_line = 64;

Tiling tiling_of(const Shape& shape, std::span<const Access> operands) {
  std::array<const Strides*, max_operands> strides;
  for (std::size_t i = 0; i < operands.size(); ++i) strides[i] = &operands[i].strides;
  return {shape, std::span(strides).first(operands.size())};
}

/// Long rows with gaps between them go one at a time, which spares their copies.
Index tile_capacity(const Tiling& tiling, Index element_bytes) {
  const Index most = tile_bytes / element_bytes;
  if (tiling.rank < 2 || tiling.transposes()) return most;
  const Tiling::Axis& row = tiling.axes().back();
  const Tiling::Axis& outer = tiling.all_axes[tiling.rank - 2];
  bool has_gaps = false;
  for (int i = 0; i < tiling.operands; ++i) {
    has_gaps = has_gaps || (row.steps[i] == 1 && outer.steps[i] != 0 && outer.steps[i] != row.size);
  }
  return has_gaps && row.size * element_bytes >= 1024 ? std::min(most, row.size) : most;
}

/// Shares `count` jobs of `elements` each among the threads. A task has set-up of its own, so there
/// are no more than the threads need. No result may depend on the cut.
template <class Body>
void share(Index count, Index elements, const Body& body) {
  if (count * elements <= 2 * element_grain || threads() == 1) return body(Index{0}, count);
  parallel_for(count, std::max(row_grain(elements), ceil_div(count, Index{8} * threads())), body);
}

Tensor scratch(Index bytes) { return empty({bytes}, DType::boolean); }

}  // namespace

Plan::Plan(const Shape& shape, std::span<const Access> operands, int inputs, Reduction reduction)
    : tiling_(tiling_of(shape, operands)), inputs_(inputs), divisor_(reduction.divisor) {
  Index widest = 4;
  bool flat = tiling_.rank == 1;
  for (int i = 0; i < tiling_.operands; ++i) {
    element_bytes_[i] = static_cast<Index>(size_of(operands[i].dtype));
    writes_[i] = operands[i].write;
    widest = std::max(widest, element_bytes_[i]);
    flat = flat && tiling_.all_axes[0].steps[i] == 1;
  }
  tiling_.cut(flat ? element_grain : tile_capacity(tiling_, widest));
  reduces_ = std::ranges::any_of(tiling_.axes(), &Tiling::Axis::folded);
  if (reduces_) folder_ = FoldLoops::host().folder(reduction.fold, operands.back().dtype);
  for (int form = 0; form < tiling_.forms; ++form) plan_form(form, operands);
  buffer_bytes_ = round_up(forms_[0].count * widest, cache_line);

  constexpr Index enough_jobs = 32;
  constexpr Index least_tiles = 32;
  if (tiling_.tiles_per_group >= 2 * least_tiles && tiling_.groups < enough_jobs) {
    pieces_ = std::min(tiling_.tiles_per_group / least_tiles, enough_jobs / tiling_.groups);
  }
}

void Plan::plan_form(int number, std::span<const Access> operands) {
  Form& form = forms_[number];
  const auto axes = tiling_.axes();
  for (int i = 0; i < tiling_.operands; ++i) {
    const bool is_last = i + 1 == tiling_.operands;
    std::array<CopyAxis, Shape::max_rank> copy;
    Index dense = 1;
    form.direct[i] = true;
    for (int axis = tiling_.rank - 1; axis >= 0; --axis) {
      const Index extent = is_last && axes[axis].folded ? 1 : axes[axis].extent_in(number);
      const Index step = axes[axis].steps[i];
      copy[axis] = i < inputs_ ? CopyAxis{extent, step, dense} : CopyAxis{extent, dense, step};
      if (extent > 1 && step != dense) form.direct[i] = false;
      dense *= extent;
    }
    if (is_last) form.results = dense;
    if (form.direct[i]) continue;
    form.copies[i].plan(std::span(copy).first(axes.size()), operands[i].dtype, writes_[i]);
  }

  form.count = 1;
  for (const Tiling::Axis& axis : axes) form.count *= axis.extent_in(number);
  if (!reduces_) return;
  // Outer axes go first: their passes have long rows, and leave less for the others.
  form.pass_count = 0;
  Index outer = 1;
  Index inner = form.count;
  for (const Tiling::Axis& axis : axes) {
    const Index extent = axis.extent_in(number);
    if (extent == 1) continue;
    inner /= extent;
    if (axis.folded) form.passes[form.pass_count++] = {outer, extent, inner};
    if (!axis.folded) outer *= extent;
  }
  if (form.pass_count == 0) form.passes[form.pass_count++] = {1, 1, form.count};
}

/// One thread's buffers, and what it does to a tile.
class Plan::Worker {
 public:
  Worker(const Plan& plan, std::span<void* const> data, const Kernel* kernel)
      : plan_(plan), data_(data), kernel_(kernel), last_(plan.tiling_.operands - 1) {
    for (int i = 0; i <= last_; ++i) {
      buffers_[i] = nullptr;
      held_forms_[i] = -1;
    }
  }

  /// Runs the kernel on a tile, and delivers the outputs that are not reduced.
  void map(const Cursor& at) {
    const Form& form = plan_.forms_[at.form];
    tile_.count = form.count;
    for (int i = 0; i < plan_.inputs_; ++i) {
      tile_.data[i] = form.direct[i] ? address(i, at) : gather(i, at);
    }
    if (kernel_ == nullptr) return;
    const int delivered = plan_.reduces_ ? last_ : last_ + 1;
    for (int i = plan_.inputs_; i <= last_; ++i) {
      const bool direct = form.direct[i] && i < delivered;
      tile_.data[i] = direct ? address(i, at) : buffer(i);
      tile_.writes[i] = direct ? plan_.writes_[i] : Write::overwrite;
    }
    (*kernel_)(tile_);
    for (int i = plan_.inputs_; i < delivered; ++i) {
      if (!form.direct[i]) form.copies[i](buffers_[i], address(i, at));
    }
  }

  /// Maps some tiles of one group, folds their results into `totals`, and moves past them.
  void fold(Cursor& at, Index tiles, void* totals) {
    const Form& whole = plan_.forms_[0];
    if (kernel_ == nullptr && tiles > 1 && whole.results == whole.count &&
        plan_.forms_[at.form].direct[0]) {
      return fold_wide_rows(at, tiles, totals);
    }
    for (Index tile = 0; tile < tiles; ++tile, at.advance()) {
      map(at);
      const Form& form = plan_.forms_[at.form];
      const void* values = tile_.data[kernel_ != nullptr ? last_ : 0];
      Folder::Pass pass = plan_.folder_.of_elements;
      for (int i = 0; i + 1 < form.pass_count; ++i, pass = plan_.folder_.of_totals) {
        void* partial = spare(partials_[i % 2], plan_.forms_[0].count / 2 * total_bytes);
        pass(std::exchange(values, partial), form.passes[i], partial, false);
      }
      pass(values, form.passes[form.pass_count - 1], totals, tile > 0);
    }
  }

  /// Writes a group's totals to the last output, at that offset.
  void deliver(const void* totals, int form_number, Index offset) {
    const Form& form = plan_.forms_[form_number];
    void* y = static_cast<char*>(data_[last_]) + offset * plan_.element_bytes_[last_];
    if (form.direct[last_]) {
      return plan_.folder_.finish(totals, form.results, plan_.divisor_, y, plan_.writes_[last_]);
    }
    plan_.folder_.finish(totals, form.results, plan_.divisor_, buffer(last_), Write::overwrite);
    form.copies[last_](buffers_[last_], y);
  }

 private:
  /// Where each tile is a part of one row, several at a time spare loads and stores of the totals.
  void fold_wide_rows(Cursor& at, Index tiles, void* totals) const {
    for (Index done = 0; done < tiles;) {
      const Index rows = std::min({Index{8}, tiles - done, at.tiles_left()});
      plan_.folder_.of_spaced_rows(address(0, at), rows, at.fastest_axis().steps[0],
                                   plan_.forms_[at.form].count, totals, done > 0);
      for (const Index end = done + rows; done < end; ++done) at.advance();
    }
  }

  [[nodiscard]] void* address(int operand, const Cursor& at) const {
    return static_cast<char*>(data_[operand]) + at.offsets[operand] * plan_.element_bytes_[operand];
  }

  static void* spare(Tensor& memory, Index bytes) {
    if (!memory.defined()) memory = scratch(bytes);
    return output<void>(memory);
  }

  void* buffer(int operand) {
    if (buffers_[operand] == nullptr) {
      buffers_[operand] = spare(memory_[operand], plan_.buffer_bytes_);
    }
    return buffers_[operand];
  }

  void* gather(int input, const Cursor& at) {
    if (held_forms_[input] != at.form || held_offsets_[input] != at.offsets[input]) {
      plan_.forms_[at.form].copies[input](address(input, at), buffer(input));
      held_forms_[input] = at.form;
      held_offsets_[input] = at.offsets[input];
    }
    return buffers_[input];
  }

  const Plan& plan_;
  std::span<void* const> data_;
  const Kernel* kernel_;
  int last_;
  Tile tile_;
  std::array<Tensor, max_operands> memory_;
  std::array<Tensor, 2> partials_;
  std::array<void*, max_operands> buffers_;
  std::array<int, max_operands> held_forms_;  // what each input's buffer holds
  PerOperand held_offsets_;
};

void Plan::run(std::span<void* const> data, const Kernel* kernel) const {
  const Index tiles = tiling_.tiles_per_group;
  const Index last = tiling_.operands - 1;
  if (!reduces_) {
    return share(tiling_.groups, forms_[0].count, [&](Index begin, Index end) {
      Worker worker(*this, data, kernel);
      for (Cursor at(tiling_, begin); begin < end; ++begin, at.advance()) worker.map(at);
    });
  }

  const Index bytes = round_up(forms_[0].results * total_bytes, cache_line);
  if (pieces_ == 1) {
    return share(tiling_.groups, tiles * forms_[0].count, [&](Index begin, Index end) {
      Worker worker(*this, data, kernel);
      Tensor memory = scratch(bytes);
      void* totals = output<void>(memory);
      for (Cursor at(tiling_, begin * tiles); begin < end; ++begin) {
        const int form = at.form;
        const Index offset = at.offsets[last];
        worker.fold(at, tiles, totals);
        worker.deliver(totals, form, offset);
      }
    });
  }

  const Index jobs = tiling_.groups * pieces_;
  Tensor memory = scratch(jobs * bytes);
  char* totals = output<char>(memory);
  const auto first_tile = [&](Index job) { return job * tiles / pieces_; };
  share(jobs, element_grain, [&](Index begin, Index end) {
    Worker worker(*this, data, kernel);
    for (Cursor at(tiling_, first_tile(begin)); begin < end; ++begin) {
      worker.fold(at, first_tile(begin + 1) - first_tile(begin), totals + begin * bytes);
    }
  });
  Worker worker(*this, data, kernel);
  for (Index job = 0; job < jobs; job += pieces_) {
    const Cursor at(tiling_, first_tile(job));
    for (Index other = job + 1; other < job + pieces_; ++other) {
      folder_.of_totals(totals + other * bytes, {1, 1, forms_[at.form].results},
                        totals + job * bytes, true);
    }
    worker.deliver(totals + job * bytes, at.form, at.offsets[last]);
  }
}

void map(std::initializer_list<const Tensor*> inputs, Into y, Kernel kernel) {
  const Shape shape = common_shape(inputs, *y.tensor);
  if (shape.size() == 0) return clear_unless_adding(y);
  constexpr std::size_t most = 4;
  std::array<Access, most> operands;
  std::array<void*, most> data{};
  int count = 0;
  for (const Tensor* x : inputs) {
    operands.at(count) = {strides_of(x->shape(), shape.rank()), x->dtype()};
    data[count++] = const_cast<void*>(input<void>(*x));
  }
  operands.at(count) = {strides_of(y.tensor->shape(), shape.rank()), y.tensor->dtype(), y.write};
  data[count] = output<void>(*y.tensor);
  Plan(shape, std::span(operands).first(count + 1), count).run(data, &kernel);
}

void reduce(const Tensor& x, const Shape& shape, Into y, const Shape& kept, Reduction reduction) {
  const Walk walk(shape, strides_of(shape), strides_of(kept, shape.rank()));
  const bool is_one_pass = walk.rank == 1 || (walk.rank == 2 && walk.second.steps[0] != 0);
  // Small rows need no plan; and where no axis is reduced, a plan would not divide.
  if (x.size() == kept.size() || (is_one_pass && x.size() <= tile_bytes / total_bytes)) {
    const Folder folder = FoldLoops::host().folder(reduction.fold, x.dtype());
    const auto bytes = static_cast<Index>(size_of(x.dtype()));
    const Index width = x.size() / kept.size();
    char* to = output<char>(*y.tensor);
    return parallel_for(kept.size(), tile_bytes / total_bytes, [&](Index begin, Index end) {
      alignas(cache_line) std::array<std::byte, tile_bytes> totals;
      const Around sizes = width == 1 ? Around{1, 1, end - begin} : Around{end - begin, width, 1};
      folder.of_elements(input<char>(x) + begin * width * bytes, sizes, totals.data(), false);
      folder.finish(totals.data(), end - begin, reduction.divisor, to + begin * bytes, y.write);
    });
  }
  const std::array operands{Access{strides_of(shape), x.dtype()},
                            Access{strides_of(kept, shape.rank()), x.dtype(), y.write}};
  const std::array data{const_cast<void*>(input<void>(x)), output<void>(*y.tensor)};
  Plan(shape, operands, 1, reduction).run(data, nullptr);
}

void copy(const Shape& block, const Tensor& source, const Strides& from, Into destination,
          const Strides& to) {
  const void* x = input<void>(source);
  copy(block, x, from, output<void>(*destination.tensor), {to, source.dtype(), destination.write});
}

void copy(const Shape& block, const void* source, const Strides& from, void* destination,
          const Access& access) {
  const auto bytes = static_cast<Index>(size_of(access.dtype));
  Tiling tiling(block, std::array{&from, &access.strides});
  const Index capacity = tiling.transposes() ? 2 * tile_bytes / bytes : 2 * element_grain;
  tiling.cut(capacity);
  std::array<BlockCopy, max_forms> copies;
  for (int form = 0; form < tiling.forms; ++form) {
    std::array<CopyAxis, Shape::max_rank> axes;
    std::ranges::transform(tiling.axes(), axes.begin(), [&](const Tiling::Axis& axis) {
      return CopyAxis{axis.extent_in(form), axis.steps[0], axis.steps[1]};
    });
    copies[form].plan(std::span(axes).first(tiling.rank), access.dtype, access.write);
  }
  const auto* x = static_cast<const char*>(source);
  auto* y = static_cast<char*>(destination);
  share(tiling.groups, capacity, [&](Index begin, Index end) {
    for (Cursor at(tiling, begin); begin < end; ++begin, at.advance()) {
      copies[at.form](x + at.offsets[0] * bytes, y + at.offsets[1] * bytes);
    }
  });
}

}  // namespace autodiff::strided
