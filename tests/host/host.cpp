// The library and the program that loads it leave each other alone. `./dev test-openblas` runs this
// with each of OpenBLAS's builds.

#include <dlfcn.h>

#include <atomic>
#include <cstdint>
#include <iostream>
#include <thread>
#include <vector>

#include "support/catch.hpp"

// <cblas.h> may be another vendor's, and <omp.h> is hidden from clang-tidy.
extern "C" {
int omp_get_max_threads();
void omp_set_num_threads(int count);
int openblas_get_num_threads();
void openblas_set_num_threads(int count);
void cblas_sgemm(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                 const float* a, int a_stride, const float* b, int b_stride, float beta, float* c,
                 int c_stride);
}

namespace {

void* plugin() {
  static void* const handle = dlopen(PLUGIN, RTLD_NOW);
  REQUIRE(handle != nullptr);
  return handle;
}

std::uint64_t hash_of_products(int threads) {
  return reinterpret_cast<std::uint64_t (*)(int)>(dlsym(plugin(), "hash_of_products"))(threads);
}

/// Whether the host's own product comes out right.
bool multiply() {
  constexpr int row_major = 101, as_it_is = 111, size = 600;
  const std::vector<float> ones(std::size_t{size} * size, 1);
  std::vector<float> y(ones.size());
  cblas_sgemm(row_major, as_it_is, as_it_is, size, size, size, 1, ones.data(), size, ones.data(),
              size, 0, y.data(), size);
  return y == std::vector<float>(ones.size(), size);
}

std::vector<int> thread_settings() {
#ifdef _OPENMP
  return {openblas_get_num_threads(), omp_get_max_threads()};
#else
  return {openblas_get_num_threads()};
#endif
}

}  // namespace

// First, as the plugin is loaded only once.
TEST_CASE("loading the library does not disturb a host that is inside OpenBLAS") {
  openblas_set_num_threads(3);
  std::vector<int> before;
  std::atomic<int> products = 0, wrong = 0;
  {
    const std::jthread busy([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++products) wrong += multiply() ? 0 : 1;
    });
    while (products < 2) std::this_thread::yield();
    before = thread_settings();  // only now, as the OpenMP build sets its count in a product
    plugin();
  }
  CHECK(wrong == 0);
  CHECK(thread_settings() == before);
}

TEST_CASE("the host's thread settings stay as they are, and do not change our bits") {
  openblas_set_num_threads(1);
  const std::uint64_t expected = hash_of_products(1);
  for (const int theirs : {1, 2, 5}) {
    openblas_set_num_threads(theirs);
#ifdef _OPENMP
    omp_set_num_threads(theirs + 1);
#endif
    const std::vector<int> before = thread_settings();
    for (const int ours : {1, 2}) {
      CAPTURE(theirs, ours);
      CHECK(hash_of_products(ours) == expected);
      CHECK(thread_settings() == before);
    }
  }
  std::cout << "hash of the products: " << expected << '\n';
}
