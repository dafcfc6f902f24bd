#include <unordered_set>

#include "core/fail.hpp"
#include "layers/node.hpp"
#include "tape/gradient.hpp"

namespace autodiff {
namespace {

using detail::ModelNode;

struct Table {
  void add(const ModelNode& node, const std::string& label, const std::string& path, int depth) {
    const bool is_new = seen.insert(&node).second;
    std::string notes = is_new ? "" : "  (shared)";
    for (const auto& [name, parameter] : node.parameters) {
      if (!seen.insert(&detail::ParameterAccess::state(parameter)).second) continue;
      notes += fmt::format("  {} {}{}", detail::join_path(path, name), parameter.value().shape(),
                           parameter.frozen() ? " (frozen)" : "");
    }
    const std::string title = std::string(2 * static_cast<std::size_t>(depth), ' ') +
                              (label.empty() ? "" : label + ": ") + node.layer->kind();
    text += fmt::format("{:<36}{:>7}{:>7}{}\n", title, show(node.input_width),
                        show(node.output_width), notes);
    if (!is_new) return;
    for (const auto& [child_label, child] : node.children) {
      add(*child, child_label, detail::join_path(path, child_label), depth + 1);
    }
  }

  static std::string show(Width width) { return width ? std::to_string(*width) : "-"; }

  std::string text = fmt::format("{:<36}{:>7}{:>7}  parameters\n", "layer", "in", "out");
  std::unordered_set<const void*> seen;
};

}  // namespace

std::string summary(const Model& model) {
  Index total = 0;
  Index frozen = 0;
  for (const Parameter& parameter : model.parameters()) {
    total += parameter.value().size();
    if (parameter.frozen()) frozen += parameter.value().size();
  }
  Table table;
  table.add(*detail::ModelAccess::node(model), "", "", 0);
  return table.text + fmt::format("{} weights, {} of them frozen\n", total, frozen);
}

}  // namespace autodiff
