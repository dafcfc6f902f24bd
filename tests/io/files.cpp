#include <sys/stat.h>

#include "autodiff/io/save.hpp"
#include "autodiff/layers/linear.hpp"
#include "io/file.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Names = std::vector<std::string>;
using namespace std::string_literals;

std::string with_header(const std::string& header, const std::string& data = "") {
  const std::uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + data;
}

std::string entry(const std::string& name, const std::string& shape, const std::string& offsets,
                  const std::string& type = "F32") {
  return '"' + name + R"(":{"dtype":")" + type + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

Model linear(double weight, DType dtype = DType::f32) {
  Model model = Linear({.out = 2, .in = 3});
  model.initialize({.dtype = dtype});
  for (const Parameter& each : model.parameters()) each.assign(full_like(each.value(), weight));
  return model;
}

bool holds(const Model& model, double weight) {
  return values(model.parameter("weight").value()) == Values(6, weight) &&
         values(model.parameter("bias").value()) == Values(2, weight);
}

}  // namespace

TEST_CASE("tensors of every type and shape come back in order") {
  const Scratch scratch;
  TensorFile contents{.metadata = {{"", ""}, {"猫", "a\"\\\n\0b"s}}};
  for (const DType dtype :
       {DType::boolean, DType::f32, DType::u64, DType::i32, DType::f64, DType::u32, DType::i64}) {
    for (const Shape& shape : {Shape{3, 5}, Shape{}, Shape{2, 0}}) {
      contents.tensors.push_back(
          {std::string(to_string(dtype)) + to_string(shape), Draw()(shape, 9).to(dtype)});
    }
  }
  write_safetensors(contents, scratch / "a");
  const TensorFile read = read_safetensors(scratch / "a");
  CHECK(read.metadata == contents.metadata);
  REQUIRE(read.tensors.size() == contents.tensors.size());
  for (std::size_t i = 0; i < read.tensors.size(); ++i) {
    CHECK(read.tensors[i].name == contents.tensors[i].name);
    CHECK(same_bits(read.at(read.tensors[i].name), contents.tensors[i].tensor));
  }
  CHECK(read.find("absent") == nullptr);
  CHECK_THROWS_AS(read.at("absent"), ValueError);

  write_safetensors({}, scratch / "empty");
  CHECK(read_safetensors(scratch / "empty").tensors.empty());
}

TEST_CASE("the bytes are aligned, and the same in any locale") {
  const Scratch scratch;
  const CommaLocale locale;
  write_safetensors({{{"b", ones({10}, DType::boolean)}, {"x", scalar(0.25F)}}, {{"k", "v"}}},
                    scratch / "a");
  const std::string header = R"({"__metadata__":{"k":"v"},)" + entry("b", "10", "4,14", "BOOL") +
                             "," + entry("x", "", "0,4") + "}";
  CHECK(bytes_of(scratch / "a") == with_header(header + std::string(-header.size() % 8, ' '),
                                               "\0\0\x80\x3e"s + std::string(10, 1)));
}

TEST_CASE("16-bit reals are read as float32") {
  const Scratch scratch;
  const TensorFile read = read_safetensors(scratch.holding(with_header(
      "{" + entry("h", "6", "0,12", "F16") + "," + entry("b", "2", "12,16", "BF16") + "}",
      "\x00\x3c\x00\xc1\xff\x7b\x01\x00\x00\xfc\x00\x7e\x80\x3f\x49\xc0"s)));
  CHECK(read.at("h").dtype() == DType::f32);
  CHECK(distance(read.at("h"), tensor({1.0, -2.5, 65504.0, 0x1p-24, -inf, nan})) == 0);
  CHECK(values(read.at("b")) == Values{1, -3.140625});
}

TEST_CASE("an unknown type spoils only its tensor, and an unknown field nothing") {
  const Scratch scratch;
  const std::string path = scratch.holding(with_header(
      R"({"a":{"x":[1,{"shape":[-2.5]}],"dtype":"F32","y":null,"shape":[],"data_offsets":[0,4]},)" +
          entry("b", "", "4,12", "C64") + "}",
      "\0\0\x80\x3e"s + std::string(8, 0)));
  const ModelFile file(path);
  CHECK(file.tensors().size() == 1);
  CHECK(file.read("a").item() == 0.25);
  CHECK_FAILS(file.read("b"), FileError, "'b' has the unsupported type 'C64'");
  const TensorFile contents = read_safetensors(path);
  CHECK(contents.at("a").item() == 0.25);
  CHECK_FAILS(contents.at("b"), ValueError, "'b' has an unsupported type");

  const Parameter a(zeros({}), "a"), b(zeros({}), "b");
  CHECK_FAILS(load({a, b}, file, {.partial = true}), FileError, "unsupported type 'C64'");
  CHECK(load({a}, file, {.partial = true}).unused == Names{"b"});
  CHECK(a.value().item() == 0.25);
}

TEST_CASE("a damaged or foreign file is refused with the cause, before any tensor is allocated") {
  const Scratch scratch;
  const auto refused = [&](const std::string& bytes, const std::string& cause) {
    const std::string path = scratch.holding(bytes);
    const auto allocations = memory_stats().system_allocations;
    CHECK_THROWS_AS(read_safetensors(path), FileError);
    CHECK_THROWS_WITH(read_safetensors(path), ContainsSubstring(path) && ContainsSubstring(cause));
    CHECK(memory_stats().system_allocations == allocations);
  };
  const auto file = [](const std::string& members, std::size_t data_size = 16) {
    return with_header("{" + members + "}", std::string(data_size, 0));
  };
  refused("", "only 0 bytes");
  refused("\x80\x04\x95\x05\0\0\0\0\0\0\0\x8c\x01x\x94."s, "pickle");
  refused("PK\3\4 and so on", "zip");
  refused("1\tThe\tthe\tDET\n", "not a safetensors file");
  refused(std::string(8, '\xff') + "{}", "above the limit");
  refused("\x64\0\0\0\0\0\0\0{}"s, "truncated");
  refused(with_header("{}\0junk"s), "not valid JSON");
  refused(with_header("{} junk"), "not valid JSON");
  refused(file(entry("a", "8,8", "0,16")), "needs 256 bytes, but has 16");
  refused(file(entry("a", "4294967296,4294967296", "0,0"), 0), "more than 2^56");
  refused(file(entry("a", "1000000000", "0,4000000000")), "truncated");
  refused(file(entry("a", "18446744073709551615", "0,16")), "beyond 2^63");
  refused(file(entry("a", "4", "16,0")), "reversed");
  refused(file(entry("a", "-4", "0,16")), "negative");
  refused(file(entry("a", "4.0", "0,16")), "not a 64-bit integer");
  refused(file(entry("a", "1,1,1,1,1,1,1,1,4", "0,16")), "too long");
  refused(file(entry("a", "4", "0,8,16")), "not a pair");
  refused(file(entry("a", "16", "0,17", "F8_E5M2")), "truncated");
  refused(file(R"("a":{"note":)" + std::string(1000000, '[')), "nested too deeply");
  refused(file(entry("a", "3", "0,12") + "," + entry("b", "2", "8,16")), "'b' overlaps");
  refused(file(entry("a", "1", "0,4") + "," + entry("b", "2", "8,16")), "gap");
  refused(file(entry("a", "3", "0,12")), "4 bytes follow");
  refused(file(entry("a", "2", "0,8") + "," + entry("a", "2", "8,16")), "'a' twice");
  refused(file(entry("\xff", "4", "0,16")), "UTF-8");
  refused(file(R"("a":{"dtype":"F32","shape":[4]})"), "no data_offsets");
  refused(file(R"("__metadata__":{"k":1})", 0), "a number at '__metadata__', under 'k'");
  refused(file(R"("a":{"shape":)" + std::string(1000000, '[')), "nested");
  CHECK_THROWS_WITH(read_safetensors(scratch.holding(
                        with_header("{" + entry("a", "", "0,1", "BOOL") + "}", "\2"))),
                    ContainsSubstring("above 1"));
  CHECK_THROWS_WITH(read_safetensors(scratch / "absent"), ContainsSubstring("No such file"));
}

TEST_CASE("a write that fails leaves the old file and nothing else") {
  const Scratch scratch;
  const std::string path = scratch / "a";
  write_safetensors({{{"x", ones({2})}}}, path);
  const std::string before = bytes_of(path);
  const auto write_too_much = [&] {
    const FileSizeLimit limit(1000);
    write_safetensors({{{"x", ones({1000})}}}, path);
  };
  CHECK_THROWS_AS(write_too_much(), FileError);
  CHECK_THROWS_AS(write_safetensors({{{"x", ones({})}, {"x", ones({})}}}, path), ValueError);
  CHECK_THROWS_AS(write_safetensors({{{"__metadata__", ones({})}}}, path), ValueError);
  CHECK_THROWS_AS(write_safetensors({{{"x", Tensor()}}}, path), StateError);
  CHECK_THROWS_AS(write_safetensors({.metadata = {{"k", "\xff"}}}, path), ValueError);
  check_writable(path);
  check_writable(scratch / "new");
  CHECK(bytes_of(path) == before);
  CHECK(scratch.file_count() == 1);
}

TEST_CASE("the temporary file of a killed writer is removed, and that of a live one is not") {
  const Scratch scratch;
  std::ofstream(scratch / ".a.0.tmp") << "half a file";
  AtomicFile slow(scratch / "a");
  slow.write(std::as_bytes(std::span("slow", 4)));
  write_safetensors({}, scratch / "a");
  CHECK(read_safetensors(scratch / "a").tensors.empty());
  slow.commit();
  CHECK(bytes_of(scratch / "a") == "slow");
  CHECK(scratch.file_count() == 1);
  CHECK_NOTHROW(write_safetensors({}, scratch / std::string(255, 'n')));
}

TEST_CASE("links are followed, permissions kept, and only regular files replaced") {
  const Scratch scratch;
  fs::create_symlink("target", scratch / "link");
  write_safetensors({}, scratch / "link");
  fs::permissions(scratch / "target", fs::perms(0660));
  write_safetensors({{{"x", ones({})}}}, scratch / "link");
  CHECK(fs::is_symlink(scratch / "link"));
  CHECK(read_safetensors(scratch / "target").tensors.size() == 1);
  CHECK(fs::status(scratch / "target").permissions() == fs::perms(0660));

  REQUIRE(mkfifo((scratch / "pipe").c_str(), 0600) == 0);
  fs::create_symlink("loop", scratch / "loop");
  for (const std::string& path : {scratch / "pipe", scratch / "loop", scratch / "", ""s,
                                  scratch / "absent/a", scratch / "target/a", scratch / "a\0b"s}) {
    CAPTURE(path);
    CHECK_THROWS_AS(check_writable(path), FileError);
    CHECK_THROWS_AS(write_safetensors({}, path), FileError);
    CHECK_THROWS_AS(read_safetensors(path), FileError);
  }
  CHECK(fs::is_fifo(scratch / "pipe"));
  CHECK(scratch.file_count() == 4);
}

TEST_CASE("a model comes back with its metadata") {
  const Scratch scratch;
  save(linear(1), scratch / "a", {.metadata = {{"tags", "né"}}});
  const ModelFile file(scratch / "a");
  CHECK(file.metadata() == Metadata{{"tags", "né"}});
  CHECK(file.metadata("tags") == "né");
  CHECK_THROWS_AS(file.metadata("width"), FileError);
  const Model model = linear(0, GENERATE(DType::f32, DType::f64));
  load(model, file);
  CHECK(holds(model, 1));

  // The sum is that of a separate implementation, in Python, of docs/model-files.md.
  TensorFile raw = read_safetensors(scratch / "a");
  CHECK(raw.metadata["autodiff.crc32"] == "26b4e95c");
  CHECK(raw.metadata["autodiff.format"] == "1");
  std::swap(raw.tensors[0], raw.tensors[1]);
  write_safetensors(raw, scratch / "reordered");
  CHECK_NOTHROW(load(model, scratch / "reordered"));
  raw.metadata["autodiff.format"] = "3";
  write_safetensors(raw, scratch / "newer");
  CHECK_THROWS_WITH(load(model, scratch / "newer"), ContainsSubstring("needs a newer autodiff"));

  CHECK_THROWS_AS(save(model, scratch / "b", {.metadata = {{"autodiff.x", ""}}}), ValueError);
  CHECK_THROWS_AS(save(Linear({.out = 2}), scratch / "b"), StateError);
}

TEST_CASE("parameters outside a model are saved and loaded by their own names") {
  const Scratch scratch;
  const std::string path = scratch / "a";
  const Parameter slope(scalar(2.0), "slope");
  save({slope, Parameter(tensor({3.0, 4.0}), "knots"), slope}, path);

  const Parameter knots(zeros({2}), "knots");
  CHECK_FAILS(load({knots}, path), FileError, "lacks 'slope'");
  CHECK(values(knots.value()) == Values{0, 0});
  CHECK(load({knots}, path, {.partial = true}).unused == Names{"slope"});
  CHECK(values(knots.value()) == Values{3, 4});

  CHECK_FAILS(save({Parameter(scalar(1.0))}, path), ValueError, "has no name");
  CHECK_FAILS(load({slope, Parameter(scalar(1.0), "slope")}, path), ValueError, "named 'slope'");
  CHECK(ModelFile(path).tensors().size() == 2);
}

TEST_CASE("extras are saved beside the parameters, and loading passes over them") {
  const Scratch scratch;
  save(linear(1), scratch / "a", {.extras = {{"weight", tensor({7, 8})}}});
  const ModelFile file(scratch / "a");
  CHECK(file.read_extra("weight").to_vector<int>() == std::vector{7, 8});
  CHECK_THROWS_AS(file.read_extra("bias"), FileError);
  REQUIRE(file.extras().size() == 1);
  CHECK(file.extras()[0].name == "weight");
  CHECK(file.extras()[0].dtype == DType::i32);
  const Model model = linear(0);
  CHECK(file.tensors().size() == model.parameters().size());
  load(model, file);
  CHECK(holds(model, 1));
}

TEST_CASE("every truncation and every flipped bit of a model file is refused") {
  const Scratch scratch;
  save(linear(1), scratch / "a", {.metadata = {{"k", "v"}}});
  const std::string good = bytes_of(scratch / "a");
  const Model model = linear(5);
  for (std::size_t position = 0; position < good.size(); ++position) {
    CAPTURE(position);
    CHECK_THROWS_AS(load(model, scratch.holding(good.substr(0, position))), FileError);
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = good;
      flipped[position] = static_cast<char>(flipped[position] ^ (1 << bit));
      CHECK_THROWS_AS(ModelFile(scratch.holding(flipped)), FileError);
    }
  }
  CHECK(holds(model, 5));
}

