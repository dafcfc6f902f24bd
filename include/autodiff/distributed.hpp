#pragma once

// Data-parallel training. A World of several processes comes from mpi.hpp.

#include "autodiff/distributed/data_parallel.hpp"
#include "autodiff/distributed/world.hpp"
