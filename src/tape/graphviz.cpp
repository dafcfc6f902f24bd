#include "core/fail.hpp"
#include "tape/state.hpp"

namespace autodiff {
namespace {

using detail::Slot;

// Names are users' text. Graphviz reads backslash escapes and HTML entities inside a label.
std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '"': escaped += "\\\""; break;
      case '\\': escaped += "\\\\"; break;
      case '&': escaped += "&amp;"; break;
      case '\n': escaped += "\\n"; break;
      default: escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

}  // namespace

std::string to_graphviz(const Tape& tape) {
  const auto& state = detail::TapeAccess::state(tape);
  std::string dot = "digraph tape {\n  node [shape=box];\n";
  std::vector<std::string> source_of(state.slots.size());
  for (std::size_t number = 0; number < state.slots.size(); ++number) {
    const Slot& slot = state.slots[number];
    if (slot.kind == Slot::Kind::result) continue;
    std::string label = "variable";
    if (slot.kind == Slot::Kind::parameter) {
      const std::string& name = state.parameters[slot.parameter].parameter.name();
      label = name.empty() ? "parameter" : name;
    }
    source_of[number] = fmt::format("value{}", number);
    dot += fmt::format("  {} [shape=ellipse, label=\"{}\"];\n", source_of[number], escape(label));
  }
  for (std::size_t number = 0; number < state.nodes.size(); ++number) {
    const detail::Node& node = state.nodes[number];
    std::string label(node.name);
    if (node.scope >= 0) label += "\n" + state.scope_labels[node.scope];
    dot += fmt::format("  op{} [label=\"{}\"];\n", number, escape(label));
    for (const std::int32_t slot : state.inputs_of(node)) {
      if (slot == detail::untracked) continue;
      dot += fmt::format("  {} -> op{} [label=\"{}\"];\n", source_of[slot], number,
                         state.slots[slot].shape);
    }
    for (int output = 0; output < node.output_count; ++output) {
      source_of[node.first_output + output] = fmt::format("op{}", number);
    }
  }
  return dot + "}\n";
}

}  // namespace autodiff
