#pragma once

namespace autodiff {

struct CrfOps {};

}  // namespace autodiff
