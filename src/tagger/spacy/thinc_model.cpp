#include "tagger/spacy/thinc_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "autodiff/core/create.hpp"
#include "text/printable.hpp"

namespace tagger::spacy {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are copied as they are stored");

std::string describe(const std::vector<Index>& sizes) {
  std::vector<std::string> words;
  words.reserve(sizes.size());
  for (const Index size : sizes)
    words.push_back(size == Node::any_size ? "any" : std::to_string(size));
  return fmt::format("[{}]", fmt::join(words, ", "));
}

/// The array's sizes, which must account for exactly its bytes.
std::vector<Index> stored_sizes(const MsgpackValue& shape, std::size_t bytes) {
  const std::vector<MsgpackValue> items = shape.items();
  if (items.size() > ad::Shape::max_rank) throw FileError("its shape has too many sizes");
  std::vector<Index> sizes;
  std::uint64_t needed = sizeof(float);
  for (const MsgpackValue& item : items) {
    const std::uint64_t size = item.number();
    if (size == 0) throw FileError("it is empty");
    needed = size <= bytes / needed ? needed * size : bytes + 1;  // without overflow
    sizes.push_back(static_cast<Index>(size));
  }
  if (needed != bytes) fail<FileError>("its {} bytes do not fit its shape", bytes);
  return sizes;
}

ad::Tensor read_array(const MsgpackValue& array, const std::vector<Index>& wanted) {
  if (array.is_nil()) throw FileError("it is not set; the pipeline was never trained");
  if (const std::string_view type = array.at("type").bytes(); type != "<f4") {
    fail<FileError>("its type is {}; only '<f4' can be imported", in_quotes(type));
  }
  const std::string_view data = array.at("data").bytes();
  const std::vector<Index> sizes = stored_sizes(array.at("shape"), data.size());
  const auto fits = [](Index size, Index want) { return want == Node::any_size || size == want; };
  if (!std::ranges::equal(sizes, wanted, fits)) {
    fail<FileError>("its shape is {}, but the layers around it need {}", describe(sizes),
                    describe(wanted));
  }
  ad::Tensor tensor =
      ad::from_bytes(std::as_bytes(std::span(data)), ad::Shape(sizes), ad::DType::f32);
  if (!std::ranges::all_of(tensor.values<float>(), [](float x) { return std::isfinite(x); })) {
    throw FileError("it holds NaN or infinity");
  }
  return tensor;
}

}  // namespace

bool Node::has_attribute(std::string_view name) const {
  return in_context(place, [&] { return attributes.find(name).has_value(); });
}

// Each attribute is packed twice.
MsgpackValue Node::attribute(std::string_view name) const {
  return MsgpackValue::parse(attributes.at(name).bytes());
}

std::uint64_t Node::number(std::string_view name) const {
  return in_context(fmt::format("{}: {}", place, name), [&] { return attribute(name).number(); });
}

std::vector<std::string> Node::words(std::string_view name) const {
  return in_context(fmt::format("{}: {}", place, name), [&] {
    std::vector<std::string> words;
    for (const MsgpackValue& item : attribute(name).items()) {
      words.push_back(item.is_number() ? std::to_string(item.number()) : std::string(item.bytes()));
    }
    return words;
  });
}

ad::Tensor Node::parameter(std::string_view name, const std::vector<Index>& sizes) const {
  return in_context(fmt::format("{}: parameter {}", place, name),
                    [&] { return read_array(parameters.at(name), sizes); });
}

void Node::refuse(std::string_view cause) const { fail<FileError>("{}: {}", place, cause); }

ThincModel::ThincModel(const Folder& folder, const std::string& name)
    : path_(folder.path_of(name)), bytes_(folder.bytes(name)) {
  in_context(path_, [&] { read_nodes(); });
}

void ThincModel::read_nodes() {
  const MsgpackValue model = MsgpackValue::parse(bytes_);
  const std::vector<MsgpackValue> nodes = model.at("nodes").items();
  if (nodes.size() > max_nodes) {
    fail<FileError>("it has {} nodes; the limit is {}", nodes.size(), max_nodes);
  }
  const auto for_each_node = [&](std::string_view key) {
    std::vector<MsgpackValue> items = model.at(key).items();
    if (items.size() == nodes.size()) return items;
    fail<FileError>("it has {} nodes but {} {}", nodes.size(), items.size(), key);
  };
  const std::vector<MsgpackValue> attributes = for_each_node("attrs");
  const std::vector<MsgpackValue> parameters = for_each_node("params");
  const std::vector<MsgpackValue> shims = for_each_node("shims");
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const std::string_view kind = nodes[i].at("name").bytes();
    const std::string node = fmt::format("node {} {}", i, in_quotes(kind));
    if (!shims[i].items().empty()) {
      throw FileError(node + " has shims; another framework's layers cannot be imported");
    }
    nodes_.push_back({path_ + ": " + node, kind, attributes[i], parameters[i]});
  }
}

std::vector<Node> ThincModel::named(std::string_view name) const {
  std::vector<Node> found;
  std::ranges::copy_if(nodes_, std::back_inserter(found), [&](auto& n) { return n.kind == name; });
  return found;
}

std::vector<Node> ThincModel::named(std::string_view name, std::size_t count) const {
  std::vector<Node> found = named(name);
  if (found.size() == count) return found;
  fail<FileError>("{}: it has {} nodes named '{}', but should have {}", path_, found.size(), name,
                  count);
}

}  // namespace tagger::spacy
