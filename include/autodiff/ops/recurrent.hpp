#pragma once

namespace autodiff {

struct RecurrentOps {};

}  // namespace autodiff
