#include "io/archive.hpp"
#include "optim/lbfgs_state.hpp"

namespace autodiff::detail {

void archive_lbfgs(Archive& archive, const std::string& name, const LBFGS& optimizer) {
  LBFGSState& state = LBFGSState::of(optimizer);
  archive.fixed(name + ".method", "LBFGS");
  archive.set(state.steps, archive.count(name + ".steps", state.steps));
  archive.setting(name + ".history", std::to_string(state.options.history));
  archive.setting(name + ".decrease", fmt::format("{}", state.options.decrease));
  archive.setting(name + ".curvature", fmt::format("{}", state.options.curvature));

  std::string moving = state.moving;
  Index weights = 0;
  for (std::size_t i = 0; i < moving.size(); ++i) {
    const Parameter& parameter = state.parameters[i];
    const std::string prefix = fmt::format("{}.{}.", name, i);
    if (archive.key_of(parameter).empty()) archive.parameter(prefix + "value", parameter);
    archive.fixed(prefix + "parameter", archive.key_of(parameter));
    const Index moves = archive.count(prefix + "moving", moving[i] - '0', 1);
    moving[i] = moves == 1 ? '1' : '0';
    weights += moves * parameter.value().size();
  }
  archive.set(state.moving, moving);

  const auto pairs = std::make_shared<std::vector<LBFGSState::Pair>>();
  if (!archive.restoring()) *pairs = state.pairs;
  pairs->resize(archive.count(name + ".pairs", std::ssize(*pairs), LBFGSState::most_history));
  const Archive::Fit fit{{weights}, DType::f64, Device::cpu()};  // the next step moves them
  for (std::size_t i = 0; i < pairs->size(); ++i) {
    const std::string prefix = fmt::format("{}.pair.{}.", name, i);
    if (!archive.tensor(prefix + "s", (*pairs)[i].s, fit) ||
        !archive.tensor(prefix + "y", (*pairs)[i].y, fit)) {
      archive.refuse_value(name + ".pairs");
    }
  }
  archive.then([&state, pairs] { state.pairs = std::move(*pairs); });
}

}  // namespace autodiff::detail
