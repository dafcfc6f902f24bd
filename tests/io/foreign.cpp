// Files that other programs write and read.

#include "autodiff/io/npy.hpp"
#include "autodiff/io/save.hpp"
#include "autodiff/layers/combinators.hpp"
#include "autodiff/layers/linear.hpp"
#include "autodiff/layers/norm.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using namespace std::string_literals;

std::string npy_with_header(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
  return npy_with_header(
      "{'descr': " + type + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n",
      data);
}

}  // namespace

TEST_CASE("NumPy arrays of every type and shape come back, in any locale") {
  const Scratch scratch;
  const CommaLocale locale;
  for (const DType dtype :
       {DType::boolean, DType::f32, DType::u64, DType::i32, DType::f64, DType::u32, DType::i64}) {
    for (const Shape& shape : {Shape{3, 15}, Shape{}, Shape{12}, Shape{2, 0}}) {
      const Tensor tensor = Draw()(shape, 9).to(dtype);
      write_npy(tensor, scratch / "a.npy");
      CHECK(same_bits(read_npy(scratch / "a.npy"), tensor));
    }
  }
}

TEST_CASE("a .npy header is a Python dictionary, padded so that the elements are aligned") {
  const auto [shape, tuple] = GENERATE(
      table<Shape, std::string>({{Shape{}, "()"}, {Shape{3}, "(3,)"}, {Shape{2, 3}, "(2, 3)"}}));
  const Scratch scratch;
  write_npy(zeros(shape), scratch / "a.npy");
  std::string header =
      "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': "s + tuple + ", }";
  header.resize(127, ' ');
  CHECK(bytes_of(scratch / "a.npy") == header + '\n' + std::string(4 * shape.size(), '\0'));
}

TEST_CASE("narrow types are widened, and Fortran order is undone") {
  const Scratch scratch;
  const auto read = [&](const std::string& bytes) { return read_npy(scratch.holding(bytes)); };
  CHECK(same_bits(read(npy("'|i1'", "(2, 3)", "\1\4\2\5\3\xff", "True")),
                  tensor({{1, 2, 3}, {4, 5, -1}})));
  CHECK(same_bits(read(npy("'|u1'", "(1L,)", "\xff")), tensor({255})));
  CHECK(same_bits(read(npy("'<i2'", "()", "\xfe\xff")), scalar(-2)));
  CHECK(same_bits(read(npy("'<u2'", "()", "\xfe\xff")), scalar(65534)));
  CHECK(same_bits(read(npy("'<f2'", "(1,)", "\x00\xc1"s)), tensor({-2.5F})));
}

TEST_CASE("a .npy header may be spelt in any way that NumPy reads") {
  const Scratch scratch;
  const auto read = [&](const std::string& bytes) { return read_npy(scratch.holding(bytes)); };
  for (const char* header : {R"({"shape": (1, 2), "fortran_order": False, "descr": "<i2"}   )",
                             "{'fortran_order':False,\t'descr':'=i2','shape':(1L,2L,),}\r\n",
                             "{ 'descr' : 'i2' , 'shape' : ( 1 , 2 ) , 'fortran_order' : True }"}) {
    CAPTURE(header);
    CHECK(same_bits(read(npy_with_header(header, "\1\0\2\0"s)), tensor({{1, 2}})));
  }
  CHECK(same_bits(read(npy("'>i2'", "(2,)", "\0\1\1\0"s)), tensor({1, 256})));
  CHECK(same_bits(read(npy("'>f4'", "()", "\x3e\x80\0\0"s)), scalar(0.25F)));
}

TEST_CASE("a tied weight loads from any of its paths, if they agree") {
  const Scratch scratch;
  const Model shared = Linear({.out = 1, .in = 1, .bias = false});
  const Model model = chain(shared.named("encoder"), shared.named("decoder"));
  model.initialize();
  const auto weight_from = [&](const std::vector<NamedTensor>& tensors) {
    write_safetensors({tensors}, scratch / "a");
    load(model, scratch / "a");
    return model.parameter("decoder.weight").value().item();
  };
  const Tensor one = ones({1, 1}), two = full({1, 1}, 2);
  CHECK(weight_from({{"encoder.weight", one}}) == 1);
  CHECK(weight_from({{"decoder.weight", two}}) == 2);
  CHECK(weight_from({{"decoder.weight", one}, {"encoder.weight", one}}) == 1);
  CHECK_FAILS(weight_from({{"decoder.weight", one}, {"encoder.weight", two}}), FileError,
              "'encoder.weight' and 'decoder.weight' differ");
  CHECK_FAILS(weight_from({}), FileError, "the file lacks 'encoder.weight'");
  CHECK(model.parameters()[0].value().item() == 1);
}

