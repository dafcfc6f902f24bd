#include "cpu/blas.hpp"

#include <array>
#include <vector>

#include "autodiff/core/random.hpp"
#include "support/catch.hpp"

namespace autodiff::test {

// Small whole numbers, so that every order of summing gives the same result.
TEST_CASE("a product that is cut into tiles and blocks is that of three loops") {
  constexpr std::array<ProductSize, 7> sizes{{{65, 67, 69},
                                              {330, 520, 17},
                                              {3, 5, 40'001},
                                              {1, 1100, 700},
                                              {700, 1, 1100},
                                              {17, 200, 300},
                                              {130, 33, 131}}};
  Rng rng(0);
  const auto draw = [&](Index count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(rng.below(7) - 3);
    return values;
  };
  const int variant = GENERATE(range(0, 4));
  const bool transpose_a = variant % 2 == 1, transpose_b = variant / 2 == 1;
  for (const auto [rows, columns, depth] : sizes) {
    const Index a_stride = (transpose_a ? rows : depth) + 1;
    const Index b_stride = (transpose_b ? depth : columns) + 2;
    const Index c_stride = columns + 3;
    const auto a = draw((transpose_a ? depth : rows) * a_stride);
    const auto b = draw((transpose_b ? columns : depth) * b_stride);
    const Write write = rng.below(2) == 0 ? Write::add : Write::overwrite;
    std::vector<float> c = draw(rows * c_stride), expected = c;
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < columns; ++j) {
        float& sum = expected[i * c_stride + j];
        if (write == Write::overwrite) sum = 0;
        for (Index k = 0; k < depth; ++k) {
          sum += a[transpose_a ? k * a_stride + i : i * a_stride + k] *
                 b[transpose_b ? j * b_stride + k : k * b_stride + j];
        }
      }
    }
    blas_product<float>({rows, columns, depth}, {a.data(), a_stride, transpose_a},
                        {b.data(), b_stride, transpose_b}, c.data(), c_stride, write);
    CAPTURE(variant, rows, columns, depth);
    CHECK((c == expected));
  }
}

}  // namespace autodiff::test
