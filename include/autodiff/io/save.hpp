#pragma once

#include <memory>
#include <string>
#include <vector>

#include "autodiff/io/safetensors.hpp"
#include "autodiff/layers/model.hpp"

namespace autodiff {

namespace detail {
class TensorSource;
}

struct SaveOptions {
  /// Whatever is needed to build the model again. Keys that start with "autodiff." are reserved.
  Metadata metadata = {};

  /// Arrays that are not parameters, such as a vocabulary. `load` passes over them.
  std::vector<NamedTensor> extras = {};
};

/// Writes the parameters under their names, with a format version and a checksum, as
/// `write_safetensors` does.
void save(const Model& model, const std::string& path, const SaveOptions& options = {});

/// The same for parameters that are in no model, each under its own `name()`. Throws ValueError if
/// one has none, or two have the same.
void save(const std::vector<Parameter>& parameters, const std::string& path,
          const SaveOptions& options = {});

struct TensorInfo {
  std::string name;
  Shape shape;
  DType dtype;  ///< As it is read.
};

/// A file that has been opened and verified, for when its metadata says what model to build. It
/// holds no tensor in memory, and keeps the file open.
class ModelFile {
 public:
  /// Throws FileError if the file is unreadable, damaged or of a newer format. A safetensors file
  /// from elsewhere has neither version nor checksum, and is taken as it is. The path may also be
  /// that of a sharded model's index, such as "model.safetensors.index.json".
  explicit ModelFile(const std::string& path);

  [[nodiscard]] const std::string& path() const;

  /// All but the extras, and those of a type that cannot be read.
  [[nodiscard]] const std::vector<TensorInfo>& tensors() const { return tensors_; }

  /// Reads one tensor to the host; throws FileError if the file lacks it, or its type is unknown.
  [[nodiscard]] Tensor read(std::string_view name) const;

  /// The same two for the `extras` that it was saved with.
  [[nodiscard]] const std::vector<TensorInfo>& extras() const { return extras_; }
  [[nodiscard]] Tensor read_extra(std::string_view name) const;

  /// Without the reserved keys.
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }

  /// One value of it; throws FileError if the file lacks the key.
  [[nodiscard]] const std::string& metadata(const std::string& key) const;

 private:
  friend class detail::TensorSource;

  std::shared_ptr<const detail::TensorSource> source_;
  Metadata metadata_;
  std::vector<TensorInfo> tensors_;
  std::vector<TensorInfo> extras_;
};

struct LoadOptions {
  /// Allows parameters that the file lacks, and tensors that the model lacks, if any name matches.
  bool partial = false;

  /// Reads parameter "weight" from the tensor `prefix + "weight"`, and ignores tensors whose names
  /// start otherwise.
  std::string prefix = {};
};

/// What a partial load passed over, by the names that they have or would have in the file.
struct LoadReport {
  std::vector<std::string> missing;
  std::vector<std::string> unused;
};

/// Fills an initialized model by name, converting between real types. Throws FileError, naming the
/// parameters that are missing, extra or misshapen, before it reads any. Whatever it throws, the
/// model is untouched. A tied weight may be stored under any of its paths, or under several with
/// equal values. An optimizer's averages start again from what was loaded.
LoadReport load(const Model& model, const ModelFile& file, const LoadOptions& options = {});
LoadReport load(const Model& model, const std::string& path, const LoadOptions& options = {});

/// The same for parameters that are in no model, which need names as for `save`.
LoadReport load(const std::vector<Parameter>& parameters, const ModelFile& file,
                const LoadOptions& options = {});
LoadReport load(const std::vector<Parameter>& parameters, const std::string& path,
                const LoadOptions& options = {});

}  // namespace autodiff
