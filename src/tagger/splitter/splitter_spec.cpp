#include "tagger/splitter/splitter_spec.hpp"

#include <algorithm>

#include "tagger/model/stored_lists.hpp"

namespace tagger {
namespace {

constexpr const char* unspaced_key = "splitter.unspaced";
constexpr const char* spaces_key = "splitter.spaces-in-tokens";
constexpr const char* pairs_name = "splitter-pairs";

}  // namespace

std::optional<SplitterSpec> SplitterSpec::read(const ad::ModelFile& file) {
  if (!file.metadata().contains("splitter.architecture")) return std::nullopt;
  const std::array<std::string, 2> outputs{cuts, expansions};
  SplitterSpec spec{NetworkSpec::read(file, "splitter", prefix, outputs)};
  if (!std::ranges::equal(spec.network.outputs[0].tags, cut_names)) {
    throw ValueError("its splitter has cuts that this version does not know");
  }
  for (const std::string& name : tags_from_json(file.metadata(unspaced_key))) {
    spec.orthography.unspaced.insert(script_named(name));
  }
  spec.orthography.has_spaces_in_tokens = file.metadata(spaces_key) == "true";
  spec.orthography.pairs = PairCounts::read(file, pairs_name);
  return spec;
}

void SplitterSpec::write(ad::SaveOptions& file) const {
  network.write(file, "splitter", prefix);
  std::vector<std::string> names(orthography.unspaced.size());
  std::ranges::transform(orthography.unspaced, names.begin(), script_name);
  file.metadata[unspaced_key] = tags_to_json(names);
  file.metadata[spaces_key] = orthography.has_spaces_in_tokens ? "true" : "false";
  orthography.pairs.write(file, pairs_name);
}

}  // namespace tagger
