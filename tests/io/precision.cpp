#include "autodiff/autodiff.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

Values written_and_read(const Values& given, Precision precision) {
  const Scratch folder;
  write_safetensors({{{"x", tensor(given)}}}, folder / "file", precision);
  return values(read_safetensors(folder / "file").at("x"));
}

}  // namespace

TEST_CASE("16-bit files round to the nearest value, and to an even one in a tie") {
  CHECK(written_and_read({1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1.1p-11, -65519, 0x1p-24, 0x1p-25,
                          0x3p-25, 0x1.ffep-15, -inf},
                         Precision::float16) ==
        Values{1, 1 + 0x1p-9, 1 + 0x1p-10, -65504, 0x1p-24, 0, 0x1p-23, 0x1p-14, -inf});
  CHECK(written_and_read({1 + 0x1p-8, 1 + 0x3p-8, -0x1p100, 0x1p-130, inf}, Precision::bfloat16) ==
        Values{1, 1 + 0x1p-6, -0x1p100, 0x1p-130, inf});
  for (const Precision precision : {Precision::float16, Precision::bfloat16}) {
    CHECK(std::isnan(written_and_read({nan}, precision)[0]));
    CHECK(std::signbit(written_and_read({-0.0}, precision)[0]));
    CHECK_FAILS(written_and_read({1e300}, precision), ValueError, "too large for");
  }
  CHECK_FAILS(written_and_read({65520}, Precision::float16), ValueError, "'x' holds 65520");
}

TEST_CASE("a model is saved in 16 bits, but for its extras, and loaded under other names") {
  const Scratch folder;
  const Model model = chain(Linear({.out = 101}).named("old")),
              other = chain(Linear({.out = 101}).named("new"));
  model.initialize({.input_width = 99});
  other.initialize({.seed = 1, .input_width = 99});
  const Tensor exact = tensor(Values{0.1});
  save(model, folder / "model", {.extras = {{"exact", exact}}, .precision = Precision::float16});
  CHECK(bytes_of(folder / "model").size() < 21'000);
  CHECK(same_bits(ModelFile(folder / "model").read_extra("exact"), exact));

  CHECK_FAILS(
      load(other, folder / "model", {.rename = [](const std::string& name) { return name + "s"; }}),
      FileError, "the file lacks 'new.weights'");
  load(other, folder / "model",
       {.prefix = "o", .rename = [](const std::string& name) { return "ld" + name.substr(3); }});
  CHECK(distance(other.parameter("new.weight").value(), model.parameter("old.weight").value()) <
        1e-4);
}

}  // namespace autodiff::test
