#include "pretrained/folder.hpp"

#include <array>
#include <cstdlib>
#include <fstream>

#include "text/byte_source.hpp"
#include "text/utf8.hpp"

namespace autodiff::pretrained {
namespace {

namespace fs = std::filesystem;

/// By the rules of huggingface_hub.
fs::path hub_cache() {
  constexpr std::array<std::pair<const char*, const char*>, 5> places{
      {{"HF_HUB_CACHE", ""},
       {"HUGGINGFACE_HUB_CACHE", ""},
       {"HF_HOME", "hub"},
       {"XDG_CACHE_HOME", "huggingface/hub"},
       {"HOME", ".cache/huggingface/hub"}}};
  for (const auto& [variable, below] : places) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::path(value) / below;
  }
  return {};
}

fs::path cached_snapshot(const std::string& name) {
  std::string entry = "models--";
  for (const char c : name) entry += c == '/' ? "--" : std::string(1, c);
  const fs::path model = hub_cache() / entry;
  std::string revision;
  std::ifstream(model / "refs/main") >> revision;
  fs::path snapshot = model / "snapshots" / revision;
  if (std::error_code error; !revision.empty() && fs::is_directory(snapshot, error))
    return snapshot;
  fail<FileError>(
      "{}: no such folder, and no such model in the Hugging Face cache at {}; `hf download NAME` "
      "puts one there",
      text::printable(name), hub_cache().native());
}

}  // namespace

Folder::Folder(const std::string& path_or_name) : path_(path_or_name) {
  std::error_code error;
  if (fs::is_directory(path_, error)) return;
  if (fs::exists(path_, error)) fail<FileError>("{}: a file, not a model's folder", path_or_name);
  path_ = cached_snapshot(path_or_name);
}

bool Folder::has(const std::string& name) const {
  std::error_code error;
  return fs::exists(path_ / name, error);
}

std::string Folder::text(const std::string& name) const {
  return in_context(path_of(name), [&] {
    if (std::error_code error; has(name) && !fs::is_regular_file(path_ / name, error)) {
      throw FileError("it is not a regular file");
    }
    const std::string all =
        text::decode_text(text::open_bytes(path_of(name)), "")->read_all(max_text_bytes);
    if (text::find_invalid_utf8(all) != std::string::npos) throw FileError("it is not UTF-8");
    if (all.starts_with("version https://git-lfs")) throw FileError("it is only a Git LFS pointer");
    return all.starts_with("\uFEFF") ? all.substr(3) : all;
  });
}

Json Folder::object_or_empty(const std::string& name) const {
  if (!has(name)) return Json::object();
  const std::string json = text(name);
  return in_context(path_of(name), [&] { return parse_object(json); });
}

std::string Folder::vocabulary() const {
  return has("tokenizer.json") ? "tokenizer.json" : has("vocab.json") ? "vocab.json" : "vocab.txt";
}

std::string Folder::weights() const {
  for (const char* name : {"model.safetensors", "model.safetensors.index.json"}) {
    if (has(name)) return path_of(name);
  }
  fail<FileError>(
      "{}: there is no model.safetensors{}", path_.native(),
      has("pytorch_model.bin")
          ? ", and pytorch_model.bin is a pickle; convert it with transformers' save_pretrained"
          : "");
}

}  // namespace autodiff::pretrained
