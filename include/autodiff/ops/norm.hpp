#pragma once

namespace autodiff {

struct NormOps {};

}  // namespace autodiff