TEST_CASE("a large file that does not fit is refused without reading a tensor into memory") {
  const Scratch scratch;
  const Model model = linear(5);
  const Model large = Linear({.out = 1000, .in = 1000});
  large.initialize({.draw_weights = false});
  save(large, scratch / "ours");
  const std::string header = "{" + entry("weight", "1000000,250", "0,1000000000") + "}";
  const std::string sparse = scratch.holding(with_header(header));
  fs::resize_file(sparse, 8 + header.size() + 1'000'000'000);

  release_cached_memory();
  const auto allocations = memory_stats().system_allocations;
  for (const std::string& path : {scratch / "ours", sparse}) {
    CHECK_THROWS_WITH(load(model, path), ContainsSubstring("but [2, 3] in the model"));
  }
  CHECK(memory_stats().system_allocations == allocations);
}

TEST_CASE("an open file may be replaced, but not written to") {
  const Scratch scratch;
  const Model model = linear(0);
  save(linear(1), scratch / "a");
  const ModelFile replaced(scratch / "a");
  save(linear(2), scratch / "a");
  load(model, replaced);
  CHECK(holds(model, 1));

  fs::last_write_time(scratch / "a", fs::last_write_time(scratch / "a") - std::chrono::hours(1));
  const ModelFile overwritten(scratch / "a");
  std::ofstream(scratch / "a") << std::string(1000, 'x');
  CHECK_THROWS_WITH(load(model, overwritten), ContainsSubstring("changed while it was read"));
  CHECK(holds(model, 1));
}

TEST_CASE("a plain file loads by name, or the model stays as it was") {
  const Scratch scratch;
  const Model model = linear(5);
  const auto load_plain = [&](const std::vector<NamedTensor>& tensors, const LoadOptions& options) {
    write_safetensors({tensors, {{"format", "pt"}}}, scratch / "a");
    return load(model, scratch / "a", options);
  };
  const Tensor weight = ones({2, 3}, DType::f64), bias = ones({2});
  CHECK_THROWS_WITH(load_plain({{"weight", weight}, {"gain", bias}}, {}),
                    ContainsSubstring("the file lacks 'bias'; the model lacks 'gain'"));
  CHECK_THROWS_WITH(load_plain({{"weight", weight}, {"bias", ones({3})}}, {.partial = true}),
                    ContainsSubstring("'bias' is [3] in the file but [2] in the model"));
  CHECK_THROWS_WITH(load_plain({{"weight", weight}, {"bias", bias.to(DType::i32)}}, {}),
                    ContainsSubstring("'bias' holds int32"));
  CHECK_THROWS_AS(load_plain({{"weight", weight}}, {.partial = true, .prefix = "fc."}), FileError);
  CHECK(holds(model, 5));

  const LoadReport report = load_plain({{"bias", bias}, {"gain", bias}}, {.partial = true});
  CHECK(report.missing == Names{"weight"});
  CHECK(report.unused == Names{"gain"});
  CHECK(values(model.parameter("bias").value()) == Values(2, 1));
  CHECK(values(model.parameter("weight").value()) == Values(6, 5));

  CHECK_FAILS(load_plain({{"fc.bias", bias}, {"fc.weight", weight}}, {}), FileError,
              "try the .prefix 'fc.'");
  load_plain({{"fc.bias", bias}, {"other", bias}, {"fc.weight", weight}}, {.prefix = "fc."});
  CHECK(holds(model, 1));
}

}  // namespace autodiff::test
