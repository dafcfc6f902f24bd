#pragma once

// The version of these headers, which is also where the build reads it from. The major number
// rises when the changelog has upgrade steps.

/// The x of version x.y.z.
#define AUTODIFF_VERSION_MAJOR 2
/// The y of version x.y.z.
#define AUTODIFF_VERSION_MINOR 0
/// The z of version x.y.z.
#define AUTODIFF_VERSION_PATCH 0
