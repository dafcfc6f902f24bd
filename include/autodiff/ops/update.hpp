#pragma once

namespace autodiff {

struct UpdateOps {};

}  // namespace autodiff
