#include "tagger/cli/preset_flags.hpp"

namespace tagger {
namespace {

constexpr std::uint64_t very_many = 1'000'000'000;

/// An enum's values, under names that are in their order.
template <class Choice>
auto choices(std::span<const std::string_view> names) {
  std::vector<std::pair<std::string, Choice>> all;
  for (const std::string_view name : names) all.emplace_back(name, static_cast<Choice>(all.size()));
  return all;
}

/// Runs `effect` whenever the flag is set.
void also(Flag& flag, std::function<void()> effect) {
  flag.set = [set = flag.set, effect = std::move(effect)](const std::string& text) {
    set(text);
    effect();
  };
}

}  // namespace

void add_architecture_flags(Flags& flags, Architecture& a) {
  flags.group(std::string(architecture_group));
  flags
      .option(
          "--features", [&a](const std::string& text) { a.tables = parse_tables(text); },
          "The embedding tables, as in lower:96,suffix2+suffix3:32,shape@2500")
      .value_name("LIST");
  flags.choice("--normalization", a.normalization, choices<Normalization>(normalization_names),
               "Of each word's Unicode");
  flags.whole_number("--width", a.width, 1, Table::max_width, "Of a word's vector");
  flags.whole_number("--mix-pieces", a.mix_pieces, 1, Architecture::max_pieces,
                     "Of the Maxout over the tables");
  flags.choice("--encoder", a.encoder, choices<Encoder>(encoder_names), "What sees the context");
  flags.whole_number("--depth", a.depth, 0, Architecture::max_depth, "The encoder's layers");
  flags.whole_number("--convolutions", a.convolutions, 0, Architecture::max_depth,
                     "CNN layers before the encoder");
  flags.whole_number("--window", a.window, 0, Architecture::max_window,
                     "Neighbours on each side, in a CNN layer");
  flags.whole_number("--pieces", a.pieces, 1, Architecture::max_pieces, "Of a CNN layer's Maxout");
  flags.whole_number("--hidden", a.hidden, 1, Table::max_width,
                     "Units in each direction of a recurrence, or in a transformer's feed-forward");
  flags.whole_number("--heads", a.heads, 1, Table::max_width, "Of a transformer");
  flags.flag("--residual", a.residual, "Add each later recurrent layer to its input").negatable();
  flags.real_number("--dropout", a.dropout, 0, 0.99, "After the mix, and in a CNN or transformer");
  flags.real_number("--recurrent-dropout", a.recurrent_dropout, 0, 0.99,
                    "After each recurrent layer");
}

void add_recipe_flags(Flags& flags, Recipe& r) {
  flags.group("Training (defaults are the default preset's)");
  also(flags.whole_number("--epochs", r.epochs, 1, very_many,
                          "Passes over the data; by default, more if it is small"),
       [&r] { r.least_steps = 0; });
  flags.whole_number("--batch-size", r.batch_sentences, 1, very_many, "Sentences in a step");
  also(flags.whole_number("--patience", r.patience, 0, very_many,
                          "Stop after so many epochs without a better dev score; 0: never"),
       [&r] { r.keep_best = r.keep_best || r.patience > 0; });
  flags.flag("--keep-best", r.keep_best, "Save the epoch with the best dev score, not the last")
      .negatable();
  flags.choice("--optimizer", r.method, choices<Method>(method_names), "The update rule");
  flags.real_number("--rate", r.rate, 0, 100, "The learning rate at its peak");
  flags.choice("--schedule", r.rate_shape, choices<RateShape>(rate_shape_names),
               "How the rate goes on from there");
  flags.real_number("--warmup", r.warmup, 0, 1, "The share of the steps in which the rate rises");
  flags.real_number("--beta1", r.beta1, 0, 0.99999, "Adam's, or SGD's momentum");
  flags.real_number("--beta2", r.beta2, 0, 0.99999, "Adam's");
  flags.real_number("--decay", r.decay, 0, 100, "Decoupled weight decay");
  also(flags.real_number("--table-decay", r.table_decay, 0, 100,
                         "More of it, for the embedding tables"),
       [&r] { r.full_decay_steps = 0; });
  flags.real_number("--clip", r.clip, 0, 1e9, "The largest norm of a tensor's gradient; 0: any");
  flags.flag("--average", r.average, "Use a moving average of the weights").negatable();
  flags.flag("--lazy-rows", r.lazy_rows, "Step only the table rows that a batch uses").negatable();
  flags.real_number("--label-smoothing", r.label_smoothing, 0, 1, "Of every loss but a CRF's");
  flags.real_number("--joint", r.joint, 0, 100,
                    "The weight of two more losses, on a treebank's morphology and syntax");
  flags.real_number("--word-dropout", r.word_dropout, 0, 1, "The chance of hiding a word's form");
  flags.real_number("--rare-dropout", r.rare_dropout, 0, 1000,
                    "Hide a feature that the data has n times with the chance X / (X + n)");
  flags.real_number("--feature-dropout", r.feature_dropout, 0, 1,
                    "The chance of hiding any feature");
  flags.real_number("--case-dropout", r.case_dropout, 0, 1,
                    "The chance of lower-casing a sentence");
}

}  // namespace tagger
