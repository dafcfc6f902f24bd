#include "autodiff/core/ragged.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>
#include <string>

#include "autodiff/core/create.hpp"
#include "core/fail.hpp"
#include "core/weight_cache.hpp"

namespace autodiff {
namespace {

// Kernels keep row numbers as int32.
constexpr Index max_rows = std::numeric_limits<std::int32_t>::max();

std::vector<Index> read_lengths(const Tensor& lengths) {
  if (!is_integer(lengths.dtype())) {
    fail<TypeError>("lengths must be integers, not {}", lengths.dtype());
  }
  if (lengths.rank() != 1) fail<ShapeError>("lengths must be a vector, not {}", lengths.shape());
  return lengths.to_vector<Index>();
}

}  // namespace

struct Layout::Data {
  std::vector<Index> offsets;
  Index max_length = 0;
  std::string lost_in;
  mutable std::recursive_mutex mutex;  // one cached tensor may be made from another
  mutable std::map<std::pair<const void*, int>, Tensor> cached;
};

struct detail::LayoutAccess {
  static const Layout::Data& data(const Layout& layout) { return layout.data(); }
};

Tensor cached(const Layout& source, Device device, const void* key, FunctionRef<Tensor()> make) {
  const auto& data = detail::LayoutAccess::data(source);
  const std::scoped_lock lock(data.mutex);
  Tensor& kept = data.cached[{key, device.is_cpu() ? -1 : device.index()}];
  if (!kept.defined()) kept = make();
  return kept;
}

Layout::Layout(std::span<const Index> lengths) {
  auto made = std::make_shared<Data>();
  Data& data = *made;
  data.offsets.reserve(lengths.size() + 1);
  data.offsets.push_back(0);
  for (const Index length : lengths) {
    if (length < 0) {
      fail<ShapeError>("sequence {} has the negative length {}", data.offsets.size() - 1, length);
    }
    if (length > max_rows - data.offsets.back()) {
      fail<ShapeError>("the lengths sum to more than {} rows", max_rows);
    }
    data.offsets.push_back(data.offsets.back() + length);
    data.max_length = std::max(data.max_length, length);
  }
  data_ = std::move(made);
}

Layout::Layout(const Tensor& lengths) : Layout(read_lengths(lengths)) {}

Layout Layout::uniform(Index count, Index length) {
  if (count < 0 || count > max_rows || length < 0) {
    fail<ShapeError>("there cannot be {} sequences of length {}", count, length);
  }
  return Layout(std::vector<Index>(count, length));
}

Layout Layout::lost_in(std::string_view op) {
  auto data = std::make_shared<Data>();
  data->lost_in = op;
  Layout layout;
  layout.data_ = std::move(data);
  layout.lost_ = true;
  return layout;
}

Layout Layout::or_one_sequence(Index rows) const {
  if (data_ == nullptr) return Layout{rows};
  static_cast<void>(data());  // refuses a lost one
  return *this;
}

const Layout::Data& Layout::data() const {
  if (lost_) {
    fail<ShapeError>(
        "the rows came from several sequences, whose layout was lost in {}; divide them with "
        "with_layout(layout), or make them one sequence with with_layout({{}})",
        data_->lost_in);
  }
  if (!defined()) fail<StateError>("the layout is undefined: this value is not a ragged batch");
  return *data_;
}

std::span<const Index> Layout::offsets() const { return data().offsets; }

Index Layout::max_length() const { return data().max_length; }

Index Layout::length(Index sequence) const {
  if (sequence < 0 || sequence >= count()) {
    fail<ValueError>("there is no sequence {} in a batch of {}", sequence, count());
  }
  return data_->offsets[sequence + 1] - data_->offsets[sequence];
}

std::vector<Index> Layout::lengths() const {
  std::vector<Index> result(count());
  for (Index sequence = 0; sequence < count(); ++sequence) result[sequence] = length(sequence);
  return result;
}

bool operator==(const Layout& a, const Layout& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  return a.data_ == b.data_ || a.data_->offsets == b.data_->offsets;
}

Ragged::Ragged(Tensor data, Layout layout) : data_(std::move(data)), layout_(std::move(layout)) {
  if (data_.rank() == 0 || data_.shape(0) != layout_.rows()) {
    fail<ShapeError>("the lengths sum to {} rows but the data is {}", layout_.rows(),
                     data_.shape());
  }
}

Ragged::Ragged(std::span<const Tensor> sequences) {
  if (sequences.empty()) fail<ShapeError>("cannot tell the type and width of no sequences");
  const Tensor& first = sequences.front();
  std::vector<Index> lengths;
  for (const Tensor& sequence : sequences) {
    if (sequence.rank() == 0 || sequence.shape() != first.shape().with(0, sequence.shape(0))) {
      fail<ShapeError>("sequence {} is {} but the first is {}", lengths.size(), sequence.shape(),
                       first.shape());
    }
    if (sequence.dtype() != first.dtype()) {
      fail<TypeError>("sequence {} holds {} but the first {}", lengths.size(), sequence.dtype(),
                      first.dtype());
    }
    lengths.push_back(sequence.shape(0));
  }
  layout_ = Layout(lengths);
  data_ = empty(first.shape().with(0, layout_.rows()), first.dtype(), first.device());
  for (Index s = 0; s < size(); ++s) (*this)[s].copy_from(sequences[s]);
}

Tensor Ragged::operator[](Index sequence) const {
  const Index length = layout_.length(sequence);
  const Index start = layout_.offsets()[sequence];
  return data_.rows(start, start + length);
}

}  // namespace autodiff
