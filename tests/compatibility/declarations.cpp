// What a program may spell, and a change of the library could break unnoticed. It need only
// compile and link.

#include <autodiff/autodiff.hpp>
#include <autodiff/distributed.hpp>
#include <autodiff/testing.hpp>

namespace ad = autodiff;

// NOLINTBEGIN(misc-unused-using-decls)
namespace types {
using ad::Activation, ad::Adam, ad::AttentionInputs, ad::AttentionResult, ad::AveragesScope,
    ad::Axes, ad::Backward, ad::Batch, ad::Batches, ad::BestPaths, ad::CRF, ad::CRFGradients,
    ad::CRFScores, ad::CauchySimilarity, ad::Cell, ad::CellState, ad::CellWeights, ad::Checkpoint,
    ad::ClipMode, ad::ClippedLinear, ad::CrossEntropyResult, ad::DType, ad::DecayMode, ad::Device,
    ad::DeviceError, ad::Dish, ad::DistinctRows, ad::Dropout, ad::Element, ad::Embed, ad::Error,
    ad::Fan, ad::FileError, ad::FirstPooling, ad::Forward, ad::GRU, ad::Gelu, ad::Gradients,
    ad::HardSigmoid, ad::HardSwish, ad::HardSwishMobilenet, ad::HardTanh, ad::HashEmbed, ad::Index,
    ad::Initializer, ad::Into, ad::LSTM, ad::LSTMSizes, ad::Lambda, ad::LastPooling, ad::Layer,
    ad::LayerNorm, ad::LayerNormResult, ad::Layout, ad::Linear, ad::LoadReport, ad::MaxPooling,
    ad::Maxout, ad::MaxoutResult, ad::MeanPooling, ad::MemoryStats, ad::Metadata, ad::Mish,
    ad::Mode, ad::Model, ad::ModelFile, ad::MultiSoftmax, ad::NamedParameter, ad::NamedTensor,
    ad::NonFiniteError, ad::Operand, ad::Ops, ad::Optimizer, ad::OutOfMemoryError, ad::Padded,
    ad::PairLayer, ad::Parameter, ad::ParametricAttention, ad::PositionEncoding, ad::Profile,
    ad::RAdam, ad::RNN, ad::Ragged, ad::Recurrent, ad::RecurrentGradients, ad::RecurrentInputs,
    ad::RecurrentOutput, ad::RecurrentResult, ad::RecurrentState, ad::Reduction, ad::Relu,
    ad::ReluK, ad::Rng, ad::SGD, ad::Saved, ad::Schedule, ad::Seed, ad::SelfAttention, ad::Seq2Col,
    ad::SequenceMaxima, ad::Setup, ad::Shape, ad::ShapeError, ad::Shard, ad::Sigmoid, ad::Softmax,
    ad::SparseLinear, ad::StateError, ad::SumPooling, ad::Swish, ad::Tape, ad::Tensor,
    ad::TensorFile, ad::TensorInfo, ad::TransformerBlock, ad::TypeError, ad::ValueError, ad::Var,
    ad::Width, ad::Write, ad::Writer;
}

namespace opt_in {
using ad::check_gradients, ad::CheckedFunction, ad::DataParallel, ad::GradientFinding,
    ad::GradientReport, ad::World, ad::WorldError;
}

