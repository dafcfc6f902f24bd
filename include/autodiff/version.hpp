#pragma once

// The version of these headers, which is also where the build reads it from. A program written for
// one version compiles with any later one that has the same major number.

/// The x of version x.y.z.
#define AUTODIFF_VERSION_MAJOR 1
/// The y of version x.y.z.
#define AUTODIFF_VERSION_MINOR 0
/// The z of version x.y.z.
#define AUTODIFF_VERSION_PATCH 0
