#include "autodiff/mpi.hpp"

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <vector>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "distributed/coordinator.hpp"
#include "mpi/split_sum.hpp"
#include "mpi/status.hpp"

namespace autodiff {
namespace {

using mpi::check;

// MPI_Finalize waits for every rank. A process that exits without it makes the launcher end the
// job.
bool abandoned = false;

bool has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

// Open MPI spends 0.2 s looking for network cards, which ranks on one machine have no use for.
void prefer_shared_memory_on_one_machine() {
  const char* const all = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* const here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (all != nullptr && here != nullptr && std::string_view(all) == here) {
    setenv("OMPI_MCA_pml", "ob1", 0);  // unless the user has chosen
  }
}

// It ends at exit, and not with a World, so that every rank can report its error first.
void start_mpi() {
  if (abandoned || has_ended()) fail<StateError>("join_mpi: this process has left MPI for good");
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) return;
  prefer_shared_memory_on_one_machine();
  int provided = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  std::atexit([] {
    detail::Coordinator::leave_all();
    if (!abandoned && !has_ended()) MPI_Finalize();
  });
}

std::vector<int> ranks_on_own_cores(MPI_Comm machine) {
  std::array<cpu_set_t, 8> mask{};  // for 8,192 cores, the most that Linux takes
  sched_getaffinity(0, sizeof(mask), mask.data());
  std::vector<int> own(mask.size() * CPU_SETSIZE);
  for (std::size_t core = 0; core < own.size(); ++core) {
    own[core] = CPU_ISSET_S(core, sizeof(mask), mask.data()) ? 1 : 0;
  }
  std::vector<int> all(own.size());
  check(MPI_Allreduce(own.data(), all.data(), static_cast<int>(own.size()), MPI_INT, MPI_SUM,
                      machine),
        "MPI_Allreduce");
  std::vector<int> ranks;
  for (std::size_t core = 0; core < own.size(); ++core) {
    if (own[core] != 0) ranks.push_back(all[core]);
  }
  return ranks;
}

detail::RankInfo rank_info_in(MPI_Comm ranks) {
  detail::RankInfo info;
  MPI_Comm_rank(ranks, &info.rank);
  MPI_Comm_size(ranks, &info.size);
  MPI_Comm machine = MPI_COMM_NULL;
  check(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, info.rank, MPI_INFO_NULL, &machine),
        "MPI_Comm_split_type");
  MPI_Comm_rank(machine, &info.local_rank);
  MPI_Comm_size(machine, &info.local_size);
  info.ranks_on_cores = ranks_on_own_cores(machine);
  MPI_Comm_free(&machine);
  return info;
}

class MpiChannel final : public detail::HostChannel {
 public:
  MpiChannel() {
    check(MPI_Comm_dup(MPI_COMM_WORLD, &ranks_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN);
    rank_info_ = rank_info_in(ranks_);
  }
  MpiChannel(const MpiChannel&) = delete;
  MpiChannel& operator=(const MpiChannel&) = delete;
  ~MpiChannel() override {
    if (!abandoned && !has_ended()) MPI_Comm_free(&ranks_);
  }

  [[nodiscard]] detail::RankInfo rank_info() const override { return rank_info_; }

  void sum(Tensor values) override {
    constexpr Index least_slice = 1024;  // below that, the second round costs more than it saves
    for (Tensor& piece : pieces_of(values)) {
      if (piece.size() < least_slice * rank_info_.size) {
        reduce(piece, mpi::real_type(piece.dtype()), MPI_SUM);
      } else {
        pending_->requests.push_back(
            pending_->sums.emplace_back(piece, ranks_, rank_info_).scatter());
      }
    }
  }

  void unite(Tensor bits) override {
    for (Tensor& piece : pieces_of(bits)) reduce(piece, MPI_UINT64_T, MPI_BOR);
  }

  void broadcast(Tensor values) override {
    for (Tensor& piece : pieces_of(values)) {
      check(MPI_Ibcast(output<void>(piece), static_cast<int>(byte_size(piece)), MPI_BYTE, 0, ranks_,
                       &pending_->requests.emplace_back()),
            "MPI_Ibcast");
    }
  }

  // Second rounds start together, so that all ranks start them in one order.
  [[nodiscard]] bool finished() override {
    auto& [requests, tensors, sums, gathering] = *pending_;
    int done = 0;
    check(
        MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE),
        "MPI_Testall");
    if (done == 0) return false;
    requests.clear();
    if (!sums.empty() && !std::exchange(gathering, true)) {
      for (mpi::SplitSum& sum : sums) requests.push_back(sum.gather());
      return false;
    }
    *pending_ = {};
    return true;
  }

  // A collective cannot be cancelled, and another rank may yet write to its memory.
  void abandon() override {
    static auto* const leaked = new std::vector<std::unique_ptr<Pending>>;
    leaked->push_back(std::exchange(pending_, std::make_unique<Pending>()));
    abandoned = true;
  }

 private:
  /// What has been started and has not finished.
  struct Pending {
    std::vector<MPI_Request> requests;
    std::vector<Tensor> tensors;
    std::deque<mpi::SplitSum> sums;
    bool gathering = false;
  };

  void reduce(Tensor& values, MPI_Datatype type, MPI_Op operation) {
    check(MPI_Iallreduce(MPI_IN_PLACE, output<void>(values), static_cast<int>(values.size()), type,
                         operation, ranks_, &pending_->requests.emplace_back()),
          "MPI_Iallreduce");
  }

  /// Views whose sizes fit MPI's ints. The tensor is kept until the channel has finished.
  std::vector<Tensor> pieces_of(const Tensor& values) {
    constexpr Index piece = Index{1} << 23;
    if (has_ended()) fail<StateError>("MPI has ended while a World is still in use");
    const Tensor& flat = pending_->tensors.emplace_back(values.reshape({values.size()}));
    std::vector<Tensor> pieces;
    for (Index at = 0; at < flat.size(); at += piece) {
      pieces.push_back(flat.rows(at, std::min(at + piece, flat.size())));
    }
    return pieces;
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  detail::RankInfo rank_info_;
  std::unique_ptr<Pending> pending_ = std::make_unique<Pending>();
};

}  // namespace

World join_mpi(const WorldOptions& options) {
  start_mpi();
  return detail::WorldAccess::join(std::make_unique<MpiChannel>(), options);
}

}  // namespace autodiff
