#pragma once

// Models, and how to write a layer.

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/layers/initializers.hpp"
#include "autodiff/tape/tape.hpp"

namespace autodiff {

class Setup;

namespace detail {
struct ModelNode;
struct ModelAccess;
struct SetupPass;
}  // namespace detail

/// The size of a value's last axis, if it is known before any data has been seen.
using Width = std::optional<Index>;

/// What a layer does. Derive from it to write your own, and pass an instance wherever a Model goes.
class Layer {
 public:
  virtual ~Layer() = default;

  /// A short name for errors and summaries, such as "Maxout".
  [[nodiscard]] virtual std::string kind() const { return "Layer"; }

  /// Declares parameters and inner models, and returns the output's width. Runs when the model is
  /// initialized. The default declares nothing and keeps the width.
  virtual Width setup(Setup& /*setup*/, Width input) { return input; }

  /// Computes the output, and may run on many threads at once. Parameters enter as
  /// `x.tape().parameter(weight)`.
  [[nodiscard]] virtual Var forward(const Var& x) const = 0;

  /// For layers that take two inputs as well as one. The default throws.
  [[nodiscard]] virtual Var forward_pair(const Var& a, const Var& b) const;

  /// A promise that each output row depends on the same input row alone, with nothing random, so
  /// that equal rows need computing only once.
  [[nodiscard]] virtual bool is_rowwise() const { return false; }
};

/// A layer that takes two inputs, and refuses one. `setup` is given the width of the first.
class PairLayer : public Layer {
 public:
  /// Throws, as one input is too few.
  [[nodiscard]] Var forward(const Var& x) const final;
  /// Computes the output from both inputs.
  [[nodiscard]] Var forward_pair(const Var& a, const Var& b) const override = 0;
};

/// How `Model::initialize` makes the parameters.
struct InitOptions {
  Device device = Device::cpu();  ///< Where they live. `Model::to` moves them later.
  DType dtype = DType::f32;       ///< Their type: float32 or float64.

  /// A parameter's first value depends on this and on its path alone, on every platform.
  std::uint64_t seed = 0;

  /// The width of the model's input. Not needed if the first layer is an embedding, or has `.in`.
  Width input_width = {};

  /// Replace known runs of layers by faster ops. Only rounding changes.
  bool fuse = true;

  /// If false, parameters start as zeros: quicker, for a model that is about to be loaded.
  bool draw_weights = true;
};

/// A parameter of a model, with its path.
struct NamedParameter {
  std::string name;     ///< The path, such as "encoder.2.weight".
  Parameter parameter;  ///< A handle to the model's own.
};

/// A handle to a layer, or to a tree of them. Copies share it, so using one Model in two places
/// shares its parameters. Once it is initialized, any number of threads may run it. Until then,
/// running it or asking for its parameters or widths throws StateError.
class Model {
 public:
  /// An undefined model: only `defined` may be asked of it.
  Model() = default;

  /// A model of one layer of your own.
  explicit Model(std::shared_ptr<Layer> layer);

  template <std::derived_from<Layer> YourLayer>
  Model(YourLayer layer) : Model(std::make_shared<YourLayer>(std::move(layer))) {}

  /// A layer without parameters that keeps the width, from a function such as `[](Var x) {...}`.
  /// `Lambda` takes one that changes it.
  template <std::invocable<const Var&> Function>
  requires(!std::derived_from<Function, Model>) Model(Function function)
      : Model(from_function(std::move(function))) {}

  /// The same for a function of two Vars.
  template <class Function>
  requires(!std::invocable<Function, const Var&> &&
           std::invocable<Function, const Var&, const Var&>) Model(Function function)
      : Model(from_pair_function(std::move(function))) {}

  /// False if it was default-constructed.
  [[nodiscard]] bool defined() const { return node_ != nullptr; }

  /// The same model under a name, which replaces its position in paths: "encoder.2.weight".
  [[nodiscard]] Model named(std::string name) const;

  /// Infers every width and makes the parameters. Parts that are initialized already keep theirs,
  /// which is how a trained encoder joins a new model. If it throws, nothing has changed.
  void initialize(const InitOptions& options = {}) const;
  /// Whether its widths are known and its parameters made.
  [[nodiscard]] bool initialized() const;

  /// Runs the model on one value from a tape, or on two. Errors name the layer.
  Var operator()(const Var& x) const;
  Var operator()(const Var& a, const Var& b) const;

  /// Runs it in inference mode, on a tape of its own. For a ragged batch, item i of the result
  /// belongs to sequence i: its rows, or the one row that the model pools them into.
  [[nodiscard]] Tensor predict(const Tensor& x) const;
  [[nodiscard]] Ragged predict(const Ragged& x) const;

  /// The same for two inputs. The second is a Tensor or a Ragged.
  [[nodiscard]] Tensor predict(const Tensor& a, const Var& b) const;
  [[nodiscard]] Ragged predict(const Ragged& a, const Var& b) const;

  /// Each parameter once: with the first path that leads to it, or, from `parameters`, alone.
  [[nodiscard]] std::vector<NamedParameter> named_parameters() const;
  [[nodiscard]] std::vector<Parameter> parameters() const;

  /// The parameter with that path. Throws ValueError if there is none.
  [[nodiscard]] Parameter parameter(std::string_view name) const;

  /// Moves every parameter to that device, for all handles. If it throws, none has moved.
  void to(Device device) const;

  /// Calls `freeze` or `zero_grad` on every parameter.
  void freeze(bool frozen = true) const;
  void zero_grad() const;

  /// The size of the last axis of the input (`input_width`) or output (`output_width`), if known.
  [[nodiscard]] Width input_width() const;
  [[nodiscard]] Width output_width() const;
  /// Whether the whole model keeps the promise of `Layer::is_rowwise`.
  [[nodiscard]] bool is_rowwise() const;

 protected:
  /// The layer behind this handle, once it is initialized.
  [[nodiscard]] const Layer& layer() const;

 private:
  friend struct detail::ModelAccess;
  static Model from_function(std::function<Var(const Var&)> function);
  static Model from_pair_function(std::function<Var(const Var&, const Var&)> function);

  std::shared_ptr<detail::ModelNode> node_;
  std::string name_;
  detail::Watched watched_;
};

/// A table of the layers, with their widths and numbers of parameters.
std::string summary(const Model& model);

/// What a layer may declare while its model is initialized. Valid during `Layer::setup` only.
class Setup {
 public:
  /// What `Model::initialize` was given.
  [[nodiscard]] const InitOptions& options() const;

  /// Makes a parameter of this layer. Initializers such as Glorot's take their scale from `fan`.
  Parameter parameter(std::string_view name, const Shape& shape, const Initializer& initializer,
                      Fan fan = {});

  /// Adopts a parameter that exists already, to tie weights between layers.
  void share(std::string_view name, const Parameter& parameter);

  /// Initializes an inner model, and returns its output's width. Its path is this layer's plus its
  /// own name, or else plus `label`; an empty label adds nothing.
  Width child(const Model& model, std::string_view label, Width input);

  /// The width that a layer's input will have: `given` by its options unless that is 0, or else
  /// `inferred`. Throws if they disagree, or if neither is known.
  Index input_width(Width inferred, Index given = 0);

 private:
  friend struct detail::SetupPass;
  Setup(detail::SetupPass& pass, detail::ModelNode& node) : pass_(pass), node_(node) {}

  detail::SetupPass& pass_;
  detail::ModelNode& node_;
};

}  // namespace autodiff
