#pragma once

namespace autodiff {

struct RearrangeOps {};

}  // namespace autodiff
