#include "tagger/model/stored_lists.hpp"

#include <nlohmann/json.hpp>

#include "autodiff/core/create.hpp"
#include "tagger/model/network_spec.hpp"

namespace tagger {

ad::Tensor read_ids(const ad::ModelFile& file, const std::string& name) {
  ad::Tensor ids = file.read_extra(name);
  if (ids.dtype() != ad::DType::u64 || ids.rank() != 1 || ids.size() > Index{1} << 28) {
    fail<ValueError>("its {} is not a list of ids", name);
  }
  return ids;
}

Vocabulary read_vocabulary(const ad::ModelFile& file, const std::string& name) {
  const ad::Tensor ids = read_ids(file, name);
  Vocabulary vocabulary;
  for (const std::uint64_t id : ids.values<std::uint64_t>()) vocabulary.add(id);
  if (vocabulary.size() != ids.size()) {
    fail<ValueError>("its {} repeats an id", name);
  }
  return vocabulary;
}

ad::Tensor as_tensor(std::span<const std::uint64_t> ids) {
  return ad::tensor(ids, {std::ssize(ids)});
}

// Parsed JSON takes many times the memory of its text, so it is limited as it is built.
std::vector<std::string> tags_from_json(const std::string& text) {
  using Event = nlohmann::json::parse_event_t;
  const auto refuse = [] { throw ValueError("its list of tags is unreadable"); };
  std::size_t count = 0;
  const auto check = [&](int depth, Event event, const nlohmann::json& value) {
    if (depth == 0) return true;
    if (event != Event::value || !value.is_string() || ++count > OutputSpec::max_tags ||
        !fits_in_field(value.get_ref<const std::string&>())) {
      refuse();
    }
    return true;
  };
  const auto list = nlohmann::json::parse(text, check, false);
  if (!list.is_array()) refuse();
  return list;
}

std::string tags_to_json(const std::vector<std::string>& tags) {
  return nlohmann::json(tags).dump();
}

}  // namespace tagger
