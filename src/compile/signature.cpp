#include "compile/signature.hpp"

#include <algorithm>

#include "compile/replay.hpp"
#include "core/fail.hpp"
#include "core/join.hpp"

namespace autodiff::compiler {

using detail::TapeAccess;

Signature::Signature(const detail::FlatCall& call, std::span<const Var> arguments,
                     const detail::TapeState& home)
    : setting_(call, home), arguments_(arguments.size()) {
  std::ranges::transform(arguments, arguments_.begin(), [](const Var& x) -> Form {
    if (!x.defined()) return {};
    return {true,      x.tracked(), TapeAccess::link(x).linked(), parameter_of(x), x.dtype(),
            x.shape(), x.layout()};
  });
}

bool Signature::fits(const detail::FlatCall& call, std::span<const Var> arguments,
                     const detail::TapeState& home) const {
  const auto fit = [](const Form& form, const Var& x) {
    if (!x.defined() || !form.defined) return x.defined() == form.defined;
    return form.shape == x.shape() && form.dtype == x.dtype() && form.tracked == x.tracked() &&
           form.is_on_tape == TapeAccess::link(x).linked() &&
           (!form.tracked || form.parameter == parameter_of(x)) &&
           is_same_layout(form.layout, x.layout());
  };
  return std::ranges::equal(arguments_, arguments, fit) && setting_ == Setting(call, home);
}

std::string Signature::text() const {
  std::vector<std::string> texts(arguments_.size());
  std::ranges::transform(arguments_, texts.begin(), [](const Form& form) -> std::string {
    if (!form.defined) return "none";
    return fmt::format("{}{}{} {}", form.tracked ? "tracked " : "",
                       form.layout.defined() ? "ragged " : "", form.dtype, form.shape);
  });
  return fmt::format("({})", join_text(texts, ", "));
}

std::size_t Signature::hash(std::span<const Var> arguments) {
  std::size_t hash = 1;
  const auto mix = [&](Index number) { hash = hash * 1000003 + static_cast<std::size_t>(number); };
  for (const Var& x : arguments) {
    if (x.defined()) std::ranges::for_each(x.shape(), mix);
    if (x.layout().defined()) std::ranges::for_each(x.layout().offsets(), mix);
  }
  return hash;
}

}  // namespace autodiff::compiler
