#include "autodiff/autodiff.hpp"
#include "core/int8_weights.hpp"
#include "io/scratch.hpp"
#include "kernels/int8.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

Tensor random_floats(const Shape& shape, std::uint64_t seed = 0) {
  return Draw(seed)(shape).to(DType::f32);
}

Model quantized(const Model& model, Index width) {
  model.initialize({.input_width = width});
  quantize(model);
  return model;
}

bool is_quantized(const Parameter& parameter) {
  return int8::scales_of(parameter.value()).defined();
}

/// Each row as the 8-bit product sees it.
Tensor rounded_rows(const Tensor& x) {
  Values all = values(x);
  for (auto row = all.begin(); row != all.end(); row += x.shape(1)) {
    const auto [least, greatest] = std::minmax_element(row, row + x.shape(1));
    const double low = std::min(*least, 0.0), step = (std::max(*greatest, 0.0) - low) / 255;
    const double zero = std::nearbyint(-low / step);
    std::for_each(row, row + x.shape(1), [&](double& value) {
      value = step * (std::min(std::nearbyint(value / step + zero), 255.0) - zero);
    });
  }
  return tensor(all, x.shape());
}

/// Rows from -55 to 200 in steps of 1, none of which is near a tie in rounding.
Tensor near_steps(Index rows, Index width) {
  Tensor x =
      floor(Draw(1).between({rows, width}, -54, 199)) + Draw(2).between({rows, width}, 0, 0.4);
  const auto elements = x.write<double>();
  for (Index row = 0; row < rows; ++row) {
    elements.data()[row * width + row % width] = -55;
    elements.data()[row * width + (row + 1) % width] = 200;
  }
  return x.to(DType::f32);
}

std::vector<Model> one_of_each_kind() {
  return {Linear({.out = 50}),
          chain(Seq2Col(), Maxout({.out = 20})),
          Maxout({.out = 20, .pieces = 2}),
          LSTM({.hidden = 32, .depth = 2, .bidirectional = true}),
          GRU({.hidden = 36}),
          TransformerBlock({.heads = 2, .post_norm = true})};
}

}  // namespace

TEST_CASE("the 8-bit product is the plain product of rounded rows, in every shape") {
  const RuntimeGuard guard;
  const auto [rows, in, out] = GENERATE(table<Index, Index, Index>({{1, 32, 32},
                                                                    {2, 37, 49},
                                                                    {5, 64, 24},
                                                                    {7, 100, 17},
                                                                    {200, 300, 97},
                                                                    {4, 600, 700},
                                                                    {0, 40, 40}}));
  const Model model = quantized(Linear({.out = out}), in);
  const Tensor weight = model.parameter("weight").value(), bias = random_floats({out}),
               x = near_steps(rows, in);
  for (const std::string& set : instruction_sets()) {
    CAPTURE(rows, in, out, set);
    set_instruction_set(set);
    const Tensor seen = Int8Kernels::host().takes(weight) ? rounded_rows(x) : x.to(DType::f64);
    set_threads(1);
    const Tensor y = affine(x, weight, bias).value();
    CHECK(distance(y / 100, affine(seen, weight.to(DType::f64), bias.to(DType::f64)) / 100) < 1e-5);
    set_threads(3);
    CHECK(same_bits(y, affine(x, weight, bias).value()));
  }
}

TEST_CASE("no sum saturates, with the largest bytes and weights of one sign") {
  const RuntimeGuard guard;
  constexpr Index in = 4096;
  const Model model = Linear({.out = 16, .bias = false});
  model.initialize({.input_width = in});
  // Row i has its weights in the columns whose remainder by 4 is a bit of i, so that groups are
  // full or sparse.
  std::vector<float> weights(16 * in);
  for (Index i = 0; i < 16 * in; ++i) {
    if ((i / in >> i % 4 & 1) != 0) weights[i] = i / in % 3 == 0 ? -1.0F : 1.0F;
  }
  model.parameter("weight").assign(tensor(weights, {16, in}));
  quantize(model);
  CHECK(distance(model.parameter("weight").value(), tensor(weights, {16, in})) < 1e-6);
  const Tensor sums =
      sum(model.parameter("weight").value().to(DType::f64), 1).value().reshape({1, 16});
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    for (const double value : {3.0, -3.0})
      CHECK(distance(model.predict(full({1, in}, value)), value * sums) < 1e-4);
  }
}

TEST_CASE("a quantized model is near the original, and a sequence does not depend on its batch") {
  const RuntimeGuard guard;
  const Ragged x(random_floats({160, 40}), {3, 130, 0, 1, 26});
  for (const Model& model : one_of_each_kind()) {
    model.initialize({.input_width = 40});
    const Tensor original = model.predict(x).data();
    quantize(model);
    for (const std::string& set : instruction_sets()) {
      CAPTURE(summary(model), set);
      set_instruction_set(set);
      const Ragged together = model.predict(x);
      const double error =
          norm(together.data() - original).value().item() / norm(original).value().item();
      CHECK((error > 1e-4 && error < 0.04));
      for (const Index i : {0, 3, 4}) CHECK(same_bits(together[i], model.predict(x[i])));
    }
  }
}

