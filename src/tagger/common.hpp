#pragma once

// The names that all of the tagger uses without a prefix.

#include "autodiff/core/dtype.hpp"
#include "text/errors.hpp"

namespace tagger {

namespace ad = autodiff;
using namespace autodiff::text;
using ad::FileError;
using ad::Index;
using ad::ValueError;

}  // namespace tagger
