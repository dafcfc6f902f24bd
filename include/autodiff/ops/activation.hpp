#pragma once

namespace autodiff {

struct ActivationOps {};

}  // namespace autodiff
