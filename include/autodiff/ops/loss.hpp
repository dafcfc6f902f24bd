#pragma once

namespace autodiff {

struct LossOps {};

}  // namespace autodiff
