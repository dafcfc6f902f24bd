#include <autodiff/mpi.hpp>

int main() {
  const autodiff::World world = autodiff::join_mpi();
  return world.size() == 2 && world.sum(world.rank() + 1) == 3 ? 0 : 1;
}
