#pragma once

#include <filesystem>

namespace autodiff {

/// `cores`, lowered to the tightest CPU quota of this process's control group or its ancestors
/// (cgroup v1 or v2), rounded up. /proc and /sys are looked for under `root`.
int cores_within_quota(int cores, const std::filesystem::path& root = "/");

}  // namespace autodiff
