#pragma once

// Models made of models. An inner model's path is its name, or else its position or role.

#include <functional>
#include <vector>

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// Feeds each model's output to the next. Given two inputs, the first model takes both.
Model chain(std::vector<Model> models);

/// Gives every model the same input, and joins their outputs side by side.
Model concatenate(std::vector<Model> models);

/// Gives every model the same input, and adds their outputs.
Model sum_of(std::vector<Model> models);

/// Holds models that your own code calls, such as an encoder and a decoder, so that they are
/// initialized, optimized and saved as one. It has no input: running it throws StateError, and a
/// part that does not start with an embedding needs `.in`.
Model bundle(std::vector<Model> models);

template <std::convertible_to<Model>... Models>
Model chain(Models... models) {
  return chain(std::vector<Model>{Model(std::move(models))...});
}

template <std::convertible_to<Model>... Models>
Model concatenate(Models... models) {
  return concatenate(std::vector<Model>{Model(std::move(models))...});
}

template <std::convertible_to<Model>... Models>
Model sum_of(Models... models) {
  return sum_of(std::vector<Model>{Model(std::move(models))...});
}

template <std::convertible_to<Model>... Models>
Model bundle(Models... models) {
  return bundle(std::vector<Model>{Model(std::move(models))...});
}

/// A chain of `count` models from `make`, each with parameters of its own.
Model repeat(Index count, const std::function<Model()>& make);

/// x + model(x).
Model residual(Model model);

/// Passes its input through.
Model noop();

/// Runs `forward` on each sequence and `backward` on its reverse, and joins the outputs row by row.
Model bidirectional(Model forward, Model backward);

/// Takes two inputs: similarity(encoder(a), encoder(b)), with one set of encoder weights.
Model siamese(Model encoder, Model similarity);

/// Runs a row-wise model once per distinct row of integer ids. A chain that starts with embeddings
/// does this by itself, for them and the row-wise layers that follow.
Model uniqued(Model model);

/// Keeps nothing of the model's forward pass but its input, and runs it again during backward, with
/// the same random draws: less memory for more time.
Model recompute(Model model);

}  // namespace autodiff
