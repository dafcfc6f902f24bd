#pragma once

namespace autodiff {

struct DropoutOps {};

}  // namespace autodiff
