#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "autodiff/io/safetensors.hpp"
#include "autodiff/layers/model.hpp"
#include "tagger/model/network.hpp"
#include "tagger/text/sentence.hpp"

namespace tagger {

/// A network with the tags that it chooses among. Any number of threads may predict with one.
class TaggerModel {
 public:
  /// An untrained one.
  TaggerModel(const Architecture& architecture, std::vector<std::string> tags, Column column,
              const autodiff::InitOptions& options = {});

  /// Throws FileError if the file is not a tagger's model.
  static TaggerModel load(const std::string& path, autodiff::Device device = {});

  /// `weights` says in the file which weights these are: "averaged" or "last".
  void save(const std::string& path, const std::string& weights) const;

  /// The version of the features and the network's sizes, each under a name fit for messages.
  [[nodiscard]] autodiff::Metadata settings() const;

  /// The best tag for each row of a batch of word features. The views last as long as the tagger.
  [[nodiscard]] std::vector<std::string_view> predict(const autodiff::Ragged& words) const;

  [[nodiscard]] const autodiff::Model& network() const { return network_; }
  [[nodiscard]] const std::vector<std::string>& tags() const { return tags_; }
  [[nodiscard]] Column column() const { return column_; }

 private:
  Architecture architecture_;
  std::vector<std::string> tags_;
  Column column_;
  autodiff::Device device_;
  autodiff::Model network_;
};

}  // namespace tagger
