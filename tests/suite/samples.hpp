#pragma once

// The inputs that the generic suite puts every op through. Each family of ops has a file of them in
// this folder, and the suite fails if an op in src/ never shows up on a sample's tape.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "autodiff/tape/var.hpp"
#include "core/sanitizers.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

using Inputs = std::span<const Var>;

/// A call of an op on a sample's inputs, which returns one Var or several.
struct Call {
  template <class Function>
  Call(Function function)
      : run([function = std::move(function)](Inputs inputs) {
          return std::vector<Var>{function(inputs)};
        }) {}

  std::function<std::vector<Var>(Inputs)> run;
};

struct Sample {
  std::string name;
  Call call;

  /// Tensors or ragged batches. Real ones are float64, and every one of them gets a gradient.
  std::vector<Var> inputs;

  /// If set, the same function made of simpler ops: values and gradients must agree with it.
  std::function<Var(Inputs)> plain;

  /// How far float32 may lie from float64, by `distance`.
  double float32_tolerance = 2e-5;

  /// False if an outlier or an offset would make it ill-conditioned, as a singular matrix is.
  bool takes_outliers = true;
};

/// Inputs that the op must refuse, with `message` somewhere in the error.
struct Rejection {
  std::string message;
  Call call;
  std::vector<Var> inputs;
};

/// The number of terms in a long sum. One float32 chain of them is off by about 0.1%.
inline constexpr Index very_many = AUTODIFF_ADDRESS_SANITIZER ? 20'000 : 200'000;

/// 0.1 or 0.3 at random. Their roundings in a sum do not average out.
inline Tensor two_valued(Draw& draw, const Shape& shape) {
  Tensor x = draw(shape);
  for (double& value : x.write<double>()) value = value < 0 ? 0.1F : 0.3F;
  return x;
}

struct Samples {
  std::vector<Sample> accepted;
  std::vector<Sample> long_sums;
  std::vector<Rejection> rejected;
  Draw draw;

  /// Whether a device must refuse every sample of the family.
  bool host_only = false;

  /// The highest derivative that is checked.
  int order = 2;

  void accept(Sample sample) { accepted.push_back(std::move(sample)); }
  void reject(Rejection rejection) { rejected.push_back(std::move(rejection)); }

  /// A sample in which the op or its backprop sums `very_many` terms. It is too large for any check
  /// but that of float32 against float64.
  void accept_long(Sample sample) { long_sums.push_back(std::move(sample)); }
  Tensor terms(const Shape& shape) { return two_valued(draw, shape); }

  /// A ragged batch of random rows.
  Ragged ragged(const Layout& layout, Index width) {
    return {draw({layout.rows(), width}), layout};
  }
};

/// Adds a family's samples to the suite: `const Family family("window", add_samples);`.
struct Family {
  Family(std::string family_name, void (*add)(Samples&));

  static std::vector<const Family*>& all();

  std::string name;
  void (*add_samples)(Samples&);
};

}  // namespace autodiff::test
