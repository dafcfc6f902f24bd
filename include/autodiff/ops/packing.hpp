#pragma once

namespace autodiff {

struct PackingOps {};

}  // namespace autodiff