TEST_CASE("a row of zeros, of huge values or with a NaN is no trouble to the others") {
  const Model model = quantized(Linear({.out = 32}), 40);
  const Tensor row = random_floats({1, 40});
  const auto with = [&](double value) { return Tensor(where(row > 1, full({}, value), row)); };
  const Tensor y = model.predict(
      concat({row, zeros_like(row), with(nan), with(inf), row * 1e30, row * 1e-44}, 0).value());
  CHECK(same_bits(y.rows(0, 1), model.predict(row)));
  CHECK(distance(y.rows(1, 2), zeros({1, 32})) == 0);
  CHECK_FALSE(any(isfinite(y.rows(2, 4))).value().item() != 0);
  CHECK(distance(y.rows(4, 5) / 1e30, y.rows(0, 1)) < 0.01);
  CHECK(distance(y.rows(5, 6), zeros({1, 32})) < 1e-30);
}

TEST_CASE("derivatives through a quantized model are exactly those of its rounded weights") {
  const Tensor x = random_floats({6, 40}), direction = random_floats({6, 40}, 1);
  const std::vector<Model> models = one_of_each_kind(), twins = one_of_each_kind();
  for (std::size_t i = 0; i < models.size(); ++i) {
    const Model model = quantized(models[i], 40);
    twins[i].initialize({.input_width = 40});
    for (const auto& [name, parameter] : model.named_parameters())
      twins[i].parameter(name).assign(parameter.value());
    const auto derivatives = [&](const Model& of) {
      of.freeze();
      const auto f = [&](const Var& input) { return sum(sin(of(input))); };
      return std::pair<Tensor, Tensor>(grad(f)(x), jvp(f, x, direction).second);
    };
    const auto [gradient, tangent] = derivatives(model);
    const auto [plain_gradient, plain_tangent] = derivatives(twins[i]);
    CHECK(distance(gradient, plain_gradient) < 1e-6);
    CHECK(distance(tangent, plain_tangent) < 1e-6);
  }
}

TEST_CASE("a compiled function follows its weights into 8 bits, and out again") {
  const Model model = Linear({.out = 32});
  model.initialize({.input_width = 40});
  model.freeze();
  const Tensor x = random_floats({3, 40}), weight = model.parameter("weight").value().clone();
  const auto compiled = compile([&](const Var& input) { return model(input); });
  const auto agrees = [&] {
    return same_bits(compiled(x), model.predict(x)) && same_bits(compiled(x), model.predict(x));
  };
  CHECK(agrees());
  quantize(model);
  CHECK(agrees());
  model.parameter("weight").assign(weight);
  CHECK_FALSE(is_quantized(model.parameter("weight")));
  CHECK(agrees());
}

TEST_CASE("a quantized model is saved in a quarter of the space, and comes back the same") {
  const Scratch folder;
  const auto make = [] {
    return chain(Embed({.rows = 500, .out = 128}), Linear({.out = 200}), Linear({.out = 3}), CRF());
  };
  const Model model = make(), loaded = make();
  model.initialize();
  loaded.initialize({.seed = 1});
  save(model, folder / "full");
  quantize(model);
  save(model, folder / "small");
  CHECK(bytes_of(folder / "small").size() < bytes_of(folder / "full").size() * 28 / 100);
  CHECK(read_safetensors(folder / "full").metadata.at("autodiff.format") == "1");
  CHECK(read_safetensors(folder / "small").metadata.at("autodiff.format") == "2");
  CHECK(ModelFile(folder / "small").tensors().size() == model.parameters().size());
  CHECK_FALSE(is_quantized(model.parameter("2.weight")));

  load(loaded, folder / "small");
  const Tensor ids = tensor(std::vector<Index>{4, 499, 0});
  CHECK(same_bits(loaded.predict(ids), model.predict(ids)));
  quantize(loaded);
  Checkpoint checkpoint(folder / "checkpoint");
  checkpoint.track("model", loaded);
  checkpoint.save();
  CHECK(checkpoint.restore());
  save(loaded, folder / "again");
  CHECK(bytes_of(folder / "again") == bytes_of(folder / "small"));
  load(loaded, folder / "full");
  CHECK_FALSE(is_quantized(loaded.parameter("1.weight")));
}

TEST_CASE("integers that could saturate, and scales that are not sizes, make no weight") {
  const auto fits = [](const std::vector<std::int32_t>& integers, float scale) {
    return int8::from_integers(tensor(integers, {1, std::ssize(integers)}),
                               tensor(std::vector{scale}))
        .defined();
  };
  CHECK(fits({64, 64, 127, -128, -100, 0, 1, 0}, 1));
  CHECK_FALSE(fits({64, 64, 0, 0, 0, 1}, 1));
  CHECK_FALSE(fits({0, 0, -128, 0, 0, 0, 0, -1}, 1));
  for (const double scale : {-1.0, nan, inf, 1e38, 1e-40})
    CHECK_FALSE(fits({100}, static_cast<float>(scale)));
}

TEST_CASE("quantize refuses what it cannot round, and then changes nothing") {
  const Model model = chain(Linear({.out = 40}), Linear());
  model.initialize({.input_width = 40});
  model.parameter("1.weight").assign(full({40, 40}, nan));
  CHECK_FAILS(quantize(model), ValueError, "1.weight has a value that is not finite");
  CHECK_FALSE(is_quantized(model.parameter("0.weight")));
  const Model wide = Linear();
  wide.initialize({.dtype = DType::f64, .input_width = 40});
  CHECK_FAILS(quantize(wide), TypeError, "float32");
}

}  // namespace autodiff::test
