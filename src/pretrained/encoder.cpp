// Implements Encoder and `batch`, of <autodiff/pretrained.hpp>.

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "autodiff/core/create.hpp"
#include "autodiff/layers/combinators.hpp"
#include "pretrained/description.hpp"
#include "pretrained/folder.hpp"
#include "pretrained/layers.hpp"
#include "pretrained/weights.hpp"
#include "text/utf8.hpp"

namespace autodiff::pretrained {
namespace {

void check_labels(const EncoderOptions& options) {
  if (options.head == Head::none && !options.labels.empty())
    throw ValueError("there are labels, but no head to score them");
  std::set<std::string_view> seen;
  for (const std::string& label : options.labels) {
    if (!seen.insert(label).second) fail<ValueError>("the label {} comes twice", in_quotes(label));
    if (text::find_invalid_utf8(label) == std::string::npos) continue;
    fail<ValueError>("the label {} is not UTF-8", in_quotes(label));
  }
}

bool is_stored_head(const Config& config, Head head, const std::vector<std::string>& labels) {
  return head == config.head && std::ranges::is_permutation(labels, config.labels);
}

/// Puts the rows of a head's output in the order of `labels`.
void reorder(const Model& head, const std::vector<std::string>& stored,
             const std::vector<std::string>& labels) {
  std::vector<Index> rows;
  rows.reserve(labels.size());
  for (const std::string& label : labels)
    rows.push_back(std::ranges::find(stored, label) - stored.begin());
  for (const char* name : {"output.weight", "output.bias"}) {
    const Parameter parameter = head.parameter(name);
    parameter.assign(parameter.value()[tensor(rows).to(parameter.value().device())]);
  }
}

std::string config_for_saving(const Description& description, Head head,
                              const std::vector<std::string>& labels, std::string_view dtype) {
  Json json = parse_object(description.files.config);
  if (!is_stored_head(description.config, head, labels)) json.erase("problem_type");
  for (const char* key : {"id2label", "label2id", "num_labels", "_num_labels", "torch_dtype"})
    json.erase(key);
  json["architectures"] = {description.config.class_name(head)};
  json["dtype"] = dtype;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    json["id2label"][std::to_string(i)] = labels[i];
    json["label2id"][labels[i]] = i;
  }
  return json.dump(2) + '\n';
}

}  // namespace

Ragged batch(const std::vector<Encoding>& encodings) {
  std::vector<Index> rows, lengths;
  for (const auto& [ids, types, words] : encodings) {
    if (!types.empty() && types.size() != ids.size()) {
      fail<ValueError>("batch: an encoding has {} ids but {} types", ids.size(), types.size());
    }
    for (std::size_t i = 0; i < ids.size(); ++i)
      rows.insert(rows.end(), {ids[i], types.empty() ? 0 : types[i]});
    lengths.push_back(std::ssize(ids));
  }
  return {tensor(rows, {std::ssize(rows) / 2, 2}), Layout(lengths)};
}

struct Encoder::Parts {
  Description description;
  Head head;
  std::vector<std::string> labels;
  Model encoder;
  Model scorer;  // the head's layers
  Model whole;
  std::vector<NamedTensor> unused_pooler;  // kept for `save`, as a bare BertModel has one
};

Encoder::Encoder(const std::string& folder_or_name, const EncoderOptions& options) {
  check_labels(options);
  const Folder folder(folder_or_name);
  Parts parts{Description::read(folder), options.head, options.labels};
  Config config = parts.description.config;
  if (options.dropout) config.set_dropout(*options.dropout);
  if (parts.labels.empty() && options.head == config.head) parts.labels = config.labels;
  if (parts.labels.empty() && options.head != Head::none) {
    fail<FileError>("{}: the model is no {}; give labels for a new head", folder_or_name,
                    config.class_name(options.head));
  }

  const Weights weights(folder, config);
  InitOptions init{.device = options.device,
                   .dtype = options.dtype,
                   .seed = options.seed,
                   .draw_weights = false};
  parts.encoder = build_encoder(config).named("encoder");
  parts.whole = chain(parts.encoder);
  parts.whole.initialize(init);
  weights.load_encoder(parts.encoder);
  if (options.head == Head::none) {
    parts.unused_pooler = weights.pooler();
  } else {
    parts.scorer = build_head(config, options.head, std::ssize(parts.labels)).named("head");
    parts.whole = chain(parts.encoder, parts.scorer);
    init.draw_weights = true;
    parts.whole.initialize(init);
    const bool is_stored = is_stored_head(config, options.head, parts.labels);
    weights.load_head(parts.scorer, options.head, !is_stored);
    if (is_stored && parts.labels != config.labels)
      reorder(parts.scorer, config.labels, parts.labels);
  }
  parts_ = std::make_shared<const Parts>(std::move(parts));
}

const Model& Encoder::model() const { return parts_->whole; }
const Tokenizer& Encoder::tokenizer() const { return parts_->description.tokenizer; }
const std::vector<std::string>& Encoder::labels() const { return parts_->labels; }
Index Encoder::max_pieces() const { return parts_->description.config.max_pieces(); }

Ragged Encoder::encode(const std::vector<std::string>& texts) const {
  std::vector<Encoding> encodings;
  encodings.reserve(texts.size());
  for (const std::string& text : texts)
    encodings.push_back(tokenizer().encode(text, {.max_pieces = max_pieces()}));
  return batch(encodings).to(model().parameters().front().value().device());
}

void Encoder::save(const std::string& folder, Precision precision) const {
  const auto& [description, head, labels, encoder, scorer, whole, unused_pooler] = *parts_;
  const Family family = description.config.family;
  const std::string prefix = head == Head::none ? "" : prefix_of(family);
  TensorFile contents{.metadata = {{"format", "pt"}}};
  for (const auto& [path, parameter] : encoder.named_parameters()) {
    contents.tensors.push_back({prefix + name_in_encoder(family, path), parameter.value()});
  }
  for (const auto& [path, parameter] :
       scorer.defined() ? scorer.named_parameters() : std::vector<NamedParameter>()) {
    contents.tensors.push_back({name_in_head(family, head, path), parameter.value()});
  }
  const DType own = contents.tensors.front().tensor.dtype();
  for (const auto& [name, tensor] : unused_pooler)
    contents.tensors.push_back({name, tensor.to(own)});
  const std::string_view dtype = precision == Precision::full      ? to_string(own)
                                 : precision == Precision::float16 ? "float16"
                                                                   : "bfloat16";
  const std::array<std::pair<const char*, std::string>, 3> texts{
      {{"/tokenizer.json", description.files.tokenizer},
       {"/tokenizer_config.json", description.files.tokenizer_config},
       {"/config.json", config_for_saving(description, head, labels, dtype)}}};

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail<FileError>("{}: cannot make the folder: {}", folder, error.message());
  for (const auto& [name, text] : texts) check_writable(folder + name);
  write_safetensors(contents, folder + "/model.safetensors", precision);
  for (const auto& [name, text] : texts) write_file(text, folder + name);
  // Those files say all that these did. Left by another model, they would change the ids.
  for (const char* name : {"/added_tokens.json", "/special_tokens_map.json"}) {
    std::filesystem::remove(folder + name, error);
    if (error) fail<FileError>("{}{}: cannot remove it: {}", folder, name, error.message());
  }
}

}  // namespace autodiff::pretrained
