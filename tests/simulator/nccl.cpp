// A stand-in for NCCL, whose collectives run in the stream's order and reach the other ranks
// through the functions in `Settings`. It checks the id, the current device and the buffers.

#ifdef AUTODIFF_WITH_NCCL

#include <nccl.h>

#include <cstring>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "simulator/machine.hpp"

struct ncclComm {
  int device = 0;
};

namespace autodiff::simulator {
namespace {

constexpr ncclUniqueId only_id{"an id that rank 0 must pass on"};

ncclResult_t get_version(int* version) {
  *version = NCCL_VERSION_CODE;
  return ncclSuccess;
}

const char* error_string(ncclResult_t /*status*/) { return "simulated NCCL error"; }

ncclResult_t get_id(ncclUniqueId* id) {
  *id = only_id;
  return ncclSuccess;
}

ncclResult_t init_rank(ncclComm_t* comm, int size, ncclUniqueId id, int rank) {
  if (rank < 0 || rank >= size || std::memcmp(&id, &only_id, sizeof(id)) != 0) {
    return ncclInvalidArgument;
  }
  *comm = new ncclComm;
  cudaGetDevice(&(*comm)->device);
  return ncclSuccess;
}

ncclResult_t async_error(ncclComm_t /*comm*/, ncclResult_t* status) {
  return *status = ncclSuccess;
}

ncclResult_t abort_comm(ncclComm_t comm) {
  delete comm;
  return ncclSuccess;
}

ncclResult_t enqueue_collective(const std::function<void(Tensor)>& over_ranks, const void* source,
                                void* destination, std::size_t bytes, DType dtype, ncclComm_t comm,
                                cudaStream_t stream) {
  if (!memory::holds(comm->device, source, bytes) ||
      !memory::holds(comm->device, destination, bytes)) {
    fault("NCCL was given memory that is not its device's");
  }
  enqueue_library_call(stream, [=] {
    Tensor values = zeros({static_cast<Index>((bytes - 1) / size_of(dtype) + 1)}, dtype);
    std::memcpy(output<void>(values), source, bytes);
    over_ranks(values);
    std::memcpy(destination, values.bytes().data(), bytes);
  });
  return ncclSuccess;
}

ncclResult_t all_reduce(const void* source, void* destination, std::size_t count,
                        ncclDataType_t type, ncclRedOp_t operation, ncclComm_t comm,
                        cudaStream_t stream) {
  if (operation != ncclSum || (type != ncclFloat32 && type != ncclFloat64)) {
    return ncclInvalidArgument;
  }
  const DType dtype = type == ncclFloat32 ? DType::f32 : DType::f64;
  return enqueue_collective(settings().sum_over_ranks, source, destination, count * size_of(dtype),
                            dtype, comm, stream);
}

ncclResult_t broadcast(const void* source, void* destination, std::size_t count,
                       ncclDataType_t type, int root, ncclComm_t comm, cudaStream_t stream) {
  if (root != 0 || type != ncclUint8) return ncclInvalidArgument;
  return enqueue_collective(settings().broadcast_over_ranks, source, destination, count, DType::u32,
                            comm, stream);
}

}  // namespace

const Symbols& nccl_symbols() {
  static const Symbols symbols{AUTODIFF_STAND_IN(ncclGetVersion, get_version),
                               AUTODIFF_STAND_IN(ncclGetErrorString, error_string),
                               AUTODIFF_STAND_IN(ncclGetUniqueId, get_id),
                               AUTODIFF_STAND_IN(ncclCommInitRank, init_rank),
                               AUTODIFF_STAND_IN(ncclCommGetAsyncError, async_error),
                               AUTODIFF_STAND_IN(ncclCommAbort, abort_comm),
                               AUTODIFF_STAND_IN(ncclAllReduce, all_reduce),
                               AUTODIFF_STAND_IN(ncclBroadcast, broadcast)};
  return symbols;
}

}  // namespace autodiff::simulator

#endif
