#pragma once

namespace autodiff {

struct PositionOps {};

}  // namespace autodiff
