// Channels between GPUs. Collectives go onto the device's one stream, in order with its kernels.

#ifdef AUTODIFF_WITH_NCCL

#include "cuda/nccl.hpp"

#include <nccl.h>

#include <cstring>
#include <vector>

#include "core/fail.hpp"
#include "cuda/context.hpp"
#include "cuda/families.hpp"
#include "cuda/library.hpp"
#include "ops/kernels/collective.hpp"

namespace autodiff::gpu {
namespace {

struct Nccl {
  Library library{"nccl", NCCL_MAJOR};
  AUTODIFF_IMPORT(ncclGetVersion);
  AUTODIFF_IMPORT(ncclGetErrorString);
  AUTODIFF_IMPORT(ncclGetUniqueId);
  AUTODIFF_IMPORT(ncclCommInitRank);
  AUTODIFF_IMPORT(ncclCommGetAsyncError);
  AUTODIFF_IMPORT(ncclCommAbort);
  AUTODIFF_IMPORT(ncclAllReduce);
  AUTODIFF_IMPORT(ncclBroadcast);
};

const Nccl& nccl() {
  static const auto* const loaded = new Nccl;
  return *loaded;
}

void check(ncclResult_t status, std::string_view call) {
  if (status == ncclSuccess) return;
  forget_last_error();
  fail<DeviceError>("{} failed: {}{}", call, nccl().ncclGetErrorString(status),
                    status == ncclInvalidUsage ? "; each rank needs a GPU of its own" : "");
}

class NcclChannel final : public Channel {
 public:
  NcclChannel(Device device, const ncclUniqueId& id, int rank, int size)
      : device_(device), stream_(context(device).stream()) {
    make_current(device);
    check(nccl().ncclCommInitRank(&ranks_, size, id, rank), "ncclCommInitRank");
  }
  NcclChannel(const NcclChannel&) = delete;
  NcclChannel& operator=(const NcclChannel&) = delete;

  // Unlike ncclCommDestroy, this waits for no other rank, and frees a stream that is stuck on one.
  ~NcclChannel() override { nccl().ncclCommAbort(ranks_); }

  void sum(Tensor values) override {
    const ncclDataType_t type = values.dtype() == DType::f32 ? ncclFloat32 : ncclFloat64;
    if (void* const data = start(values)) {
      check(nccl().ncclAllReduce(data, data, values.size(), type, ncclSum, ranks_, stream_),
            "ncclAllReduce");
    }
  }

  void broadcast(Tensor values) override {
    if (void* const data = start(values)) {
      check(nccl().ncclBroadcast(data, data, byte_size(values), ncclUint8, 0, ranks_, stream_),
            "ncclBroadcast");
    }
  }

  [[nodiscard]] bool finished() override {
    ncclResult_t progress = ncclSuccess;
    check(nccl().ncclCommGetAsyncError(ranks_, &progress), "ncclCommGetAsyncError");
    check(progress, "an NCCL collective");
    make_current(device_);
    const cudaError_t status = cudaStreamQuery(stream_);
    if (status == cudaErrorNotReady) {
      forget_last_error();
      return false;
    }
    gpu::check(status, "cudaStreamQuery");
    in_flight_.clear();
    return true;
  }

 private:
  /// Null if there is nothing to send.
  void* start(Tensor& values) {
    make_current(device_);
    in_flight_.push_back(values);
    return values.size() == 0 ? nullptr : output<void>(values);
  }

  Device device_;
  cudaStream_t stream_;
  ncclComm_t ranks_ = nullptr;
  std::vector<Tensor> in_flight_;
};

struct DeviceCollectives final : CollectiveKernels {
  [[nodiscard]] Tensor invitation(int rank) const override {
    ncclUniqueId id{};
    if (rank == 0) check(nccl().ncclGetUniqueId(&id), "ncclGetUniqueId");
    return from_bytes(std::as_bytes(std::span(&id, 1)), {sizeof(id) / 8}, DType::u64);
  }

  [[nodiscard]] std::unique_ptr<Channel> connect(Device device, const Tensor& invitation, int rank,
                                                 int size) const override {
    ncclUniqueId id{};
    std::memcpy(&id, invitation.bytes().data(), sizeof(id));
    return std::make_unique<NcclChannel>(device, id, rank, size);
  }
};

}  // namespace

int load_nccl() {
  int version = 0;
  check(nccl().ncclGetVersion(&version), "ncclGetVersion");
  return version;
}

AUTODIFF_DEVICE_KERNELS(CollectiveKernels, DeviceCollectives)

}  // namespace autodiff::gpu

#endif
