#include <hwy/targets.h>

#include <atomic>

#include "autodiff/core/runtime.hpp"
#include "core/fail.hpp"
#include "core/join.hpp"

namespace autodiff {
namespace {

std::atomic<std::int64_t> chosen_target{0};

// Read once, before any choice narrows what Highway reports.
const std::vector<std::int64_t>& targets() {
  static const std::vector<std::int64_t> all = hwy::SupportedAndGeneratedTargets();
  return all;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t target : targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

std::string instruction_set() {
  return hwy::TargetName(chosen_target != 0 ? chosen_target.load() : targets().front());
}

void set_instruction_set(std::string_view name) {
  for (const std::int64_t target : targets()) {
    if (name != hwy::TargetName(target)) continue;
    hwy::SetSupportedTargetsForTest(target);
    chosen_target = target;
    return;
  }
  fail<ValueError>("instruction set '{}' is not available; this machine has {}", name,
                   join_text(instruction_sets(), ", "));
}

}  // namespace autodiff
