#pragma once

// Saving and loading a model's parameters.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "autodiff/io/safetensors.hpp"
#include "autodiff/layers/model.hpp"

namespace autodiff {

namespace detail {
class TensorSource;
}

/// What a model file holds beside the parameters.
struct SaveOptions {
  /// Whatever is needed to build the model again. Keys that start with "autodiff." are reserved.
  Metadata metadata = {};

  /// Arrays that are not parameters, such as a vocabulary. `load` passes over them.
  std::vector<NamedTensor> extras = {};

  /// That of the parameters. Those that are quantized are always stored in 8 bits.
  Precision precision = Precision::full;
};

/// Writes the parameters under their names, with a format version and a checksum, as
/// `write_safetensors` does.
void save(const Model& model, const std::string& path, const SaveOptions& options = {});

/// The same for parameters that are in no model, each under its own `name()`. Throws ValueError if
/// one has none, or two have the same.
void save(const std::vector<Parameter>& parameters, const std::string& path,
          const SaveOptions& options = {});

/// What a file's header says of one tensor.
struct TensorInfo {
  std::string name;  ///< As `ModelFile::read` takes it.
  Shape shape;       ///< The sizes of its axes.
  DType dtype;       ///< The type that reading gives, which may be wider than the stored one.
};

/// A file that has been opened and verified, for when its metadata says what model to build. It
/// holds no tensor in memory, and keeps the file open.
class ModelFile {
 public:
  /// Throws FileError if the file is unreadable, damaged or of a newer format. A safetensors file
  /// from elsewhere has neither version nor checksum, and is taken as it is. The path may also be
  /// that of a sharded model's index, such as "model.safetensors.index.json".
  explicit ModelFile(const std::string& path);

  /// The path that it was opened with.
  [[nodiscard]] const std::string& path() const;

  /// The tensors that can be read, apart from the extras.
  [[nodiscard]] const std::vector<TensorInfo>& tensors() const { return tensors_; }

  /// Reads one tensor to the host; throws FileError if the file lacks it, or its type is unknown.
  [[nodiscard]] Tensor read(std::string_view name) const;

  /// The arrays that were saved as `SaveOptions::extras`; `read_extra` reads one.
  [[nodiscard]] const std::vector<TensorInfo>& extras() const { return extras_; }
  [[nodiscard]] Tensor read_extra(std::string_view name) const;

  /// The file's metadata, without the reserved keys.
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

/// How `load` matches the file's names to the model's.
struct LoadOptions {
  /// Allows parameters that the file lacks, and tensors that the model lacks, if any name matches.
  bool partial = false;

  /// Reads parameter "weight" from the tensor `prefix + "weight"`, and ignores tensors whose names
  /// start otherwise.
  std::string prefix = {};

  /// From a parameter's name to its tensor's, without the prefix, for a file that calls them
  /// otherwise.
  std::function<std::string(const std::string&)> rename = {};
};

/// What a partial load passed over, by the names that they have or would have in the file.
struct LoadReport {
  std::vector<std::string> missing;  ///< Parameters that the file lacks.
  std::vector<std::string> unused;   ///< Tensors that the model lacks.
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
