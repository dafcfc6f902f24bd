#include <string_view>

#include "autodiff/core/create.hpp"
#include "autodiff/core/random.hpp"
#include "autodiff/core/runtime.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/linalg.hpp"
#include "autodiff/ops/matmul.hpp"

namespace ad = autodiff;

/// A hash of the bits of products and factorizations, made with that many of the library's threads.
extern "C" std::uint64_t hash_of_products(int threads) {
  struct Size {
    ad::Index batch, rows, columns, depth;
  };
  ad::set_threads(threads);
  ad::Rng rng(0), hash(0);
  const auto add = [&](const ad::Var& y) {
    const auto bytes = y.value().bytes();
    hash = hash.fork(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  };
  for (const ad::DType dtype : {ad::DType::f32, ad::DType::f64}) {
    for (const auto [batch, rows, columns, depth] :
         {Size{1, 333, 601, 777}, Size{1, 3, 5, 40'001}, Size{1, 301, 499, 7}, Size{1, 1, 700, 901},
          Size{1, 700, 1, 901}, Size{20'000, 5, 6, 7}}) {
      add(ad::matmul(ad::uniform({batch, rows, depth}, rng, -1, 1, dtype),
                     ad::uniform({batch, depth, columns}, rng, -1, 1, dtype)));
    }
    for (const ad::Shape& shape : {ad::Shape{301, 301}, {200, 20, 20}}) {
      const ad::Tensor a = ad::uniform(shape, rng, -1, 1, dtype);
      const ad::Var positive = a + 30 * ad::eye(shape[-1], dtype);
      for (const ad::Var& y : {ad::inv(a), ad::cholesky(positive), ad::qr(a).Q,
                               ad::eigh(a).eigenvectors, ad::svd(a).Vh}) {
        add(y);
      }
    }
    add(ad::svd(ad::uniform({30'001, 11}, rng, -1, 1, dtype)).U);
  }
  return hash.next();
}
