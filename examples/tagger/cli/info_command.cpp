
#include <filesystem>

#include "cli/commands.hpp"
#include "report/text_table.hpp"
#include "tagger/model/tagger_model.hpp"
#include "tagger/scoring/score_json.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

std::int64_t count_weights(const TaggerModel& model) {
  std::int64_t weights = 0;
  for (const auto& parameter : model.network().parameters()) weights += parameter.value().size();
  return weights;
}

std::string tags_section(const std::vector<std::string>& tags) {
  constexpr std::size_t page_width = 80;
  std::string text = "\nTags\n ";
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

std::string as_text(const TaggerModel& model, std::int64_t bytes) {
  return fmt::format("A model of {} {} tags, with {} weights in {:.1f} MB (format {})\n",
                     model.tags().size(), column_name(model.column()), count_weights(model),
                     static_cast<double>(bytes) / 1e6, ModelSpec::format_version) +
         tags_section(model.tags()) + section("Architecture", model.settings()) +
         section("Provenance", model.provenance()) + '\n' + autodiff::summary(model.network());
}

std::string as_json(const TaggerModel& model, std::int64_t bytes) {
  const Json object{{"format", ModelSpec::format_version},
                    {"column", column_name(model.column())},
                    {"weights", count_weights(model)},
                    {"bytes", bytes},
                    {"tags", model.tags()},
                    {"architecture", model.settings()},
                    {"provenance", model.provenance()},
                    {"layers", autodiff::summary(model.network())}};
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
