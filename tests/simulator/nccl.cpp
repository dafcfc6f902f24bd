// A stand-in for NCCL, whose collectives run in the stream's order and reach the other ranks
// through the functions in `Settings`. It checks the id, the current device and the buffers.
// Like NCCL, it connects at the start and inside a first collective, and takes no call meanwhile.

#ifdef AUTODIFF_WITH_NCCL

#include "simulator/nccl.hpp"

#include <nccl.h>

#include <cstring>
#include <set>
#include <thread>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "simulator/machine.hpp"

struct ncclComm {
  int device = 0;
  int polls_left = 0;  // until the connection under way is made; negative if it never is
  std::function<void()> when_connected;
  std::set<const void*> connected_for;  // kinds of collective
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

ncclResult_t connect(ncclComm_t comm, std::function<void()> then) {
  comm->polls_left = nccl_peers().connections_left-- > 0 ? 4 : -1;
  comm->when_connected = std::move(then);
  return ncclInProgress;
}

ncclResult_t init_rank(ncclComm_t* comm, int size, ncclUniqueId id, int rank,
                       ncclConfig_t* config) {
  if (rank < 0 || rank >= size || std::memcmp(&id, &only_id, sizeof(id)) != 0) {
    return ncclInvalidArgument;
  }
  if (config->blocking != 0) fault("a communicator that blocks cannot be aborted safely");
  *comm = new ncclComm;
  ++nccl_peers().open_communicators;
  cudaGetDevice(&(*comm)->device);
  return connect(*comm, [] {});
}

ncclResult_t async_error(ncclComm_t comm, ncclResult_t* status) {
  if (comm->polls_left > 0 && --comm->polls_left == 0) comm->when_connected();
  *status = comm->polls_left == 0 ? ncclSuccess : ncclInProgress;
  return ncclSuccess;
}

ncclResult_t abort_comm(ncclComm_t comm) {
  while (nccl_peers().hold_up_abort) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  delete comm;
  --nccl_peers().open_communicators;
  return ncclSuccess;
}

ncclResult_t enqueue_collective(const std::function<void(Tensor)>& over_ranks, const void* source,
                                void* destination, std::size_t bytes, DType dtype, ncclComm_t comm,
                                cudaStream_t stream) {
  if (comm->polls_left != 0) return ncclInvalidArgument;
  if (!memory::holds(comm->device, source, bytes) ||
      !memory::holds(comm->device, destination, bytes)) {
    fault("NCCL was given memory that is not its device's");
  }
  const auto launch = [=] {
    enqueue_library_call(stream, [=] {
      Tensor values = zeros({static_cast<Index>((bytes - 1) / size_of(dtype) + 1)}, dtype);
      std::memcpy(output<void>(values), source, bytes);
      over_ranks(values);
      std::memcpy(destination, values.bytes().data(), bytes);
    });
  };
  if (comm->connected_for.insert(&over_ranks).second) return connect(comm, launch);
  launch();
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

NcclPeers& nccl_peers() {
  static NcclPeers only;
  return only;
}

const Symbols& nccl_symbols() {
  static const Symbols symbols{AUTODIFF_STAND_IN(ncclGetVersion, get_version),
                               AUTODIFF_STAND_IN(ncclGetErrorString, error_string),
                               AUTODIFF_STAND_IN(ncclGetUniqueId, get_id),
                               AUTODIFF_STAND_IN(ncclCommInitRankConfig, init_rank),
                               AUTODIFF_STAND_IN(ncclCommGetAsyncError, async_error),
                               AUTODIFF_STAND_IN(ncclCommAbort, abort_comm),
                               AUTODIFF_STAND_IN(ncclAllReduce, all_reduce),
                               AUTODIFF_STAND_IN(ncclBroadcast, broadcast)};
  return symbols;
}

}  // namespace autodiff::simulator

#endif
