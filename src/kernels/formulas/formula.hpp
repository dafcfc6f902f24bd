#pragma once

// Element maths that every backend shares. A formula is a struct whose fields are its attributes
// (numbers), and whose functions are templates over the number type V: a SIMD vector on the host,
// a plain float or double on a device.
//
// The compiler ties a function to one instruction set where it is defined. So the "-inl" files of
// this folder have no include guard, and each user includes them inside a namespace of its own,
// after defining for its V: select, is_nan, at_least, at_most, mul_add, abs, square_error,
// sigmoid, erfcx, log1p_decay, and those functions of <cmath> that the formulas call.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <string_view>
#include <type_traits>

#ifdef __CUDACC__
#define AUTODIFF_FORMULA __device__ __forceinline__
#else
#define AUTODIFF_FORMULA [[gnu::always_inline]] inline
#endif

namespace autodiff {

template <class... Formulas>
struct FormulaList {};

/// A formula on its way to a backend, which has its own copy of the struct.
class FormulaCall {
 public:
  FormulaCall() = default;

  template <class Formula, class... Formulas>
  FormulaCall(const Formula& formula, FormulaList<Formulas...> /*list*/) {
    static_assert((std::is_same_v<Formula, Formulas> || ...), "add the formula to its list");
    static_assert(sizeof(Formula) <= sizeof(attributes_));
    static_cast<void>(((std::is_same_v<Formula, Formulas> || (++position_, false)) || ...));
    if constexpr (!std::is_empty_v<Formula>) std::memcpy(&attributes_, &formula, sizeof(Formula));
  }

  /// Calls `body(formula)`, with the struct from the caller's copy of the list.
  template <class... Formulas, class Body>
  void visit(FormulaList<Formulas...> /*list*/, const Body& body) const {
    static constexpr std::array table{&call<Formulas, Body>...};
    table[position_](*this, body);
  }

  friend bool operator==(const FormulaCall&, const FormulaCall&) = default;

 private:
  template <class Formula, class Body>
  static void call(const FormulaCall& self, const Body& body) {
    Formula formula{};
    if constexpr (!std::is_empty_v<Formula>) {
      std::memcpy(static_cast<void*>(&formula), &self.attributes_, sizeof(Formula));
    }
    body(formula);
  }

  std::size_t position_ = 0;
  std::array<std::uint64_t, 4> attributes_{};
};

namespace detail {

template <class Formula>
inline constexpr auto backprop_letters = [] {
  constexpr std::string_view prefix = "backprop_";
  std::array<char, prefix.size() + Formula::name.size()> letters{};
  prefix.copy(letters.data(), prefix.size());
  Formula::name.copy(letters.data() + prefix.size(), Formula::name.size());
  return letters;
}();

}  // namespace detail

/// "backprop_mish", for error messages.
template <class Formula>
inline constexpr std::string_view backprop_name{detail::backprop_letters<Formula>.data(),
                                                detail::backprop_letters<Formula>.size()};

}  // namespace autodiff