namespace functions {
using ad::abs, ad::add, ad::add_positions, ad::add_to, ad::affine, ad::apply, ad::apply_list,
    ad::arange, ad::argmax, ad::argmin, ad::attention, ad::bce_with_logits, ad::bidirectional,
    ad::bundle, ad::carry, ad::cast, ad::chain, ad::check_writable, ad::clamp, ad::clipped_linear,
    ad::concat, ad::concatenate, ad::cos, ad::cosine_distance, ad::cosine_similarity, ad::crf_nll,
    ad::crf_viterbi, ad::cross_entropy, ad::cuda_device_count, ad::cuda_options, ad::detach,
    ad::dish, ad::div, ad::dropout, ad::dsigmoid, ad::dtanh, ad::dtype_of, ad::empty,
    ad::empty_like, ad::equal, ad::erf, ad::exp, ad::eye, ad::flatten, ad::from_bytes, ad::full,
    ad::full_like, ad::gather_add, ad::gelu, ad::gelu_approx, ad::gemm, ad::grad, ad::greater,
    ad::greater_equal, ad::hard_sigmoid, ad::hard_swish, ad::hard_swish_mobilenet, ad::hard_tanh,
    ad::hash_string, ad::insert_into, ad::instruction_set, ad::instruction_sets, ad::is_integer,
    ad::is_real, ad::jacobian, ad::layer_norm, ad::less, ad::less_equal, ad::linspace,
    ad::list2padded, ad::load, ad::log, ad::log_softmax, ad::logical_and, ad::logical_not,
    ad::logical_or, ad::logloss, ad::logsumexp, ad::matmul, ad::max, ad::maximum, ad::maxout,
    ad::mean, ad::memory_stats, ad::min, ad::minibatch, ad::minimum, ad::mish, ad::mse, ad::mul,
    ad::multibatch, ad::noop, ad::normal, ad::not_equal, ad::ones, ad::ones_like, ad::overwrite,
    ad::pad, ad::padded2list, ad::pow, ad::ragged, ad::read_npy, ad::read_safetensors,
    ad::recompute, ad::recurrent, ad::recurrent_step, ad::reduce_first, ad::reduce_last,
    ad::reduce_max, ad::reduce_mean, ad::reduce_sum, ad::release_cached_memory, ad::relu,
    ad::relu_k, ad::repeat, ad::repeat_over_sequences, ad::reshape, ad::residual, ad::save,
    ad::scalar, ad::scatter_add, ad::sechsq, ad::seq2col, ad::set_cuda_options,
    ad::set_instruction_set, ad::set_threads, ad::siamese, ad::sigmoid, ad::sin, ad::size_of,
    ad::slice, ad::softmax, ad::softmax_sequences, ad::softplus, ad::split, ad::sqrt, ad::stack,
    ad::sub, ad::sum, ad::sum_of, ad::summary, ad::swish, ad::synchronize, ad::take, ad::tanh,
    ad::tensor, ad::threads, ad::tile, ad::to_graphviz, ad::to_string, ad::transpose, ad::unflatten,
    ad::uniform, ad::uniqued, ad::unpad, ad::unpad_ragged, ad::value_and_grad, ad::where,
    ad::window_maxout, ad::write_file, ad::write_npy, ad::write_safetensors, ad::zeros,
    ad::zeros_like;
namespace initializers {
using ad::init::constant, ad::init::glorot_normal, ad::init::glorot_uniform, ad::init::he_normal,
    ad::init::he_uniform, ad::init::lecun_normal, ad::init::lecun_uniform, ad::init::normal,
    ad::init::uniform, ad::init::zeros;
}
namespace schedules {
using ad::schedule::Plateau, ad::schedule::compounding, ad::schedule::constant,
    ad::schedule::constant_then, ad::schedule::cosine, ad::schedule::cyclic_triangular,
    ad::schedule::decaying, ad::schedule::listed, ad::schedule::plateau,
    ad::schedule::slanted_triangular, ad::schedule::warmup_linear;
}
}  // namespace functions
// NOLINTEND(misc-unused-using-decls)

template <class... Values>
void use(const Values&... /*values*/) {}

// C++ wants designators in the order of the members, so options keep both their names and order.
void name_every_option() {
  use(ad::CudaOptions{.tf32 = {}, .cudnn = {}});
  use(ad::PrintOptions{.precision = {}, .threshold = {}, .edge_items = {}});
  use(ad::BatchOptions{.shuffle = {}, .shard = {}});
  use(ad::CheckpointOptions{.settings = {}});
  use(ad::RestoreOptions{.allow_new_settings = {}});
  use(ad::SaveOptions{.metadata = {}, .extras = {}});
  use(ad::LoadOptions{.partial = {}, .prefix = {}});
  use(ad::SelfAttentionOptions{.out = {}, .in = {}, .heads = {}, .causal = {}, .init = {}});
  use(ad::TransformerBlockOptions{
      .in = {}, .heads = {}, .hidden = {}, .dropout = {}, .causal = {}, .epsilon = {}, .init = {}});
  use(ad::CRFOptions{.in = {}, .allow = {}, .init = {}});
  use(ad::DenseOptions{.out = {}, .in = {}, .normalize = {}, .dropout = {}, .init = {}});
  use(ad::DropoutOptions{.rate = {}});
  use(ad::EmbedOptions{
      .rows = {}, .out = {}, .column = {}, .columns = {}, .dropout = {}, .init = {}});
  use(ad::HashEmbedOptions{
      .rows = {}, .out = {}, .column = {}, .salt = {}, .dropout = {}, .init = {}});
  use(ad::LambdaOptions{.out = {}});
  use(ad::LinearOptions{.out = {}, .in = {}, .bias = {}, .init = {}});
  use(ad::MaxoutOptions{
      .out = {}, .in = {}, .pieces = {}, .normalize = {}, .dropout = {}, .init = {}});
  use(ad::InitOptions{
      .device = {}, .dtype = {}, .seed = {}, .input_width = {}, .fuse = {}, .draw_weights = {}});
  use(ad::LayerNormOptions{.in = {}, .epsilon = {}});
  use(ad::SoftmaxLayerOptions{.out = {}, .in = {}, .temperature = {}, .logits = {}, .init = {}});
  use(ad::SigmoidOptions{.out = {}, .in = {}, .logits = {}, .init = {}});
  use(ad::MultiSoftmaxOptions{.outs = {}, .in = {}, .logits = {}, .init = {}});
  use(ad::SparseLinearOptions{.rows = {}, .out = {}, .init = {}});
  use(ad::ParametricAttentionOptions{.in = {}, .init = {}});
  use(ad::RecurrentLayerOptions{.hidden = {},
                                .in = {},
                                .depth = {},
                                .bidirectional = {},
                                .dropout = {},
                                .bias = {},
                                .learn_initial_state = {},
                                .init = {}});
  use(ad::CauchySimilarityOptions{.in = {}});
  use(ad::Seq2ColOptions{.window = {}});
  use(ad::ClippedLinearOptions{.slope = {}, .offset = {}, .min_val = {}, .max_val = {}});
  use(ad::AttentionOptions{.heads = {}, .causal = {}});
  use(ad::GemmOptions{.transpose_a = {}, .transpose_b = {}});
  use(ad::LossOptions{.reduction = {}});
  use(ad::CrossEntropyOptions{
      .label_smoothing = {}, .ignore_index = {}, .class_weights = {}, .reduction = {}});
  use(ad::FlattenOptions{.pad = {}, .rank_if_empty = {}, .dtype_if_empty = {}});
  use(ad::PositionOptions{.period = {}, .first = {}});
  use(ad::SliceOptions{.axis = {}, .start = {}, .stop = {}, .step = {}});
  use(ad::RecurrentOptions{.bidirectional = {}, .dropout = {}, .dropout_masks = {}});
  use(ad::ReduceOptions{.keepdims = {}});
  use(ad::SoftmaxOptions{.axis = {}, .temperature = {}});
  use(ad::LogSumExpOptions{.axis = {}, .keepdims = {}});
  use(ad::AdamUpdateOptions{.rate = {}, .beta1 = {}, .beta2 = {}, .epsilon = {}, .mod_rate = {}});
  use(ad::OptimizerOptions{.rate = 0,
                           .momentum = 0,
                           .beta1 = 0,
                           .beta2 = 0,
                           .epsilon = 0,
                           .decay = 0,
                           .decay_mode = {},
                           .clip = 0,
                           .clip_mode = {},
                           .noise = 0,
                           .seed = {},
                           .average = {},
                           .average_decay = 0,
                           .lazy_rows = {}});
  use(ad::TapeOptions{.check_finite = {}, .profile = {}});
  use(ad::BackwardOptions{.retain = {}, .into = {}});
  use(ad::WorldOptions{.timeout_seconds = {}, .give_up = {}, .share_cores = {}});
  use(ad::DataParallelOptions{.bucket_bytes = {}});
  use(ad::GradientCheckOptions{.relative_tolerance = {},
                               .absolute_tolerance = {},
                               .step = {},
                               .max_elements = {},
                               .directions = {},
                               .seed = {},
                               .names = {}});
}

