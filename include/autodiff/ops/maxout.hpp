#pragma once

namespace autodiff {

struct MaxoutOps {};

}  // namespace autodiff
