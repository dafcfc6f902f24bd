#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/core/tensor.hpp"
#include "tagger/spacy/folder.hpp"
#include "tagger/spacy/msgpack.hpp"

namespace tagger::spacy {

/// One layer of a ThincModel, which must outlive it. Errors are FileErrors that name both.
struct Node {
  static constexpr autodiff::Index any_size = -1;

  [[nodiscard]] bool has_attribute(std::string_view name) const;

  /// An attribute that is a whole number.
  [[nodiscard]] std::uint64_t number(std::string_view name) const;

  /// An attribute that lists strings and numbers; the numbers are given in decimal.
  [[nodiscard]] std::vector<std::string> words(std::string_view name) const;

  /// A copy of an array of finite float32, which must have these sizes.
  [[nodiscard]] autodiff::Tensor parameter(std::string_view name,
                                           const std::vector<autodiff::Index>& sizes) const;

  [[noreturn]] void refuse(std::string_view cause) const;

  [[nodiscard]] MsgpackValue attribute(std::string_view name) const;

  std::string place;
  std::string_view kind;  ///< Its name in Thinc, such as "maxout".
  MsgpackValue attributes;
  MsgpackValue parameters;
};

/// A model as Thinc saves it: a list of layers in breadth-first order, without their links.
class ThincModel {
 public:
  static constexpr std::size_t max_nodes = 1 << 14;

  ThincModel(const Folder& folder, const std::string& name);
  ThincModel(const ThincModel&) = delete;
  ThincModel& operator=(const ThincModel&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

  /// Those of exactly this name, in order.
  [[nodiscard]] std::vector<Node> named(std::string_view name) const;

  /// The same, when there must be `count` of them.
  [[nodiscard]] std::vector<Node> named(std::string_view name, std::size_t count) const;

 private:
  void read_nodes();

  std::string path_;
  std::string bytes_;
  std::vector<Node> nodes_;
};

}  // namespace tagger::spacy
