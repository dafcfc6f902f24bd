// Filling parameters from a file, by name.

#include <algorithm>

#include "autodiff/io/save.hpp"
#include "core/fail.hpp"
#include "core/int8_weights.hpp"
#include "core/join.hpp"
#include "io/checksum.hpp"
#include "io/names.hpp"
#include "io/tensor_source.hpp"
#include "layers/node.hpp"
#include "tape/gradient.hpp"

namespace autodiff {
namespace {

using detail::ParameterAccess;
using Named = std::vector<NamedParameter>;

/// A file's tensors, paired by name with parameters.
struct Match {
  struct Pair {
    Parameter parameter;
    std::vector<std::string_view> names;  // several, if a tied weight is stored more than once
  };

  /// `other_paths` may name the parameters again.
  Match(const Named& parameters, const Named& other_paths, const ModelFile& file,
        const LoadOptions& options) {
    const auto& source = detail::TensorSource::of(file);
    const auto in_file = [&](const std::string& path) {
      return options.prefix + (options.rename ? options.rename(path) : path);
    };
    std::map<std::string_view, const HeaderEntry*> unused;
    for (const auto& [shard, stored] : source.entries()) {
      if (stored->name.starts_with(options.prefix) && !stored->name.starts_with(extra_prefix) &&
          !source.holds_scales(*stored)) {
        unused[stored->name] = stored;
      }
    }
    std::map<const detail::ParameterState*, std::vector<std::string_view>> names_of;
    for (const Named* paths : {&parameters, &other_paths}) {
      for (const auto& [path, parameter] : *paths) {
        const auto stored = unused.extract(in_file(path));
        if (!stored) continue;
        check_fit(parameter, *stored.mapped(), source.dtype_of(*stored.mapped()));
        names_of[&ParameterAccess::state(parameter)].push_back(stored.key());
      }
    }
    for (const auto& [path, parameter] : parameters) {
      if (const auto names = names_of.extract(&ParameterAccess::state(parameter))) {
        pairs.push_back({parameter, std::move(names.mapped())});
      } else {
        report.missing.push_back(in_file(path));
      }
    }
    for (const auto& entry : unused) report.unused.emplace_back(entry.first);
  }

  void check_fit(const Parameter& parameter, const HeaderEntry& stored,
                 std::optional<DType> dtype) {
    const std::string name = quoted_name(stored.name);
    if (const Shape shape(stored.sizes); shape != parameter.value().shape()) {
      misfits.push_back(fmt::format("{} is {} in the file but {} in the model", name, shape,
                                    parameter.value().shape()));
    } else if (!dtype) {
      misfits.push_back(
          fmt::format("{} has the unsupported type {}", name, quoted_name(stored.type)));
    } else if (!is_real(*dtype)) {
      misfits.push_back(fmt::format("{} holds {}, not reals", name, *dtype));
    }
  }

  std::vector<Pair> pairs;
  std::vector<std::string> misfits;
  LoadReport report;
};

// A LayerNorm's weights mean something else under another epsilon, which no file holds.
void require_epsilons(const Match& match, const ModelFile& file) {
  const auto format = file.metadata().find("format");
  if (format == file.metadata().end() || format->second != "pt") return;
  if (has_checksum(detail::TensorSource::of(file).shards().front())) return;
  for (const auto& [parameter, names] : match.pairs) {
    if (!ParameterAccess::state(parameter).epsilon_is_default) continue;
    fail<FileError>(
        "{}: {} is PyTorch's, but its LayerNorm has our default epsilon of 1e-8; give it the "
        "original's as .epsilon, which is 1e-5 unless that model says otherwise",
        file.path(), quoted_name(names.front()));
  }
}

Tensor read_value(const ModelFile& file, const Match::Pair& pair) {
  const Tensor& weights = pair.parameter.value();
  const Tensor value = file.read(pair.names.front()).to(weights.dtype());
  for (const std::string_view name : std::span(pair.names).subspan(1)) {
    const Tensor again = file.read(name).to(weights.dtype());
    if (std::ranges::equal(value.bytes(), again.bytes())) continue;
    fail<FileError>("{}: does not fit the model: {} and {} differ, but are one tied weight in it",
                    file.path(), quoted_name(pair.names.front()), quoted_name(name));
  }
  return int8::moved(value, weights.device());
}

LoadReport load_matched(Match match, const ModelFile& file, const LoadOptions& options) {
  std::vector<std::string> problems;
  if (!match.misfits.empty()) problems.push_back(first_few(match.misfits, "; "));
  // A partial load that matches nothing is a wrong file or a wrong prefix.
  if (!options.partial || match.pairs.empty()) {
    const auto& [missing, unused] = match.report;
    if (!missing.empty()) problems.push_back("the file lacks " + quoted_names(missing));
    if (!unused.empty()) problems.push_back("the model lacks " + quoted_names(unused));
    if (match.pairs.empty() && !missing.empty()) {
      const std::string ending = "." + missing.front();
      const auto longer =
          std::ranges::find_if(unused, [&](auto& name) { return name.ends_with(ending); });
      if (longer != unused.end()) {
        problems.push_back("try the .prefix " +
                           quoted_name(longer->substr(0, longer->size() - missing.front().size())));
      }
    }
  }
  if (!problems.empty()) {
    fail<FileError>("{}: does not fit the model: {}", file.path(), join_text(problems, "; "));
  }
  require_epsilons(match, file);
  std::vector<Tensor> values;
  values.reserve(match.pairs.size());
  for (const Match::Pair& pair : match.pairs) values.push_back(read_value(file, pair));
  for (std::size_t i = 0; i < values.size(); ++i) {
    ParameterAccess::load(match.pairs[i].parameter, values[i]);
  }
  return std::move(match.report);
}

}  // namespace

LoadReport load(const Model& model, const ModelFile& file, const LoadOptions& options) {
  return load_matched(
      {model.named_parameters(), detail::ModelAccess::every_path(model), file, options}, file,
      options);
}

LoadReport load(const Model& model, const std::string& path, const LoadOptions& options) {
  return load(model, ModelFile(path), options);
}

LoadReport load(const std::vector<Parameter>& parameters, const ModelFile& file,
                const LoadOptions& options) {
  return load_matched({by_own_names(parameters), {}, file, options}, file, options);
}

LoadReport load(const std::vector<Parameter>& parameters, const std::string& path,
                const LoadOptions& options) {
  return load(parameters, ModelFile(path), options);
}

}  // namespace autodiff
