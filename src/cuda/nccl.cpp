// Channels between GPUs. Collectives go onto the device's one stream, in order with its kernels.
//
// NCCL connects ranks when a communicator starts, and again inside a collective. A blocking
// communicator would wait there for a lost rank, past any timeout, and could not be aborted. So
// ours is non-blocking, and a collective is queued until NCCL has accepted the call before it.

#ifdef AUTODIFF_WITH_NCCL

#include "cuda/nccl.hpp"

#include <nccl.h>

#include <chrono>
#include <cstring>
#include <deque>
#include <future>
#include <thread>
#include <vector>

#include "core/fail.hpp"
#include "cuda/context.hpp"
#include "cuda/families.hpp"
#include "cuda/library.hpp"
#include "kernels/collective.hpp"

namespace autodiff::gpu {
namespace {

struct Nccl {
  Library library{"nccl", NCCL_MAJOR};
  AUTODIFF_IMPORT(ncclGetVersion);
  AUTODIFF_IMPORT(ncclGetErrorString);
  AUTODIFF_IMPORT(ncclGetUniqueId);
  AUTODIFF_IMPORT(ncclCommInitRankConfig);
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
  if (status == ncclSuccess || status == ncclInProgress) return;
  forget_last_error();
  fail<DeviceError>("{} failed: {}{}", call, nccl().ncclGetErrorString(status),
                    status == ncclInvalidUsage ? "; each rank needs a GPU of its own" : "");
}

/// Unlike ncclCommDestroy, an abort frees a stream that is stuck on a lost rank. But it may wait
/// for the live ranks to abort too, so it runs in a detachable thread that keeps the tensors alive.
void abort_communicator(ncclComm_t ranks, std::vector<Tensor> in_flight) noexcept try {
  std::packaged_task task([ranks, kept = std::move(in_flight)] { nccl().ncclCommAbort(ranks); });
  const std::future<void> done = task.get_future();
  std::thread thread(std::move(task));
  done.wait_for(std::chrono::seconds(5)) == std::future_status::ready ? thread.join()
                                                                      : thread.detach();
} catch (const std::exception&) {  // the thread could not be started
  nccl().ncclCommAbort(ranks);
}

class NcclChannel final : public Channel {
 public:
  NcclChannel(Device device, const ncclUniqueId& id, int rank, int size)
      : device_(device), stream_(context(device).stream()) {
    make_current(device);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    check(nccl().ncclCommInitRankConfig(&ranks_, size, id, rank, &config),
          "ncclCommInitRankConfig");
  }
  NcclChannel(const NcclChannel&) = delete;
  NcclChannel& operator=(const NcclChannel&) = delete;
  ~NcclChannel() override { abort_communicator(ranks_, std::move(in_flight_)); }

  void sum(Tensor values) override { start({&NcclChannel::enqueue_sum, std::move(values)}); }

  void broadcast(Tensor values) override {
    start({&NcclChannel::enqueue_broadcast, std::move(values)});
  }

  [[nodiscard]] bool finished() override {
    if (!enqueue_waiting()) return false;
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
  struct Collective {
    void (NcclChannel::*enqueue)(Tensor&);
    Tensor values;
  };

  void start(Collective collective) {
    if (collective.values.size() > 0) waiting_.push_back(std::move(collective));
    enqueue_waiting();
  }

  /// Submits as many queued collectives as NCCL accepts now. Returns whether all are on the stream.
  bool enqueue_waiting() {
    make_current(device_);
    for (; is_ready(); waiting_.pop_front()) {
      if (waiting_.empty()) return true;
      (this->*waiting_.front().enqueue)(in_flight_.emplace_back(waiting_.front().values));
    }
    return false;
  }

  [[nodiscard]] bool is_ready() const {
    ncclResult_t state = ncclSuccess;
    check(nccl().ncclCommGetAsyncError(ranks_, &state), "ncclCommGetAsyncError");
    check(state, "an NCCL connection or collective");
    return state == ncclSuccess;
  }

  void enqueue_sum(Tensor& values) {
    const ncclDataType_t type = by_real_type(values.dtype(), ncclFloat32, ncclFloat64);
    void* const data = output<void>(values);
    check(nccl().ncclAllReduce(data, data, values.size(), type, ncclSum, ranks_, stream_),
          "ncclAllReduce");
  }

  void enqueue_broadcast(Tensor& values) {
    void* const data = output<void>(values);
    check(nccl().ncclBroadcast(data, data, byte_size(values), ncclUint8, 0, ranks_, stream_),
          "ncclBroadcast");
  }

  Device device_;
  cudaStream_t stream_;
  ncclComm_t ranks_ = nullptr;
  std::deque<Collective> waiting_;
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
