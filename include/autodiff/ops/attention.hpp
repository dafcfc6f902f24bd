#pragma once

namespace autodiff {

struct AttentionOps {};

}  // namespace autodiff
