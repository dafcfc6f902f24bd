#include <mpi.h>

#include "distributed/ranks.hpp"

namespace {
std::vector<int> sums_of_doubles;  // the size of each
}

// MPI's profiling interface lets a program stand between the library and MPI.
extern "C" int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype,
                              MPI_Op op, MPI_Comm comm, MPI_Request* request) {
  if (datatype == MPI_DOUBLE) sums_of_doubles.push_back(count);
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

namespace autodiff::test {
namespace {

Parameter table(Index rows, Index width = 2) { return Parameter(zeros({rows, width}, DType::f64)); }

/// Gives each of the rows a gradient of ones.
void look_up(const Parameter& parameter, const std::vector<Index>& rows) {
  Tape tape;
  tape.backward(sum(take(tape.parameter(parameter), tensor(rows))));
}

}  // namespace

TEST_CASE("gradients are weighted by each rank's count") {
  const World world = several_ranks();
  const Parameter wide(tensor({0.0})), narrow(tensor({0.0F}));
  DataParallel parallel(world, {wide, narrow});
  const Index own = world.rank() + 1;
  wide.add_grad(full_like(wide.value(), static_cast<double>(own)));
  narrow.add_grad(full_like(narrow.value(), static_cast<double>(own)));
  const Index n = world.size();
  CHECK(parallel.average_gradients(own) == n * (n + 1) / 2);
  const double weighted_mean = static_cast<double>(2 * n + 1) / 3;  // sum(k^2) / sum(k)
  CHECK(wide.grad().item() == Catch::Approx(weighted_mean));
  CHECK(narrow.grad().item() == Catch::Approx(weighted_mean));
}

TEST_CASE("a parameter gets a gradient if any rank gives it one, of either kind") {
  const World world = several_ranks();
  const Parameter unused = table(2), on_last = table(2), looked_up_on_last = table(2);
  const Parameter mixed = table(2), no_rows = table(2), no_columns = table(2, 0);
  DataParallel parallel(world, {unused, on_last, looked_up_on_last, mixed, no_rows, no_columns});
  look_up(no_rows, {-1});
  look_up(no_columns, {1});
  if (is_last(world)) {
    on_last.add_grad(ones_like(on_last.value()));
    look_up(looked_up_on_last, {1});
    mixed.add_grad(ones_like(mixed.value()));
  } else {
    look_up(mixed, {0});
  }
  parallel.sum_gradients();
  const double n = world.size();
  CHECK_FALSE(unused.has_grad());
  CHECK(values(on_last.grad()) == Values{1, 1, 1, 1});
  CHECK(values(looked_up_on_last.grad()) == Values{0, 0, 1, 1});
  CHECK(values(mixed.grad()) == Values{n, n, 1, 1});
  CHECK(no_rows.has_grad());
  CHECK(values(no_rows.grad()) == Values{0, 0, 0, 0});
}

TEST_CASE("only touched rows travel, in buckets") {
  const World world = several_ranks();
  const Parameter large = table(100'000), a = table(5), b = table(5), c = table(50);
  DataParallel parallel(world, {large, a, b, c}, {.bucket_bytes = 8 * 20});
  look_up(large, {99'999, Index{64} * world.rank()});
  for (const Parameter& dense : {a, b, c}) dense.add_grad(ones_like(dense.value()));
  sums_of_doubles.clear();
  parallel.sum_gradients();
  CHECK(sums_of_doubles == std::vector{2 * (world.size() + 1) + 10, 10, 100});
  CHECK(values(large.grad().rows(99'999, 100'000)) == Values(2, world.size()));
  CHECK(values(large.grad().rows(64, 66)) == Values{1, 1, 0, 0});
  CHECK(sum(large.grad()).item() == 4 * world.size());
}

TEST_CASE("large and small buckets are in flight together") {
  const World world = several_ranks();
  const std::vector<Parameter> tables{table(2001), table(3), table(5000), table(1700)};
  DataParallel parallel(world, tables, {.bucket_bytes = 1});
  const auto pattern = [](const Parameter& each) {
    return Draw(each.value().size())(each.value().shape());
  };
  for (const Parameter& each : tables) each.add_grad(pattern(each) * (world.rank() + 1));
  parallel.sum_gradients();
  const int weights = world.size() * (world.size() + 1) / 2;
  for (const Parameter& each : tables) CHECK(same_bits(each.grad(), pattern(each) * weights));
}

TEST_CASE("a gradient that is not finite on one rank is refused by all") {
  const World world = several_ranks();
  const Parameter weight(tensor({1.0, 2.0}), "weight");
  DataParallel parallel(world, {weight});
  SGD sgd({weight}, {.rate = 1});
  for (const double bad : {nan, inf, -inf}) {
    weight.add_grad(tensor({1.0, is_last(world) ? bad : 1.0}));
    parallel.average_gradients(1);
    CHECK_FAILS(sgd.step(), NonFiniteError, "'weight' holds NaN or infinity");
    sgd.zero_grad();
  }
  CHECK(values(weight.value()) == Values{1, 2});
}

TEST_CASE("a rank with nothing to count has no say") {
  const World world = several_ranks();
  const Parameter weight(tensor({0.0}));
  DataParallel parallel(world, {weight});
  weight.add_grad(tensor({world.is_root() ? 3.0 : nan}));
  CHECK(parallel.average_gradients(world.is_root() ? 7 : 0) == 7);
  CHECK(weight.grad().item() == 3);
  CHECK(parallel.average_gradients(0) == 0);
  CHECK_FALSE(weight.has_grad());

  const Parameter rows = table(3);
  look_up(rows, {world.is_root() ? 0 : 2});
  DataParallel(world, {rows}).average_gradients(world.is_root() ? 1 : 0);
  CHECK(values(rows.grad()) == Values{1, 1, 0, 0, 0, 0});

  weight.add_grad(tensor({nan}));
  CHECK(DataParallel({}, {weight}).average_gradients(0) == 0);
  CHECK_FALSE(weight.has_grad());
}

TEST_CASE("ranks with other parameters are refused") {
  const World world = several_ranks();
  CHECK_FAILS(DataParallel(world, {table(is_last(world) ? 3 : 2)}), WorldError,
              "differs from rank 0 in the parameters' number, shapes");
}

TEST_CASE("a lost rank leaves the gradients as they were") {
  const World world = several_ranks();
  const Parameter weight(tensor({0.0}));
  DataParallel parallel(world, {weight});
  CHECK_FAILS(parallel.average_gradients(-1), ValueError, "the count must be at least 0");
  if (is_last(world)) return;
  weight.add_grad(tensor({3.0}));
  CHECK_FAILS(parallel.average_gradients(1), WorldError, "has left the job");
  CHECK(weight.grad().item() == 3);
}

}  // namespace autodiff::test