// Leaving options out raises no warning under -Wextra.
void name_few_options() {
  use(ad::BatchOptions{.shuffle = nullptr}, ad::CRFOptions{.in = 1}, ad::DenseOptions{.out = 1},
      ad::CrossEntropyOptions{.label_smoothing = 0}, ad::InitOptions{.seed = 0},
      ad::LoadOptions{.partial = true}, ad::RecurrentLayerOptions{.hidden = 1},
      ad::RecurrentOptions{.dropout = 0}, ad::SaveOptions{.extras = {}},
      ad::SliceOptions{.axis = 1}, ad::WorldOptions{.share_cores = true},
      ad::GradientCheckOptions{.seed = 0});
}

// A struct that is unpacked can gain no member.
void unpack(const ad::Model& model, const ad::RecurrentOutput& output, const ad::TensorFile& file) {
  const auto& [y, state] = output;
  use(y, state.h, state.c);
  for (const auto& [name, parameter] : model.named_parameters()) use(name, parameter);
  for (const auto& [name, tensor] : file.tensors) use(name, tensor);
}

// An activation may be passed by name, so it can gain neither an overload nor a default argument.
ad::Model pass_functions_by_name() {
  return ad::chain(ad::relu, ad::hard_sigmoid, ad::hard_tanh, ad::hard_swish,
                   ad::hard_swish_mobilenet, ad::sigmoid, ad::tanh, ad::dsigmoid, ad::dtanh,
                   ad::sechsq, ad::softplus, ad::swish, ad::dish, ad::gelu, ad::gelu_approx,
                   ad::erf, ad::exp, ad::log, ad::sqrt, ad::sin, ad::cos, ad::abs);
}

// Layers and ops of a program's own: no further member may become necessary.
struct OwnLayer : ad::Layer {
  [[nodiscard]] std::string kind() const override { return "OwnLayer"; }
  ad::Width setup(ad::Setup& /*setup*/, ad::Width input) override { return input; }
  [[nodiscard]] ad::Var forward(const ad::Var& x) const override { return x; }
  [[nodiscard]] bool is_rowwise() const override { return true; }
};

struct OwnPairLayer : ad::PairLayer {
  [[nodiscard]] ad::Var forward_pair(const ad::Var& a, const ad::Var& b) const override {
    return a + b;
  }
};

struct OwnOp {
  static constexpr std::string_view name = "square";
  ad::Saved saved_x;

  ad::Tensor forward(ad::Forward& call, const ad::Tensor& x) {
    saved_x = call.save(x);
    return x * x;
  }
  void backprop(ad::Backward& call, const ad::Tensor& dy) const {
    call.add_grad(0, 2 * dy * *saved_x);
  }
};

ad::Var extend(const ad::Var& x) {
  return ad::siamese(OwnLayer(), OwnPairLayer())(x, ad::apply(OwnOp{}, x));
}

int main() {}
