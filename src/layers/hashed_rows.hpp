#pragma once

#include "autodiff/ops/embedding.hpp"
#include "autodiff/tape/op.hpp"

namespace autodiff {

/// `Ops::hash_rows` as an op, which a compiled function can replay.
struct HashedRows {
  Index column;
  std::uint32_t salt;
  Index rows;
  std::string_view name = "hash";

  Tensor forward(Forward& call, const Tensor& keys) const {
    call.keep_layout();
    return EmbeddingOps::hash_rows(keys, column, salt, rows);
  }
};

}  // namespace autodiff
