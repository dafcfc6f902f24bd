// The transforms, on flat lists of Vars.

#include "autodiff/tape/functional.hpp"

#include "autodiff/ops/rearrange.hpp"
#include "ops/check.hpp"
#include "transforms/recording.hpp"

namespace autodiff::detail {
namespace {

Var with_layout_of(Var x, const Var& other) {
  TapeAccess::set_layout(x, other.layout());
  return x;
}

/// Each derivative, or zeros for an undefined one, with the layout of the value that it belongs to.
Vars filled(Vars derivatives, std::span<const Var> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i].defined()) continue;
    if (!derivatives[i].defined()) derivatives[i] = zeros_like(values[i].value());
    derivatives[i] = with_layout_of(std::move(derivatives[i]), values[i]);
  }
  return derivatives;
}

void require_like(const Check& check, std::string_view what, std::span<const Var> given,
                  std::string_view for_what, std::span<const Var> values) {
  if (given.size() != values.size()) {
    check.fail<ValueError>("there are {} {}s for {} {}s", given.size(), what, values.size(),
                           for_what);
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!given[i].defined() || !values[i].defined() || !is_real(values[i].dtype())) continue;
    check.like(fmt::format("{} {}", what, i), given[i].value(), values[i].value());
  }
}

Vars values_at(const Point& point) {
  Vars values = point.values;
  for (const Parameter& parameter : point.parameters) values.emplace_back(parameter.value());
  return values;
}

void require_reals(const Check& check, std::string_view what, std::span<const Var> values) {
  for (const Var& value : values) check.real(what, value.value());
}

Index total_size(std::span<const Var> values) {
  Index total = 0;
  for (const Var& value : values) total += value.size();
  return total;
}

/// One sweep from each element of each of `from`. Gives [from][to][element].
template <class Sweep>
std::vector<std::vector<Vars>> sweep_each_element(const Vars& from, const Vars& to,
                                                  const Sweep& sweep) {
  std::vector<std::vector<Vars>> found(from.size(), std::vector<Vars>(to.size()));
  for (std::size_t i = 0; i < from.size(); ++i) {
    Vars seeds(from.size());
    for (Index element = 0; element < from[i].size(); ++element) {
      seeds[i] = zeros_like(from[i].value());
      seeds[i].value().reshape({-1})[element].fill(1);
      Vars reached = filled(sweep(seeds), to);
      for (std::size_t j = 0; j < to.size(); ++j) found[i][j].push_back(reached[j].with_layout({}));
    }
  }
  return found;
}

/// The Jacobian of y in x, from its rows or its columns.
Var joined(const Vars& parts, int axis, const Var& y, const Var& x) {
  std::vector<Index> sizes(y.shape().begin(), y.shape().end());
  sizes.insert(sizes.end(), x.shape().begin(), x.shape().end());
  if (parts.empty()) return zeros(Shape(sizes), x.dtype(), x.device());
  return reshape(cast(stack(parts, axis), x.dtype()), sizes);
}

/// The gradient of `function`, as a function. It keeps the point's parameters.
Function gradient_of(std::string_view name, const Function& function, const Point& point) {
  return [name, &function, &point](Tape&, std::span<const Var> values) {
    return pull_back(name, function, {{values.begin(), values.end()}, point.parameters}, nullptr)
        .derivatives;
  };
}

}  // namespace

Derivatives pull_back(std::string_view name, const Function& function, const Point& point,
                      const Vars* gradients) {
  const Check check(name);
  if (gradients == nullptr) require_reals(check, "an argument", point.values);
  Recording recording(function, point, gradients != nullptr ? *gradients : Vars(), false);
  const Vars& results = recording.results();
  Vars one;
  if (gradients == nullptr) {
    if (results.size() != 1) {
      check.fail<ShapeError>("the function has {} results; use jacobian", results.size());
    }
    require_reals(check, "the function's result", results);
    if (results[0].size() != 1) {
      check.fail<ShapeError>(
          "the function's result is {}; reduce it to one element, or use jacobian",
          results[0].shape());
    }
    one = as_list(ones_like(results[0].value()));
    gradients = &one;
  }
  require_like(check, "gradient", *gradients, "result", results);
  return recording.finish(filled(recording.reverse(*gradients, true), recording.arguments()));
}

Derivatives push_forward(const Function& function, const Point& point, const Vars& tangents) {
  const Check check("jvp");
  require_like(check, "tangent", tangents, "argument", values_at(point));
  Recording recording(function, point, tangents, true);
  return recording.finish(filled(recording.forward(tangents, true), recording.results()));
}

Derivatives jacobians(const Function& function, const Point& point, Sweep sweep) {
  const Check check("jacobian");
  require_reals(check, "an argument", point.values);
  Recording recording(function, point, {}, sweep != Sweep::reverse);
  const Vars& xs = recording.arguments();
  const Vars& ys = recording.results();
  require_reals(check, "the function's result", ys);
  // A sweep by the rules costs about twice a plain backward pass.
  const bool is_forward =
      sweep == Sweep::forward || (sweep == Sweep::cheaper && 2 * total_size(xs) <= total_size(ys) &&
                                  recording.has_every_rule());
  const auto parts =
      is_forward
          ? sweep_each_element(xs, ys, [&](const Vars& dx) { return recording.forward(dx, false); })
          : sweep_each_element(ys, xs,
                               [&](const Vars& dy) { return recording.reverse(dy, false); });
  Vars blocks;
  for (std::size_t y = 0; y < ys.size(); ++y) {
    for (std::size_t x = 0; x < xs.size(); ++x) {
      blocks.push_back(
          joined(is_forward ? parts[x][y] : parts[y][x], is_forward ? -1 : 0, ys[y], xs[x]));
    }
  }
  return recording.finish(std::move(blocks));
}

// The Hessian is symmetric, so both use reverse mode twice, of which the outer is the plain pass.

Vars hessians(const Function& function, const Point& point) {
  return jacobians(gradient_of("hessian", function, point), point, Sweep::reverse).derivatives;
}

Vars hessian_times(const Function& function, const Point& point, const Vars& directions) {
  const Check check("hvp");
  require_like(check, "direction", directions, "argument", values_at(point));
  return pull_back("hvp", gradient_of("hvp", function, point), point, &directions).derivatives;
}

}  // namespace autodiff::detail