TEST_CASE("PyTorch's weights go into a LayerNorm only with a chosen epsilon") {
  const Scratch scratch;
  write_safetensors({{{"weight", full({2}, 3)}, {"bias", zeros({2})}}, {{"format", "pt"}}},
                    scratch / "theirs");
  const Model unsaid = LayerNorm({.in = 2}), said = LayerNorm({.in = 2, .epsilon = 1e-5});
  unsaid.initialize();
  said.initialize();
  CHECK_FAILS(load(unsaid, scratch / "theirs"), FileError, "default epsilon");
  load(said, scratch / "theirs");
  save(said, scratch / "ours", {.metadata = {{"format", "pt"}}});
  load(unsaid, scratch / "ours");
  CHECK(values(unsaid.parameter("weight").value()) == Values{3, 3});
}

TEST_CASE("a sharded model is read through its index") {
  const Scratch scratch;
  write_safetensors({{{"weight", full({1, 1}, 2)}}, {{"format", "pt"}}}, scratch / "1.safetensors");
  write_safetensors({{{"bias", full({1}, 3)}}, {{"format", "pt"}}}, scratch / "2.safetensors");
  const auto index = [&](const std::string& of_bias) {
    write_file(R"({"metadata": {"total_size": 8}, "weight_map": {"weight": "1.safetensors", )"
               R"("bias": )" +
                   of_bias + "}}",
               scratch / "index.json");
    return scratch / "index.json";
  };
  const Model model = Linear({.out = 1, .in = 1});
  model.initialize();
  const std::string good = index(R"("2.safetensors")");
  load(model, good);
  CHECK(model.predict(ones({1, 1})).item() == 5);
  CHECK(ModelFile(good).metadata("format") == "pt");
  CHECK(read_safetensors(good).at("bias").item() == 3);

  CHECK_FAILS(ModelFile(index(R"("1.safetensors")")), FileError, "'1.safetensors' lacks 'bias'");
  CHECK_FAILS(ModelFile(index(R"("3.safetensors")")), FileError, "3.safetensors: cannot");
  CHECK_FAILS(ModelFile(index(R"("../2.safetensors")")), FileError, "outside the index's folder");
  CHECK_FAILS(ModelFile(index("2")), FileError, "the shard of 'bias' is not a name");
  CHECK_FAILS(ModelFile(index("")), FileError, "nor JSON with the weight_map");
  save(model, scratch / "model.json");
  CHECK(ModelFile(scratch / "model.json").tensors().size() == 2);
}

TEST_CASE("a damaged or foreign .npy file is refused with the cause") {
  const Scratch scratch;
  const auto refused = [&](const std::string& bytes, const std::string& cause) {
    CHECK_FAILS(read_npy(scratch.holding(bytes)), FileError, scratch / "bytes: " + cause);
  };
  refused("PK\3\4 and so on", "not a .npy file: unzip");
  refused("\x93NUMPY\4\0\0\0\0\0"s, "the .npy version 4");
  refused("\x93NUMPY\2\0\xff\xff\xff\xff"s, "the header claims 4294967295 bytes");
  refused(npy("'<f4'", "(1000000000000,)", "1234"), "truncated: the array needs 4000000000000");
  refused(npy("'<f4'", "(4294967296, 4294967296)", ""), "shape [4294967296, 4294967296] has more");
  refused(npy("'<f4'", "()", "12345"), "the array needs 4 bytes, but 5");
  refused(npy("'<f4'", "(-1,)", ""), "the header does not describe a plain array");
  refused(npy("'|O'", "()", "pickle"), "the array has the unsupported type '|O'");
  refused(npy("[('a', '<f4')]", "()", "1234"), "the header does not describe a plain array");
  refused(npy("'<f4'", "(x,)", ""), "the header does not describe a plain array");
  refused(npy("'|b1'", "()", "\2"), "a boolean tensor holds a value above 1");
  const std::string good = npy("'<f4'", "(2,)", "12345678");
  for (std::size_t size = 0; size < good.size(); ++size) refused(good.substr(0, size), "");
}

// `./dev check-all` runs this between the two halves of tests/io/interop.py.
TEST_CASE("PyTorch's and NumPy's files are read and written back", "[.interop]") {
  const char* folder = std::getenv("AUTODIFF_INTEROP_FOLDER");
  REQUIRE(folder != nullptr);
  for (const auto& entry : std::filesystem::directory_iterator(folder + "/theirs"s)) {
    const std::string ours = folder + "/ours/"s + entry.path().filename().string();
    if (entry.path().extension() == ".npy") {
      write_npy(read_npy(entry.path()), ours);
    } else if (entry.path().stem() == "tensors") {
      write_safetensors(read_safetensors(entry.path()), ours);
    } else {
      const Model model = Linear({.out = 5, .in = 7});
      model.initialize();
      load(model, entry.path());
      save(model, ours, {.metadata = {{"note", "né"}}});
    }
  }
}

}  // namespace autodiff::test
