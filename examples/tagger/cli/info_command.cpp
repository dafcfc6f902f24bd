#include <filesystem>

#include "cli/commands.hpp"
#include "report/text_table.hpp"
#include "tagger/scoring/score_json.hpp"
#include "tagger/tagger_model.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

std::int64_t count_weights(const TaggerModel& model) {
  std::int64_t weights = 0;
  for (const auto& parameter : model.parameters()) weights += parameter.value().size();
  return weights;
}

std::string tags_section(std::string_view title, const std::vector<std::string>& tags) {
  constexpr std::size_t page_width = 80;
  std::string text = fmt::format("\n{}\n ", title);
  for (std::size_t used = 1; const std::string& tag : tags) {
    const std::string shown = ' ' + printable(tag);
    if (used > 1 && used + display_width(shown) > page_width) {
      text += "\n ";
      used = 1;
    }
    text += shown;
    used += display_width(shown);
  }
  return text + '\n';
}

std::string section(std::string_view title, const autodiff::Metadata& values) {
  if (values.empty()) return {};
  TextRows table;
  for (const auto& [name, value] : values) table.push_back({"  " + shortened(name, 80), value});
  return fmt::format("\n{}\n{}", title, text_table({Align::left, Align::left}, table));
}

std::string layers_of(const TaggerModel& model) {
  const std::optional<Splitter>& splitter = model.splitter();
  return model.network().summary() + (splitter ? '\n' + splitter->network().summary() : "");
}

std::string as_text(const TaggerModel& model, std::int64_t bytes) {
  std::string kinds, tags;
  for (const auto& [column, own] : model.model_tags()) {
    const std::string_view name = column_name(column);
    kinds +=
        fmt::format("{} {} {}, ", own.size(), name, column == Column::lemma ? "scripts" : "tags");
    if (column == Column::lemma || column == Column::feats) continue;  // too many to show
    tags += tags_section(tags.empty() ? "Tags" : fmt::format("Tags of {}", name), own);
  }
  return fmt::format("A model of {}with {} weights in {:.1f} MB (format {})\n{}\n", kinds,
                     count_weights(model), static_cast<double>(bytes) / 1e6, model.spec().format(),
                     model.splitter() ? "It has learnt to split text"
                                      : "It splits text by Unicode's rules") +
         tags + section("Architecture", model.settings()) +
         section("Provenance", model.provenance()) + '\n' + layers_of(model);
}

std::string as_json(const TaggerModel& model, std::int64_t bytes) {
  Json columns;
  for (const auto& [column, tags] : model.model_tags())
    columns[std::string(column_name(column))] = tags;
  const Json object{{"format", model.spec().format()},
                    {"column", column_name(model.columns().front())},
                    {"weights", count_weights(model)},
                    {"bytes", bytes},
                    {"tags", model.tags()},
                    {"columns", columns},
                    {"splitter", model.splitter().has_value()},
                    {"architecture", model.settings()},
                    {"provenance", model.provenance()},
                    {"layers", layers_of(model)}};
  return json_line(object) + '\n';
}

}  // namespace

ExitStatus InfoCommand::run() {
  if (path.empty() == flagged_path.empty()) {
    throw UsageError("one model is required, as MODEL or as --model MODEL");
  }
  if (path.empty()) path = flagged_path;
  const TaggerModel model = TaggerModel::load(path);
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(path));
  print_result(json ? as_json(model, bytes) : as_text(model, bytes));
  return ExitStatus::success;
}

}  // namespace tagger
