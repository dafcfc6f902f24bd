#include "tagger/training/run_inputs.hpp"

#include <algorithm>

#include "tagger/training/data_audit.hpp"
#include "tagger/training/spaced_text.hpp"
#include "tagger/training/starting_model.hpp"

namespace tagger {
namespace {

// Later files then have the same columns, and their entity tags the same spelling.
void follow_file(const Corpus& file, InputOptions& input) {
  const bool chooses = input.columns.empty();
  for (const Labels& labels : file.columns) {
    const Column column = column_named(labels.name).value_or(Column::upos);
    if (chooses) input.columns.push_back(column);
    if (column == Column::ner && input.model_tags(column) == nullptr) {
      input.model.push_back({column, labels.tags});
    }
  }
}

void check_columns(const Corpus& corpus, std::span<const Column> columns) {
  for (const Column column : columns) {
    if (corpus.column(column_name(column)) != nullptr) continue;
    fail<FileError>("{}: no word has a tag in the {} column", corpus.name, column_name(column));
  }
}

void warn_of_lost_columns(const Corpus& corpus, const TaggerModel& earlier,
                          const TrainHooks& hooks) {
  for (const Column column : earlier.columns()) {
    if (corpus.column(column_name(column)) != nullptr) continue;
    hooks.on_warning(fmt::format("{}: there are no {} tags, so the new model will give none",
                                 corpus.name, column_name(column)));
  }
}

Corpus joined_files(std::vector<Corpus> files) {
  return files.size() == 1 ? std::move(files.front()) : Corpus::join(files);
}

}  // namespace

RunInputs RunInputs::read(const TrainOptions& options, const TrainHooks& hooks) {
  std::optional<TaggerModel> earlier;
  if (!options.start_path.empty()) earlier = TaggerModel::load(options.start_path);
  const bool follows_earlier = earlier && options.columns.empty() && earlier->columns().size() > 1;

  SpacedText text;
  CorpusOptions reading{options.input, options.preset.recipe.joint > 0};
  reading.input.columns = follows_earlier ? earlier->columns() : options.columns;
  if (earlier) reading.input.model = earlier->model_tags();
  if (options.preset.splits) {
    reading.on_sentence = [&](const Sentence& sentence, auto) { text.add(sentence); };
  }
  std::vector<DataAudit> audits(options.train_paths.size());
  std::vector<Corpus> files;
  for (const std::string& path : options.train_paths) {
    DataAudit& audit = audits[files.size()];
    files.push_back(audit.read(path, reading));
    std::ranges::for_each(audit.warnings(files.back()), hooks.on_warning);
    follow_file(files.back(), reading.input);
    text.end_file();
  }
  Corpus train = joined_files(std::exchange(files, {}));
  if (!options.may_lack_columns) check_columns(train, options.columns);
  if (follows_earlier) warn_of_lost_columns(train, *earlier, hooks);

  std::optional<Corpus> pieces, dev;
  TaggerModel model = starting_model(options, earlier, text, train, pieces);

  reading = {options.input};
  reading.input.columns = model.columns();
  reading.input.model = model.model_tags();
  for (const std::string& path : options.dev_paths) {
    DataAudit audit;
    files.push_back(audit.read(path, reading));
    std::ranges::for_each(audit.dev_warnings(files.back(), model.network().spec(), audits),
                          hooks.on_warning);
  }
  if (!files.empty()) dev = joined_files(std::move(files));
  return {std::move(train), std::move(pieces), std::move(dev), std::move(model)};
}

}  // namespace tagger
