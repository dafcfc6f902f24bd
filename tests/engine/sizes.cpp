// Sizes that would overflow are refused, and tensors past 2^31 elements work or are refused.

#include <sys/mman.h>
#include <unistd.h>

#include "autodiff/autodiff.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

constexpr Index two_31 = Index{1} << 31;

/// A float32 tensor of zeros that takes little memory, as its pages are shared until written.
Tensor huge_zeros(const Shape& shape) {
  constexpr std::size_t piece = std::size_t{16} << 20;
  const std::size_t bytes = (shape.size() * sizeof(float) / piece + 1) * piece;
  auto* start = static_cast<char*>(
      mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  const int file = memfd_create("zeros", 0);
  bool mapped = start != MAP_FAILED && ftruncate(file, piece) == 0;
  for (std::size_t at = 0; mapped && at < bytes; at += piece) {
    mapped = mmap(start + at, piece, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) != MAP_FAILED;
  }
  close(file);
  REQUIRE(mapped);
  return Tensor::borrow(start, shape, DType::f32,
                        {start, [bytes](void* at) { munmap(at, bytes); }});
}

/// The same, with 7 as its last element.
Tensor ending_in_seven(const Shape& shape) {
  Tensor tensor = huge_zeros(shape);
  tensor.write<float>()[tensor.size() - 1] = 7;
  return tensor;
}

float last(const Var& x) { return x.value().values<float>().back(); }

void initialize(const Model& model) { model.initialize({.input_width = 4}); }

}  // namespace

// UBSan watches the arithmetic on the way to each refusal.
TEST_CASE("absurd sizes are refused") {
  const Index n = GENERATE(Index{1} << 40, Index{1} << 61, Index{1} << 62, (Index{1} << 62) + 1,
                           std::numeric_limits<Index>::max(), std::numeric_limits<Index>::min());
  const Tensor x = ones({4, 4});
  const Var batch = Ragged(x, {1, 3});
  Rng rng;
  const std::map<std::string, std::function<void()>> calls{
      {"zeros",
       [&] {
         zeros({n, 4});
       }},
      {"eye", [&] { eye(n); }},
      {"arange", [&] { arange(0, std::abs(static_cast<double>(n))); }},
      {"linspace", [&] { linspace(0, 1, n); }},
      {"normal", [&] { normal({n}, rng); }},
      {"Layout",
       [&] {
         Layout({n, n, n, n, 4});
       }},
      {"rows", [&] { static_cast<void>(x.rows(1, n)); }},
      {"reshape",
       [&] {
         reshape(x, {n, 4, 4});
       }},
      {"reshape with -1",
       [&] {
         reshape(x, {n, 4, -1});
       }},
      {"split by sizes",
       [&] {
         split(x, {n, n, n, n, 4});
       }},
      {"split by count", [&] { split(x, n); }},
      {"tile", [&] { tile(x, n); }},
      {"take", [&] { take(x, tensor({std::max(n, Index{4})})); }},
      {"seq2col", [&] { seq2col(batch, n); }},
      {"window_maxout",
       [&] {
         window_maxout(batch, ones({1, 1, 4}), ones({1, 1}), n);
       }},
      {"backprop_seq2col",
       [&, dx = Tensor()]() mutable { Ops::backprop_seq2col(x, n, {}, overwrite(dx)); }},
      {"backprop_maxout",
       [&, dx = Tensor()]() mutable {
         Ops::backprop_maxout(x, zeros({4, 4}, DType::i32), n, overwrite(dx));
       }},
      {"pad", [&] { pad(batch, n); }},
      {"flatten",
       [&] {
         flatten({x, x, x}, {.pad = n});
       }},
      {"unflatten",
       [&] {
         unflatten(x, {1, 1, 1, 1}, n);
       }},
      {"attention", [&] { attention(x, x, x, {.heads = n}); }},
      {"add_positions", [&] { add_positions(x, {.first = n}); }},
      {"position_encode", [&] { Ops::position_encode(4, n); }},
      {"hash_rows",
       [&] {
         Ops::hash_rows(ones({1, 1}, DType::u64), 0, 0, n);
       }},
      {"Linear", [&] { initialize(Linear({.out = n})); }},
      {"Maxout's width", [&] { initialize(Maxout({.out = n, .pieces = 4})); }},
      {"Maxout's pieces", [&] { initialize(Maxout({.out = 4, .pieces = n})); }},
      {"Seq2Col", [&] { initialize(chain(Seq2Col({.window = n}), Linear({.out = 4}))); }},
      {"HashEmbed", [&] { HashEmbed({.rows = n, .out = 4}).initialize(); }},
      {"LSTM", [&] { initialize(LSTM({.hidden = n, .bidirectional = true})); }},
      {"SelfAttention", [&] { initialize(SelfAttention({.out = n})); }},
      {"TransformerBlock", [&] { TransformerBlock({.in = n}).initialize(); }},
      {"CRF", [&] { CRF({.in = n}).initialize(); }},
  };
  for (const auto& [name, call] : calls) {
    CAPTURE(name, n);
    bool refused = false;
    try {
      call();
    } catch (const Error&) {
      refused = true;
    } catch (const std::bad_alloc&) {
      refused = true;
    }
    CHECK(refused);
  }
}

