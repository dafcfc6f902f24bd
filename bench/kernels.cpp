// The best time of each kernel on ROWS x 128 floats, on one thread, with the bytes that it must
// move. Prints a JSON object per line. peers/torch_kernels.py is the same work in PyTorch.
//
//   bench-kernels ROWS

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <string>

#include "autodiff/autodiff.hpp"
#include "timing.hpp"

namespace {

namespace ad = autodiff;
using ad::Index;
using ad::Into;
using ad::Ops;
using ad::Tensor;
using Work = std::function<void()>;

constexpr Index width = 128;
constexpr Index sequence_length = 16;
constexpr Index lookups_per_row = 4;

class Kernels {
 public:
  explicit Kernels(Index rows)
      : rows_(rows),
        x_(ad::normal({rows, width}, rng_)),
        dy_(ad::normal({rows, width}, rng_)),
        dx_(ad::zeros_like(x_)) {}

  void copy() {
    time("memcpy", 2,
         [&] { std::memcpy(dx_.write<float>().data(), x_.values<float>().data(), 4 * x_.size()); });
  }

  void activations() {
    activation("relu", Ops::relu, Ops::backprop_relu, Saves::y);
    activation("relu_k", Ops::relu_k, Ops::backprop_relu_k, 6.0);
    activation<const ad::ClippedLinearOptions&>("clipped_linear", Ops::clipped_linear,
                                                Ops::backprop_clipped_linear, {.slope = 0.5});
    activation("hard_sigmoid", Ops::hard_sigmoid, Ops::backprop_hard_sigmoid);
    activation("hard_tanh", Ops::hard_tanh, Ops::backprop_hard_tanh);
    activation("hard_swish", Ops::hard_swish, Ops::backprop_hard_swish);
    activation("hard_swish_mobilenet", Ops::hard_swish_mobilenet,
               Ops::backprop_hard_swish_mobilenet);
    activation("sigmoid", Ops::sigmoid, Ops::backprop_sigmoid, Saves::y);
    activation("tanh", Ops::tanh, Ops::backprop_tanh, Saves::y);
    activation("softplus", Ops::softplus, Ops::backprop_softplus);
    activation("swish", Ops::swish, Ops::backprop_swish);
    activation("mish", Ops::mish, Ops::backprop_mish, 20.0);
    activation("dish", Ops::dish, Ops::backprop_dish);
    activation("gelu", Ops::gelu, Ops::backprop_gelu);
    activation("gelu_approx", Ops::gelu_approx, Ops::backprop_gelu_approx);
  }

  void normalizers() {
    Tensor y = Ops::softmax(x_);
    time("softmax", 2, [&] { Ops::softmax(x_); });
    time("softmax backward", 3, [&] { Ops::backprop_softmax(dy_, y, {}, overwrite(dx_)); });
    y = Ops::log_softmax(x_);
    time("log_softmax", 2, [&] { Ops::log_softmax(x_); });
    time("log_softmax backward", 3, [&] { Ops::backprop_log_softmax(dy_, y, {}, overwrite(dx_)); });

    const Tensor gain = ad::normal({width}, rng_);
    const Tensor bias = ad::normal({width}, rng_);
    const Tensor statistics = Ops::layer_norm(x_, gain, bias).statistics;
    Tensor dgain;
    Tensor dbias;
    time("layer_norm", 2, [&] { Ops::layer_norm(x_, gain, bias); });
    time("layer_norm backward", 3, [&] {
      Ops::backprop_layer_norm(dy_, x_, gain, statistics, overwrite(dx_), overwrite(dgain),
                               overwrite(dbias));
    });
  }

  void pooling() {
    constexpr double pooled = 1.0 / sequence_length;
    const ad::Layout layout(std::vector<Index>(rows_ / sequence_length, sequence_length));
    const Tensor dy = dy_.rows(0, layout.count());
    const Tensor which = Ops::reduce_max(x_, layout).which;
    const Into dx = overwrite(dx_);
    time("reduce_sum", 1 + pooled, [&] { Ops::reduce_sum(x_, layout); });
    time("reduce_sum backward", 1 + pooled, [&] { Ops::backprop_reduce_sum(dy, layout, dx); });
    time("reduce_mean", 1 + pooled, [&] { Ops::reduce_mean(x_, layout); });
    time("reduce_mean backward", 1 + pooled, [&] { Ops::backprop_reduce_mean(dy, layout, dx); });
    time("reduce_max", 1 + 2 * pooled, [&] { Ops::reduce_max(x_, layout); });
    time("reduce_max backward", 1 + 2 * pooled,
         [&] { Ops::backprop_reduce_max(dy, which, layout, dx); });
  }

  void embedding() {
    std::vector<Index> drawn(rows_ * lookups_per_row);
    for (Index& row : drawn) row = rng_.below(rows_);
    const Tensor indices = ad::tensor(drawn, {rows_, lookups_per_row});
    time("embedding", lookups_per_row + 1, [&] { Ops::gather_add(x_, indices); });
    time("embedding backward", 2 + 2 * lookups_per_row,
         [&] { Ops::backprop_gather_add(dy_, indices, rows_, overwrite(dx_)); });
  }

  // The presets' step. It reads the gradient twice, first for its norm, and reads and writes the
  // weights, both moments and the average.
  void adam() {
    const ad::Parameter weights(x_.clone());
    ad::Adam optimizer({weights}, {.decay = 0.01, .clip = 1, .average = true});
    const Work step = [&] { optimizer.step(); };
    time("adam", 10, step, [&] { weights.add_grad(dy_); });
  }

 private:
  enum class Saves : bool { x, y };

  void activation(const std::string& name, Tensor (*forward)(const Tensor&, Into),
                  void (*backprop)(const Tensor&, const Tensor&, Into), Saves saves = Saves::x) {
    time(name, 2, [&] { forward(x_, {}); });
    const Tensor saved = saves == Saves::y ? forward(x_, {}) : x_;
    time(name + " backward", 3, [&] { backprop(dy_, saved, overwrite(dx_)); });
  }

  template <class Option>
  void activation(const std::string& name, Tensor (*forward)(const Tensor&, Option, Into),
                  void (*backprop)(const Tensor&, const Tensor&, Option, Into), Option option) {
    time(name, 2, [&] { forward(x_, option, {}); });
    time(name + " backward", 3, [&] { backprop(dy_, x_, option, overwrite(dx_)); });
  }

  /// `arrays` is the memory that the work must read and write, in units of x.
  void time(const std::string& name, double arrays, const Work& work,
            const Work& prepare = {}) const {
    constexpr int least_calls = 3;
    constexpr double least_seconds = 0.02;
    double best = 1e30;
    double total = 0;
    for (int call = 0; call < least_calls || total < least_seconds; ++call) {
      if (prepare) prepare();
      const double seconds = bench::seconds_of(work);
      best = std::min(best, seconds);
      total += seconds;
    }
    fmt::print("{{\"kernel\": \"{}\", \"seconds\": {:.4e}, \"bytes\": {:.0f}}}\n", name, best,
               4 * arrays * static_cast<double>(x_.size()));
  }

  Index rows_;
  ad::Rng rng_;
  Tensor x_;
  Tensor dy_;
  Tensor dx_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw ad::ValueError("usage: bench-kernels ROWS");
  ad::set_threads(1);
  Kernels kernels(std::stol(argv[1]));
  kernels.copy();
  kernels.activations();
  kernels.normalizers();
  kernels.pooling();
  kernels.embedding();
  kernels.adam();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
