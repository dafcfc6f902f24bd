// Files that other programs write and read.

#include "autodiff/io/npy.hpp"
#include "autodiff/io/save.hpp"
#include "autodiff/layers/linear.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
  const std::string header =
      "{'descr': " + type + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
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
  refused(npy("'>f4'", "()", "1234"), "the array is big-endian");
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
