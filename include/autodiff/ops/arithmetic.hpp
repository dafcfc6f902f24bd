#pragma once

namespace autodiff {

struct ArithmeticOps {};

}  // namespace autodiff
