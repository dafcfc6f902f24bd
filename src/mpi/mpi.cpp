#include "autodiff/mpi.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "distributed/assembly.hpp"

namespace autodiff {
namespace {

void check(int status, std::string_view call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail<WorldError>("{} failed: {}", call, text.data());
}

// MPI_Finalize waits for every rank. A process that exits without it makes the launcher end the
// job.
bool abandoned = false;

bool has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

// It ends at exit, and not with a World, so that every rank can report its error first.
void start_mpi() {
  if (abandoned || has_ended()) fail<StateError>("join_mpi: this process has left MPI for good");
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) return;
  int provided = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  std::atexit([] {
    detail::Assembly::leave_all();
    if (!abandoned && !has_ended()) MPI_Finalize();
  });
}

detail::Place place_in(MPI_Comm ranks) {
  detail::Place place;
  MPI_Comm_rank(ranks, &place.rank);
  MPI_Comm_size(ranks, &place.size);
  MPI_Comm machine = MPI_COMM_NULL;
  check(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, place.rank, MPI_INFO_NULL, &machine),
        "MPI_Comm_split_type");
  MPI_Comm_rank(machine, &place.local_rank);
  MPI_Comm_size(machine, &place.local_size);
  MPI_Comm_free(&machine);
  return place;
}

class MpiChannel final : public detail::HostChannel {
 public:
  MpiChannel() {
    check(MPI_Comm_dup(MPI_COMM_WORLD, &ranks_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN);
    place_ = place_in(ranks_);
  }
  MpiChannel(const MpiChannel&) = delete;
  MpiChannel& operator=(const MpiChannel&) = delete;
  ~MpiChannel() override {
    if (!abandoned && !has_ended()) MPI_Comm_free(&ranks_);
  }

  [[nodiscard]] detail::Place place() const override { return place_; }

  void sum(Tensor values) override {
    reduce(values, values.dtype() == DType::f32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM);
  }

  void unite(Tensor bits) override { reduce(bits, MPI_UINT64_T, MPI_BOR); }

  void broadcast(Tensor values) override {
    in_pieces(values, [&](char* start, int bytes, MPI_Request* request) {
      check(MPI_Ibcast(start, bytes, MPI_BYTE, 0, ranks_, request), "MPI_Ibcast");
    });
  }

  [[nodiscard]] bool finished() override {
    int done = 0;
    check(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done,
                      MPI_STATUSES_IGNORE),
          "MPI_Testall");
    if (done == 0) return false;
    requests_.clear();
    in_flight_.clear();
    return true;
  }

  // A collective cannot be cancelled, and another rank may yet write to its memory.
  void abandon() override {
    static auto* const kept_for_ever = new std::vector<Tensor>;
    kept_for_ever->insert(kept_for_ever->end(), in_flight_.begin(), in_flight_.end());
    abandoned = true;
  }

 private:
  void reduce(Tensor& values, MPI_Datatype type, MPI_Op operation) {
    const auto element_bytes = static_cast<int>(size_of(values.dtype()));
    in_pieces(values, [&](char* start, int bytes, MPI_Request* request) {
      check(MPI_Iallreduce(MPI_IN_PLACE, start, bytes / element_bytes, type, operation, ranks_,
                           request),
            "MPI_Iallreduce");
    });
  }

  /// MPI counts in ints.
  void in_pieces(Tensor& values, FunctionRef<void(char*, int, MPI_Request*)> start) {
    constexpr std::size_t piece = std::size_t{1} << 26;
    if (has_ended()) fail<StateError>("MPI has ended while a World is still in use");
    in_flight_.push_back(values);
    char* const data = output<char>(values);
    const std::size_t bytes = byte_size(values);
    for (std::size_t at = 0; at < bytes; at += piece) {
      start(data + at, static_cast<int>(std::min(piece, bytes - at)),
            &requests_.emplace_back(MPI_REQUEST_NULL));
    }
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  detail::Place place_;
  std::vector<MPI_Request> requests_;
  std::vector<Tensor> in_flight_;
};

}  // namespace

World join_mpi(const WorldOptions& options) {
  start_mpi();
  return detail::WorldAccess::join(std::make_unique<MpiChannel>(), options);
}

}  // namespace autodiff
