#include "mpi/split_sum.hpp"

#include "autodiff/core/create.hpp"
#include "mpi/status.hpp"

namespace autodiff::mpi {

SplitSum::SplitSum(Tensor values, MPI_Comm ranks, const detail::RankInfo& info)
    : values_(std::move(values)), ranks_(ranks), rank_(info.rank) {
  const auto start = [&](int rank) { return static_cast<int>(values_.size() * rank / info.size); };
  const int own = start(rank_ + 1) - start(rank_);
  for (int rank = 0; rank < info.size; ++rank) {
    starts_.push_back(start(rank));
    sizes_.push_back(start(rank + 1) - start(rank));
    sent_.push_back(rank == rank_ ? 0 : sizes_.back());
    received_.push_back(rank == rank_ ? 0 : own);
    inbox_starts_.push_back(own * (rank > rank_ ? rank - 1 : rank));
  }
  inbox_ = empty({info.size - 1, own}, values_.dtype());
}

MPI_Request SplitSum::scatter() {
  MPI_Datatype type = real_type(values_.dtype());
  MPI_Request request = MPI_REQUEST_NULL;
  check(
      MPI_Ialltoallv(input<void>(values_), sent_.data(), starts_.data(), type, output<void>(inbox_),
                     received_.data(), inbox_starts_.data(), type, ranks_, &request),
      "MPI_Ialltoallv");
  return request;
}

MPI_Request SplitSum::gather() {
  MPI_Datatype type = real_type(values_.dtype());
  Tensor own = values_.rows(starts_[rank_], starts_[rank_] + sizes_[rank_]);
  for (Index other = 0; other < inbox_.shape(0); ++other) {
    check(MPI_Reduce_local(input<void>(inbox_.rows(other, other + 1)), output<void>(own),
                           sizes_[rank_], type, MPI_SUM),
          "MPI_Reduce_local");
  }
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, output<void>(values_), sizes_.data(),
                        starts_.data(), type, ranks_, &request),
        "MPI_Iallgatherv");
  return request;
}

}  // namespace autodiff::mpi
