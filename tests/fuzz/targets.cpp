// libFuzzer targets, one for each parser; AUTODIFF_FUZZ_TARGET picks one. `./dev fuzz` runs them.
// A parser may throw FileError. Any other exception, and any broken promise, is a finding.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "fuzz/targets.hpp"
#include "io/header.hpp"
#include "io/scratch.hpp"
#include "io/small_run.hpp"
#include "io/stored_type.hpp"
#include "tagger/tagger_model.hpp"
#include "tagger/training/data_audit.hpp"
#include "text/fixtures.hpp"

namespace {

namespace ad = autodiff;

using namespace fuzz;

/// The path of a file in memory with these bytes, which the next call replaces.
std::string file_of(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 &&
          pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return "/proc/self/fd/" + std::to_string(file);
}

std::string with_size(const std::string& header) {
  const std::uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header;
}

/// Changes a good file, and leaves out its checksum, which would stop the fuzzer at the door. Each
/// line is "KEY=VALUE" to set metadata, "-NAME" to remove metadata or a tensor, or "+NAME SIZES..."
/// to put in a tensor.
std::string edited(ad::TensorFile contents, const std::string& edits) {
  std::istringstream lines(edits);
  for (std::string line; std::getline(lines, line);) {
    if (const std::size_t equals = line.find('='); equals != std::string::npos) {
      contents.metadata[line.substr(0, equals)] = line.substr(equals + 1);
    } else if (line.size() > 1) {
      std::istringstream words(line.substr(1));
      std::string name;
      words >> name;
      contents.metadata.erase(name);
      std::erase_if(contents.tensors, [&](const auto& each) { return each.name == name; });
      std::vector<ad::Index> sizes;
      for (unsigned size = 0; sizes.size() < 3 && words >> size;) sizes.push_back(size % 16);
      if (line[0] == '+') contents.tensors.push_back({name, ad::ones(ad::Shape(sizes))});
    }
  }
  ad::Header header{.metadata = contents.metadata};
  std::string data;
  for (const auto& [name, tensor] : contents.tensors) {
    header.entries.push_back({name,
                              std::string(ad::stored_type(tensor.dtype()).name),
                              {tensor.shape().begin(), tensor.shape().end()},
                              data.size(),
                              data.size() + tensor.bytes().size()});
    data.append(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
  }
  try {
    return file_of(with_size(ad::format_header(header)) + data);
  } catch (const ad::ValueError&) {  // the edits are not UTF-8
    return file_of("");
  }
}

ad::TensorFile without_checksum(const std::string& path) {
  ad::TensorFile contents = ad::read_safetensors(path);
  contents.metadata = ad::ModelFile(path).metadata();
  return contents;
}

void conllu(const std::string& input) {
  const bool is_sound = retags_as_conllu(input);
  tagger::DataAudit audit;
  const tagger::Corpus corpus = audit.read(
      file_of(input), {.input = {.format = tagger::InputFormat::conllu}, .annotations = true});
  require(is_sound);
  static_cast<void>(audit.warnings(corpus));
  static_cast<void>(audit.dev_warnings(corpus, {{}, {{"upos", {"X"}}}}, {&audit, 1}));
}

// An input that starts with '{' is a header, a NUL and the data, so that the header may grow.
void safetensors(const std::string& input) {
  const std::size_t nul = input.find('\0');
  const bool sized_here = input.starts_with('{') && nul != std::string::npos;
  const std::string path =
      file_of(sized_here ? with_size(input.substr(0, nul)) + input.substr(nul + 1) : input);
  for (const auto& [name, tensor] : ad::read_safetensors(path).tensors) {
    require(!tensor.defined() || tensor.bytes().size() <= 4 * input.size());
  }
  static const ad::test::SmallRun run;
  ad::load(run.model, path, {.partial = true});
}

void npy(const std::string& input) {
  const ad::Tensor tensor = ad::read_npy(file_of(input));
  require(tensor.bytes().size() <= 4 * input.size());
}

const ad::TensorFile& good_checkpoint() {
  static const auto contents = without_checksum("tests/io/format-1/checkpoint.safetensors");
  return contents;
}

void checkpoint(const std::string& input) {
  ad::test::SmallRun run({.lazy_rows = true});
  const ad::Tensor weights = run.model.parameters()[0].value();
  const std::uint64_t version = weights.version();
  try {
    run.checkpoint(edited(good_checkpoint(), input)).restore({input.size() % 2 == 0});
  } catch (const ad::FileError&) {
    require(weights.version() == version && run.optimizer.steps() == 0 && run.log.empty());
    return;
  }
  for (const ad::Parameter& each : run.model.parameters())
    each.add_grad(ad::ones_like(each.value()));
  run.optimizer.step();
  const auto averaged = run.optimizer.use_averages();
  for ([[maybe_unused]] const auto& batch : run.batches) {
  }
}

const ad::TensorFile& good_tagger() {
  static const auto contents = without_checksum("tests/tagger/format-1.safetensors");
  return contents;
}

void tagger_model(const std::string& input) {
  static const auto sentences = ad::text::read_all(
      ad::text::open_conllu(ad::text::lines_of("1\ta\t_\t_\t_\t_\t_\t_\t_\t_\n")));
  const auto model = tagger::TaggerModel::load(edited(good_tagger(), input));
  tagger::WordBatch batch;
  batch.add(sentences[0]);
  const tagger::Prediction prediction = model.predict(batch, {.runners_up = 1});
  require(tagger::fits_in_field(prediction.tagging()[0].tag(0)));
}

void seed_with_edits(const ad::TensorFile& contents, const std::string& folder) {
  int count = 0;
  const auto seed = [&] { return std::ofstream(folder + "/seed-" + std::to_string(count++)); };
  for (const auto& [key, value] : contents.metadata) seed() << key << '=' << value;
  for (const auto& [name, tensor] : contents.tensors) seed() << '+' << name << " 2 4\n-" << name;
}

void seed_with_arrays(const std::string& folder) {
  for (const ad::DType dtype : {ad::DType::f32, ad::DType::i64, ad::DType::boolean}) {
    ad::write_npy(ad::ones({2, 3}, dtype), folder + "/seed-" + std::string(to_string(dtype)));
  }
}

void (*target)(const std::string&) = nullptr;

}  // namespace

// The last argument is the folder of inputs, or one input to run again.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const char* chosen = std::getenv("AUTODIFF_FUZZ_TARGET");
  const std::string name = chosen != nullptr ? chosen : "";
  target = std::map<std::string, decltype(target)>{{"conllu", conllu},
                                                   {"columns", columns},
                                                   {"text", tokenized_text},
                                                   {"raw", raw_text},
                                                   {"vectors", word_vectors},
                                                   {"config", config_file},
                                                   {"spacy", spacy_pipeline},
                                                   {"safetensors", safetensors},
                                                   {"npy", npy},
                                                   {"checkpoint", checkpoint},
                                                   {"tagger-model", tagger_model},
                                                   {"jsonl", json_lines},
                                                   {"tokenizer", tokenizer_file},
                                                   {"encoder-config", encoder_config}}
               .at(name);
  ad::set_threads(1);
  const std::string folder = (*argv)[*argc - 1];
  if (!std::filesystem::is_directory(folder)) return 0;
  if (target == spacy_pipeline) seed_with_pipelines(folder);
  if (target == tokenizer_file) seed_with_tokenizers(folder);
  if (target == npy) seed_with_arrays(folder);
  if (target == checkpoint) seed_with_edits(good_checkpoint(), folder);
  if (target == tagger_model) seed_with_edits(good_tagger(), folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    target({data, size});
  } catch (const ad::FileError&) {
  }
  return 0;
}
