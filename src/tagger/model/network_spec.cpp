#include "tagger/model/network_spec.hpp"

#include <algorithm>
#include <set>

#include "autodiff/core/create.hpp"
#include "tagger/model/stored_lists.hpp"
#include "text/printable.hpp"
#include "text/sentence.hpp"
#include "text/unicode.hpp"

namespace tagger {
namespace {

std::string vocabulary_name(const std::string& prefix, std::size_t table) {
  return fmt::format("{}vocabulary.{}", prefix, table);
}

IdMap read_pairs(const ad::ModelFile& file, const std::string& name) {
  const ad::Tensor ids = read_ids(file, name);
  const auto pairs = ids.values<std::uint64_t>();
  if (pairs.size() % 2 != 0) fail<ValueError>("its {} are not in pairs", name);
  IdMap map;
  for (std::size_t i = 0; i < pairs.size(); i += 2) map[pairs[i]] = pairs[i + 1];
  return map;
}

Lexicon read_lexicon(const ad::ModelFile& file, const std::string& prefix,
                     const Architecture& architecture) {
  Lexicon lexicon{.seen = read_vocabulary(file, prefix + "seen")};
  for (std::size_t table = 0; table < architecture.tables.size(); ++table) {
    lexicon.vocabularies.push_back(read_vocabulary(file, vocabulary_name(prefix, table)));
  }
  lexicon.norms = read_pairs(file, prefix + "norms");
  return lexicon;
}

std::shared_ptr<const ad::pretrained::Description> read_pretrained(const ad::ModelFile& file,
                                                                   const std::string& part) {
  using ad::pretrained::Description;
  return std::make_shared<Description>(Description::from(
      {file.metadata(part + ".config.json"), file.metadata(part + ".tokenizer.json")},
      file.path() + ": its "));
}

ad::Tensor read_transitions(const ad::ModelFile& file, const std::string& name, Index tag_count) {
  ad::Tensor transitions = file.read_extra(name);
  if (transitions.size() == 0) return {};
  if (transitions.dtype() != ad::DType::boolean ||
      transitions.shape() != ad::Shape{tag_count + 1, tag_count + 1}) {
    throw ValueError("its table of moves does not fit its tags");
  }
  return transitions;
}

ad::Tensor as_pairs(const IdMap& map) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> pairs(map.begin(), map.end());
  std::ranges::sort(pairs);
  std::vector<std::uint64_t> flat;
  for (const auto& [key, value] : pairs) flat.insert(flat.end(), {key, value});
  return as_tensor(flat);
}

/// A lower bound, to test a file's claims before allocating for them.
Index least_weights(const NetworkSpec& spec) {
  Architecture a = spec.architecture;
  const std::vector<Index> rows = spec.lexicon.rows(a);
  for (Table& table : a.tables) table.width = a.width_of(table);
  if (spec.pretrained) a.width = spec.pretrained->config.width;
  Index count = 0;
  for (std::size_t output = 0; output < spec.outputs.size(); ++output) {
    const Index tags = std::ssize(spec.outputs[output].tags);
    count +=
        tags * ((a.is_recurrent() ? 2 * a.hidden : a.width) + (spec.has_crf(output) ? tags : 0));
  }
  for (std::size_t table = 0; table < rows.size(); ++table) {
    count += (rows[table] + (spec.pretrained ? 1 : a.mix_pieces) * a.width) *
             a.width_of(a.tables[table]);
  }
  if (spec.pretrained) return count + spec.pretrained->config.least_weights();
  const Index per_block = a.width * a.pieces * (2 * a.window + 1) * a.width;
  Index per_layer = a.is_recurrent() ? 2 * a.hidden * a.hidden : per_block;
  if (a.encoder == Encoder::transformer) per_layer = (4 * a.width + 2 * a.hidden) * a.width;
  if (a.is_recurrent()) count += 2 * a.hidden * a.width;
  return count + a.convolutions * per_block + a.depth * per_layer;
}

}  // namespace

std::vector<std::string> OutputSpec::imported_tags(const std::vector<std::string>& labels) {
  if (labels.size() > max_tags) fail<FileError>("the limit is {} labels", max_tags);
  std::vector<std::string> tags;
  std::set<std::string> seen;
  for (const std::string& label : labels) {
    const std::string& tag = tags.emplace_back(to_nfc(label));
    if (!fits_in_field(tag) || tag.size() > max_tag_bytes) {
      fail<FileError>("the label {} must have from 1 to {} bytes, and no tab or line break",
                      in_quotes(tag), max_tag_bytes);
    }
    if (!seen.insert(tag).second) fail<FileError>("the label {} comes twice", in_quotes(tag));
  }
  return tags;
}

NetworkSpec NetworkSpec::read(const ad::ModelFile& file, const std::string& part,
                              const std::string& prefix, std::span<const std::string> outputs) {
  NetworkSpec spec{architecture_from_json(file.metadata(part + ".architecture")), {}};
  spec.lexicon = read_lexicon(file, prefix, spec.architecture);
  if (spec.architecture.is_pretrained()) spec.pretrained = read_pretrained(file, part);
  for (const std::string& name : outputs) {
    OutputSpec& output = spec.outputs.emplace_back(OutputSpec{name, {}});
    const std::string suffix = spec.suffix(spec.outputs.size() - 1);
    output.tags = tags_from_json(file.metadata(fmt::format("{}.tags{}", part, suffix)));
    if (output.tags.empty()) throw ValueError("its list of tags is empty");
    output.transitions =
        read_transitions(file, fmt::format("{}moves{}", prefix, suffix), std::ssize(output.tags));
  }
  if (spec.output(column_name(Column::lemma)) != nullptr)
    spec.lexicon.lemmas = read_pairs(file, prefix + "lemmas");
  Index stored = 0;
  for (const ad::TensorInfo& tensor : file.tensors()) stored += tensor.shape.size();
  if (least_weights(spec) > stored) {
    throw ValueError("its architecture has more weights than the file holds");
  }
  return spec;
}

void NetworkSpec::write(ad::SaveOptions& file, const std::string& part,
                        const std::string& prefix) const {
  file.metadata[part + ".architecture"] = to_json(architecture);
  if (pretrained) {
    file.metadata[part + ".config.json"] = pretrained->files.config;
    file.metadata[part + ".tokenizer.json"] = pretrained->files.tokenizer;
  }
  file.extras.push_back({prefix + "seen", as_tensor(lexicon.seen.ids())});
  file.extras.push_back({prefix + "norms", as_pairs(lexicon.norms)});
  if (output(column_name(Column::lemma)) != nullptr)
    file.extras.push_back({prefix + "lemmas", as_pairs(lexicon.lemmas)});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& [name, tags, transitions] = outputs[i];
    file.metadata[part + ".tags" + suffix(i)] = tags_to_json(tags);
    file.extras.push_back({prefix + "moves" + suffix(i), transitions.defined()
                                                             ? transitions
                                                             : ad::empty({0}, ad::DType::boolean)});
  }
  for (std::size_t table = 0; table < lexicon.vocabularies.size(); ++table) {
    file.extras.push_back(
        {vocabulary_name(prefix, table), as_tensor(lexicon.vocabularies[table].ids())});
  }
}

const OutputSpec* NetworkSpec::output(std::string_view name) const {
  const auto found = std::ranges::find(outputs, name, &OutputSpec::name);
  return found == outputs.end() ? nullptr : &*found;
}

}  // namespace tagger
