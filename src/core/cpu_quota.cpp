#include "core/cpu_quota.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace autodiff {
namespace {

namespace fs = std::filesystem;

// An unlimited group has the quota "max" (v2) or -1 (v1).
int within_group(int cores, const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (std::ifstream v2(group / "cpu.max"); v2) {
    v2 >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return cores;
  return static_cast<int>(std::min<double>(cores, std::ceil(quota / period)));
}

int within_groups(int cores, fs::path folder, const fs::path& group) {
  cores = within_group(cores, folder);
  for (const fs::path& part : group.relative_path()) cores = within_group(cores, folder /= part);
  return cores;
}

}  // namespace

int cores_within_quota(int cores, const fs::path& root) {
  const fs::path mount = root / "sys/fs/cgroup";
  cores = within_group(cores, mount);
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      cores = within_groups(cores, mount, group);
    } else if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      cores = within_groups(cores, mount / "cpu", group);
    }
  }
  return std::max(cores, 1);
}

}  // namespace autodiff
