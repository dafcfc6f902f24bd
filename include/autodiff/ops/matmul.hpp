#pragma once

namespace autodiff {

struct MatmulOps {};

}  // namespace autodiff
