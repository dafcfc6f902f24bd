#pragma once

// A vectorised source file is compiled once per instruction set, each time into its own namespace
// (HWY_NAMESPACE). It ends with this macro, at global scope, which defines `Family::host()` to
// return the `Implementation` of the set chosen at run time.
//
// The macro is defined per compilation pass in simd-inl.hpp, from these two halves.

#define AUTODIFF_DEFINE_INSTANCE(Family, Implementation) \
  namespace autodiff::HWY_NAMESPACE {                    \
  static const Family* instance() {                      \
    static const Implementation implementation;          \
    return &implementation;                              \
  }                                                      \
  }

#define AUTODIFF_DEFINE_DISPATCH(Family)                                     \
  namespace autodiff {                                                       \
  HWY_EXPORT(instance);                                                      \
  const Family& Family::host() { return *HWY_DYNAMIC_DISPATCH(instance)(); } \
  }
