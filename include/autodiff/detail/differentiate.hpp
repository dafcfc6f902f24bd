#pragma once

// The templates behind the transforms. They flatten arguments and results into lists of Vars, and
// give the derivatives their form back.

#include <array>
#include <concepts>
#include <functional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "autodiff/tape/tape.hpp"

namespace autodiff {

enum class Sweep;

namespace detail {

using Vars = std::vector<Var>;
using Function = std::function<Vars(Tape&, std::span<const Var>)>;

/// Where a function is differentiated. It is given the values, and fetches the parameters itself.
struct Point {
  Vars values;
  std::vector<Parameter> parameters;
  Tape* outer = nullptr;  // by default the values' tape, or the one that trains the parameters
};

struct Derivatives {
  Vars values;
  Vars derivatives;
};

/// Without `gradients`, the function has one result of one element.
Derivatives pull_back(std::string_view name, const Function& function, const Point& point,
                      const Vars* gradients);
Derivatives push_forward(const Function& function, const Point& point, const Vars& tangents);
Vars hessian_times(const Function& function, const Point& point, const Vars& directions);

/// A block for each result and argument, by results first.
Derivatives jacobians(const Function& function, const Point& point, Sweep sweep);
Vars hessians(const Function& function, const Point& point);

/// The forms that arguments and results come in. `One` is a single value.
struct One {};

template <class T>
struct FormOf {
  using type = One;
};
template <class T, std::size_t Size>
struct FormOf<std::array<T, Size>> {
  using type = std::array<typename FormOf<T>::type, Size>;
};
template <class T, std::size_t Size>
struct FormOf<T[Size]> : FormOf<std::array<T, Size>> {};
template <class T>
struct FormOf<std::vector<T>> {
  using type = std::vector<typename FormOf<T>::type>;
};
template <class T, std::size_t Extent>
struct FormOf<std::span<T, Extent>> : FormOf<std::vector<std::remove_const_t<T>>> {};
template <class First, class Second>
struct FormOf<std::pair<First, Second>> {
  using type = std::pair<typename FormOf<First>::type, typename FormOf<Second>::type>;
};
template <class... T>
struct FormOf<std::tuple<T...>> {
  using type = std::tuple<typename FormOf<T>::type...>;
};

/// A pair or a tuple.
template <class T>
concept Mixed = requires {
  std::tuple_size<T>::value;
}
&&!requires(T parts) { parts.size(); };

template <class T>
using Form = typename FormOf<std::remove_cvref_t<T>>::type;

template <class T>
concept Parameters = std::convertible_to<const T&, std::span<const Parameter>>;

template <class T>
concept Argument = std::convertible_to<const T&, Var> || !std::same_as<Form<T>, One>;

/// Whether a Var or a parameter is among the values, so that derivatives are Vars too.
template <class T>
constexpr bool holds_vars() {
  if constexpr (std::is_same_v<Form<T>, One>) {
    return !std::is_same_v<T, Tensor> && !std::is_same_v<T, Ragged>;
  } else if constexpr (Mixed<T>) {
    return holds_vars<std::tuple_element_t<0, T>>();
  } else {
    return holds_vars<std::remove_cvref_t<decltype(*std::begin(std::declval<T&>()))>>();
  }
}

template <class... Arguments>
using Leaf = std::conditional_t<(holds_vars<Arguments>() || ...), Var, Tensor>;

/// Appends the values, and gives their form, which holds the sizes of vectors.
template <class T>
Form<T> flatten(const T& values, Point& flat) {
  Form<T> form{};
  if constexpr (std::is_same_v<T, Parameter>) {
    flat.parameters.push_back(values);
  } else if constexpr (std::is_same_v<Form<T>, One>) {
    flat.values.push_back(values);
  } else if constexpr (Mixed<T>) {
    std::apply([&](const auto&... parts) { form = Form<T>{flatten(parts, flat)...}; }, values);
  } else {
    if constexpr (requires { form.resize(0); }) form.resize(std::size(values));
    for (std::size_t i = 0; i < form.size(); ++i) form[i] = flatten(values[i], flat);
  }
  return form;
}

template <class T>
Vars flat_values(const T& values) {
  Point flat;
  flatten(values, flat);
  return std::move(flat.values);
}

/// The form, with what `next()` gives in place of each value.
template <class F, class Next>
auto fill_form(const F& form, const Next& next) {
  if constexpr (std::is_same_v<F, One>) {
    return next();
  } else if constexpr (requires { form.first; }) {
    return std::pair{fill_form(form.first, next), fill_form(form.second, next)};
  } else if constexpr (Mixed<F>) {
    return std::apply(
        [&](const auto&... parts) {
          return std::tuple<decltype(fill_form(parts, next))...>{fill_form(parts, next)...};
        },
        form);
  } else {
    using Item = decltype(fill_form(form[0], next));
    if constexpr (requires(F list) { list.resize(0); }) {
      std::vector<Item> items;
      items.reserve(form.size());
      for (const auto& part : form) items.push_back(fill_form(part, next));
      return items;
    } else {
      std::array<Item, std::tuple_size_v<F>> items;
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = fill_form(form[i], next);
      return items;
    }
  }
}

/// Hands out a list's Vars in turn, as `Item`s.
template <class Item>
struct Reader {
  Item operator()() const {
    if constexpr (std::is_same_v<Item, Var>) {
      return list[position++];
    } else {
      return as_tensor(list[position++]);
    }
  }

  std::span<const Var> list;
  mutable std::size_t position = 0;
};

template <class Item, class F>
auto unflatten(const F& form, std::span<const Var> list) {
  return fill_form(form, Reader<Item>{list});
}

/// Calls a function of one Var, of an array's Vars one by one, of a list, or of parameters.
template <class Callable, class F>
auto call_with(const Callable& function, const F& form, std::span<const Var> values) {
  const auto arguments = unflatten<Var>(form, values);
  if constexpr (requires { std::tuple_size<F>::value; }) {
    return std::apply(function, arguments);
  } else {
    return function(arguments);
  }
}

/// A user's function at a point, in flat form.
template <class Callable, class At>
struct Call {
  Call(const Callable& callable, const At& at) : arguments(flatten(at, point)) {
    function = [this, &callable](Tape& tape, std::span<const Var> values) {
      Point flat;
      results = flatten(run(callable, tape, values), flat);
      return std::move(flat.values);
    };
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() = default;

  static auto run_on(const Callable& callable, [[maybe_unused]] Tape& tape,
                     [[maybe_unused]] const Point& point, [[maybe_unused]] const Form<At>& form,
                     [[maybe_unused]] std::span<const Var> values) {
    if constexpr (!Parameters<At>) {
      return call_with(callable, form, values);
    } else if constexpr (std::invocable<const Callable&, Tape&>) {
      return callable(tape);
    } else {
      return callable(point.parameters);  // another transform's function
    }
  }
  using Result =
      decltype(run_on(std::declval<const Callable&>(), std::declval<Tape&>(), {}, {}, {}));
  Result run(const Callable& callable, Tape& tape, std::span<const Var> values) const {
    return run_on(callable, tape, point, arguments, values);
  }

  Point point;
  Form<At> arguments;
  mutable Form<Result> results{};  // known once the function has run
  Function function;
};

/// Several arguments as one array of Vars.
template <class First, class... Rest>
decltype(auto) as_one(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return std::array<Var, 1 + sizeof...(Rest)>{first, rest...};
  }
}

}  // namespace detail
}  // namespace autodiff
