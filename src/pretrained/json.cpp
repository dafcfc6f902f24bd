#include "pretrained/json.hpp"

namespace autodiff::pretrained {

Json parse_object(std::string_view text) try {
  // This parser goes through a list again at the end of each object in it, so they are counted.
  constexpr int max_depth = 32, max_objects = 50'000;
  int objects = 0;
  Json object = Json::parse(text, [&](int depth, Json::parse_event_t event, const Json&) {
    if (depth > max_depth) throw FileError("it is nested too deeply");
    if (event == Json::parse_event_t::object_start && ++objects > max_objects) {
      fail<FileError>("it has more than the limit of {} objects", max_objects);
    }
    return true;
  });
  if (!object.is_object()) throw FileError("it is not a JSON object");
  return object;
} catch (const Json::exception& error) {
  fail<FileError>("it is not JSON: {}", text::printable(text::shortened(error.what(), 200)));
}

const Json& member(const Json& object, const std::string& key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

void refuse(const Json& object, const std::string& key) {
  fail<FileError>("{} = {} is not implemented", key,
                  text::printable(text::shortened(member(object, key).dump(), 80)));
}

void require(const Json& object, const std::string& key, const Json& value) {
  if (const Json& own = member(object, key); !own.is_null() && own != value) refuse(object, key);
}

Index whole_number(const Json& value, std::string_view what, Index least, Index most) {
  if (value.is_null()) fail<FileError>("it has no {}", what);
  if (value.is_number_integer() && value >= least && value <= most && value.get<Index>() >= least)
    return value.get<Index>();
  fail<FileError>("{} must be a whole number from {} to {}, not {}", what, least, most,
                  in_quotes(value.dump()));
}

const Json::array_t& items_of(const Json& object, const std::string& key) {
  static const Json::array_t none;
  const Json& list = member(object, key);
  if (list.is_null()) return none;
  if (!list.is_array()) fail<FileError>("its {} is not a list", key);
  return list.get_ref<const Json::array_t&>();
}

}  // namespace autodiff::pretrained