TEST_CASE("depths and widths whose multiples would overflow are refused") {
  constexpr Index n = Index{1} << 62;
  CHECK_THROWS_AS(initialize(LSTM({.depth = n, .bidirectional = true})), ShapeError);
  CHECK_THROWS_AS(concatenate(Dropout(), Dropout()).initialize({.input_width = n}), ShapeError);
}

TEST_CASE("extreme steps and bounds select what they do in NumPy") {
  constexpr Index most = std::numeric_limits<Index>::max(), least = -most - 1;
  const Tensor x = arange(0, 6).reshape({3, 2});
  CHECK(values(slice(x, {.step = most}).value()) == Values{0, 1});
  CHECK(values(slice(x, {.step = least}).value()) == Values{4, 5});
  CHECK(values(slice(x, {.start = least, .stop = most, .step = 2}).value()) == Values{0, 1, 4, 5});
  CHECK(Ops::ngrams(most, ones({3}, DType::u64)).size() == 0);
}

TEST_CASE("past 2^31, views and lookups work, and layouts refuse") {
  const Tensor column = ending_in_seven({two_31 + 5, 1});
  CHECK(column.rows(two_31 + 4, two_31 + 5).item() == 7);
  CHECK(last(gather_add(column, tensor<Index>({two_31 + 4}))) == 7);
  CHECK(last(take(column, tensor<Index>({two_31 + 4}))) == 7);
  CHECK(last(slice(column, {.start = 4, .step = two_31})) == 7);
  CHECK_FAILS(Layout({two_31 - 1, 1}), ShapeError, "rows");
  CHECK_FAILS(reduce_sum(column), ShapeError, "rows");
}

// Each result takes up to 9 GB, so `./dev check-all` runs this and CI does not.
TEST_CASE("ops reach the last element of a tensor past 2^31 elements", "[.large]") {
  constexpr Index width = 1024, rows = two_31 / width + 3;
  const Tensor x = ending_in_seven({rows, width});
  const Tensor flat = x.reshape({x.size()});
  const auto expect = [](const Var& result, double value) {
    return last(result) == Catch::Approx(value);
  };
  CHECK(expect(sum(x), 7));
  CHECK(expect(sum(x, 0), 7));
  CHECK(expect(max(x), 7));
  CHECK(argmax(flat).value().item<Index>() == x.size() - 1);
  CHECK(expect(logsumexp(x), std::log(width - 1 + std::exp(7))));
  CHECK(expect(affine(x, ones({2, width})), 7));
  CHECK(expect(gemm(ones({2, rows}), x), 7));
  try {
    const Var square = gemm(flat.reshape({1, x.size()}), flat.reshape({x.size(), 1}));
    CHECK(expect(square, 49));
  } catch (const ShapeError& error) {
    CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring("too large for BLAS"));
  }
  CHECK(expect(window_maxout(x, ones({1, 2, 3 * width}), ones({1, 2}), 1), 8));
  CHECK(expect(maxout(x), 7));
  CHECK(expect(reduce_max(x), 7));
  CHECK(expect(reduce_sum(Ragged(x, {rows - 1, 1})), 7));
  CHECK(
      expect(cross_entropy(x, full({rows}, width - 1, DType::i32), {.reduction = Reduction::none}),
             std::log(width - 1 + std::exp(7)) - 7));
  CHECK(expect(relu(x), 7));
  CHECK(expect(Var(x) + ones({width}), 8));
  CHECK(expect(transpose(x), 7));
  CHECK(expect(seq2col(x, 0), 7));
  CHECK(expect(softmax(x), std::exp(7) / (width - 1 + std::exp(7))));
  CHECK(expect(layer_norm(x, ones({width}), zeros({width})), std::sqrt(width - 1)));
  Tape tape(Mode::train, Rng(0));
  CHECK(expect(dropout(tape.input(x), 1e-9), 7));
}

}  // namespace autodiff::test
