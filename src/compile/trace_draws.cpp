// Random numbers in a trace. A draw of a tensor becomes one node, which draws again at each call.

#include "compile/trace.hpp"
#include "core/fail.hpp"

namespace autodiff::compiler {
namespace {

struct DrawAgain {
  std::string_view name;
  Rng* captured;  // null for the tape's stream, as each call has another tape
  Drawing drawing;

  Tensor forward(Forward& call, const Tensor& given) const {
    return drawing(captured != nullptr ? *captured : call.rng(), given);
  }
};

using RecordedDraw =
    detail::Recorded<DrawAgain, false, detail::OpRunner::OneByOne<std::index_sequence<0>>>;

}  // namespace

void Trace::draws(const Rng& rng) {
  if (op_.depth == 0) {
    return give_up(
        "takes a number or a stream from an Rng; draw tensors, as uniform({}, rng) does");
  }
  if (op_.is_backprop || !is_tapes(rng)) {
    return give_up(fmt::format("has {} draw from another stream than its tape's", op_.name));
  }
  run_op_whole();
  op_.draws = true;
}

Tensor Trace::draw(std::string_view name, Rng& rng, const Tensor& given, const Drawing& drawing) {
  if (op_.depth > 0 || phase_ > 0) return {};
  if (given.defined() && !given.device().is_cpu()) give_up("uses a device");
  if (!is_running_) return {};
  // Any input will do to lead the op to the tape.
  const Part part = given.defined() ? part_of(given) : Part{scalar(0, DType::f32).value};
  if (given.defined()) compute_pending();
  if (!is_running_) return {};
  if (!is_tapes(rng)) {
    watch_.add_by_address(&rng);
    captured_streams_.try_emplace(&rng, rng.state());
  }

  Tensor real;
  {
    const Scope unobserved(nullptr);
    real = drawing(rng, given);
  }
  auto whole =
      std::make_shared<WholeOp>(WholeOp{.name = std::string(name),
                                        .op = std::make_shared<RecordedDraw>(DrawAgain{
                                            name, is_tapes(rng) ? nullptr : &rng, drawing}),
                                        .author = detail::Author::library,
                                        .draws = true,
                                        .inputs = {{Layout(), false}},
                                        .outputs = {{real.shape(), real.dtype(), Layout()}}});
  return add_result(
      add({.kind = Kind::call, .varies = true, .parts = {part}, .op = std::move(whole)}), 0, real);
}

}  // namespace autodiff::compiler
