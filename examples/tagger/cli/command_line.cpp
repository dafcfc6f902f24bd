// Every command's flags. They are in one file because CLI11 is slow to compile.

#include "cli/command_line.hpp"

#include <map>

#include "autodiff/core/runtime.hpp"
#include "autodiff/version.hpp"
#include "cli/config_file.hpp"
#include "cli/flags.hpp"
#include "text/table_sample.hpp"

namespace tagger {
namespace {

constexpr std::uint64_t very_many = 1'000'000'000;
constexpr const char* network_group = "The network (defaults are the default preset's)";
constexpr const char* int8_help = "Multiply in 8 bits, which is quicker and changes a few tags";

/// An enum's values, under names that are in their order.
template <class Choice>
auto choices(std::span<const std::string_view> names) {
  flags::Choices<Choice> all;
  for (const std::string_view name : names) all.emplace_back(name, static_cast<Choice>(all.size()));
  return all;
}

void add_device_flags(CLI::App& app, DeviceFlags& device) {
  const auto set_name = [&device](const std::string& text) {
    try {
      static_cast<void>(autodiff::Device::parse(device.name = text));
    } catch (const autodiff::DeviceError& error) {
      throw ValueError(error.what());
    }
  };
  flags::option(app, "--device", "NAME", set_name, "cpu, cuda or cuda:N")->default_str(device.name);
  flags::boolean(app, "--tf32", device.cuda.tf32, "On a GPU, multiply faster and less exactly");
  flags::boolean(app, "--cudnn", device.cuda.cudnn, "On a GPU, run recurrent layers through cuDNN");
  const auto set_threads = [](const std::string& text) {
    autodiff::set_threads(flags::parse_within<int>(text, 1, 1024));
  };
  flags::option(app, "--threads", "N", set_threads, "Threads to use; results do not depend on it")
      ->default_str("all cores");
}

// The flags are set in the order in which they are added, so this sees all that came before.
void add_column_flag(CLI::App& app, const std::string& name, InputOptions& options,
                     std::string& column, const std::string& help) {
  const auto set = [&options, &column](const std::string& text) {
    const bool is_number = text.find_first_not_of("-0123456789") == std::string::npos;
    column =
        is_number
            ? std::to_string(flags::parse_within<std::size_t>(text, 1, TableSample::max_columns))
            : text;
    const InputFormat format = options.format.value_or(InputFormat::columns);
    if (format != InputFormat::columns && format != InputFormat::jsonl) {
      throw ValueError("it applies only to --input-format columns and jsonl");
    }
    if (!options.word_column.empty() && options.word_column == options.tag_column) {
      throw ValueError("the words and the tags cannot share a column");
    }
  };
  flags::option(app, name, "COLUMN", set, help + ", by name or counting from 1");
}

void add_input_flags(CLI::App& app, InputOptions& options) {
  flags::Choices<std::optional<InputFormat>> formats{{"conllu", InputFormat::conllu},
                                                     {"columns", InputFormat::columns},
                                                     {"jsonl", InputFormat::jsonl}};
  if (!options.needs_tags) {
    formats.insert(
        formats.end(),
        {{"text", InputFormat::text}, {"raw", InputFormat::raw}, {"lines", InputFormat::lines}});
  }
  flags::choice(
      app, "--input-format", options.format, formats,
      options.needs_tags
          ? "What the input is (default: by its name and first lines)"
          : "What the input is: raw is prose, lines has a sentence on each line, and text has "
            "spaces around all its words too (default: by its name and first lines)");
  flags::text(app, "--encoding", options.encoding,
              "For input that is not UTF-8 or UTF-16, such as windows-1252");
  flags::choice(app, "--separator", options.separator,
                {{"tab", '\t'}, {"space", ' '}, {"comma", ','}, {"semicolon", ';'}},
                "What separates a table's columns");
  flags::boolean(app, "--header,!--no-header", options.has_header,
                 "Whether a table has a row of names");
  add_column_flag(app, "--word-column", options, options.word_column, "Where the words are");
  add_column_flag(app, "--tag-column", options, options.tag_column, "Where the tags are");
  add_column_flag(app, "--sentence-column", options, options.sentence_column,
                  "What tells a table's sentences apart");
  const auto set_labels = [&options](const std::string& list) {
    options.labels = flags::parse_labels(list);
  };
  flags::option(app, "--labels", "LIST", set_labels,
                "The names of the tags 0, 1, 2..., as in O,B-PER,I-PER");
  const auto set_key = [&options](const std::string& key) {
    options.misc_key = flags::parse_misc_key(key);
  };
  flags::option(app, "--misc-key", "KEY", set_key, "The key of entity tags in CoNLL-U's MISC")
      ->default_str(options.misc_key);
}

void add_tagged_input_flags(CLI::App& app, InputOptions& options) {
  options.needs_tags = true;
  add_input_flags(app, options);
}

void add_architecture_flags(CLI::App& app, Architecture& a) {
  app.option_defaults()->group(network_group);
  const auto set_tables = [&a](const std::string& text) { a.tables = parse_tables(text); };
  flags::option(app, "--features", "LIST", set_tables,
                "The embedding tables, as in lower:96,suffix2+suffix3:32,shape@2500");
  flags::choice(app, "--normalization", a.normalization,
                choices<Normalization>(normalization_names), "The Unicode form of each word");
  flags::boolean(app, "--plain-quotes,!--no-plain-quotes", a.plain_quotes,
                 "See curly quotes as straight ones, and no-break spaces as spaces");
  flags::whole_number(app, "--width", a.width, 1, Table::max_width, "The size of a word's vector");
  flags::whole_number(app, "--mix-pieces", a.mix_pieces, 1, Architecture::max_pieces,
                      "Pieces of the Maxout that mixes the tables");
  flags::choice(
      app, "--encoder", a.encoder,
      choices<Encoder>(std::span(encoder_names).first(static_cast<int>(Encoder::pretrained))),
      "The layers that see a word's context; recurrent ones run both ways");
  flags::whole_number(app, "--depth", a.depth, 0, Architecture::max_depth, "The encoder's layers");
  flags::whole_number(app, "--convolutions", a.convolutions, 0, Architecture::max_depth,
                      "CNN layers before the encoder");
  flags::whole_number(app, "--window", a.window, 0, Architecture::max_window,
                      "Neighbours on each side, in a CNN layer");
  flags::whole_number(app, "--pieces", a.pieces, 1, Architecture::max_pieces,
                      "Pieces of a CNN layer's Maxout");
  flags::whole_number(
      app, "--hidden", a.hidden, 1, Table::max_width,
      "Units in each direction of a recurrence, or in a transformer's feed-forward");
  flags::whole_number(app, "--heads", a.heads, 1, Table::max_width, "A transformer's heads");
  flags::boolean(app, "--residual,!--no-residual", a.residual,
                 "Add each later recurrent layer to its input");
  flags::real_number(app, "--dropout", a.dropout, 0, 0.99,
                     "After the mix, and in a CNN or transformer");
  flags::real_number(app, "--recurrent-dropout", a.recurrent_dropout, 0, 0.99,
                     "After each recurrent layer");
}

void add_recipe_flags(CLI::App& app, Recipe& r) {
  app.option_defaults()->group("Training (defaults are the default preset's)");
  flags::whole_number(app, "--epochs", r.epochs, 1, very_many,
                      "Passes over the data; by default, more if it is small")
      ->each([&r](const std::string&) { r.min_steps = 0; });
  flags::whole_number(app, "--batch-size", r.batch_sentences, 1, very_many,
                      "Sentences in a step; by default, more if the data is large")
      ->each([&r](const std::string&) { r.table_weights_per_batch = 0; });
  const auto set_patience = [&r](const std::string& text) {
    r.patience = flags::parse_within<Index>(text, 0, very_many);
    r.keep_best = r.keep_best || r.patience > 0;
  };
  flags::option(app, "--patience", "N", set_patience,
                "Stop after so many epochs without a better dev score; 0: never")
      ->default_str(std::to_string(r.patience));
  flags::boolean(app, "--keep-best,!--no-keep-best", r.keep_best,
                 "Save the epoch with the best dev score, not the last");
  flags::choice(app, "--optimizer", r.method, choices<OptimizerKind>(optimizer_names),
                "The update rule");
  flags::real_number(app, "--rate", r.rate, 0, 100, "The learning rate at its peak")
      ->each([&r](const std::string&) { r.rate_by_size = false; });
  flags::choice(app, "--schedule", r.schedule, choices<RateSchedule>(schedule_names),
                "After the warmup, the rate stays or falls to 0");
  flags::real_number(app, "--warmup", r.warmup, 0, 1,
                     "The share of the steps in which the rate rises");
  flags::real_number(app, "--beta1", r.beta1, 0, 0.99999, "Adam's, or SGD's momentum");
  flags::real_number(app, "--beta2", r.beta2, 0, 0.99999, "Adam's second decay rate");
  flags::real_number(app, "--decay", r.decay, 0, 100, "Decoupled weight decay");
  flags::real_number(app, "--table-decay", r.table_decay, 0, 100,
                     "Added to --decay for the embedding tables")
      ->each([&r](const std::string&) { r.full_decay_steps = 0; });
  flags::real_number(app, "--clip", r.clip, 0, 1e9,
                     "The largest norm of a tensor's gradient; 0: any");
  flags::boolean(app, "--average,!--no-average", r.average, "Use a moving average of the weights");
  flags::boolean(app, "--lazy-rows,!--no-lazy-rows", r.lazy_rows,
                 "Step only the table rows that a batch uses");
  flags::real_number(app, "--label-smoothing", r.label_smoothing, 0, 1,
                     "Applies to every loss but a CRF's");
  flags::real_number(app, "--joint", r.joint, 0, 100,
                     "The weight of two more losses, on a treebank's morphology and syntax");
  flags::real_number(app, "--word-dropout", r.word_dropout, 0, 1,
                     "The chance of hiding a word's form and lower features");
  flags::real_number(app, "--rare-dropout", r.rare_dropout, 0, 1000,
                     "Hide a feature that the data has n times with the chance X / (X + n)");
  flags::real_number(app, "--feature-dropout", r.feature_dropout, 0, 1,
                     "The chance of hiding any feature");
  flags::real_number(app, "--case-dropout", r.case_dropout, 0, 1,
                     "The chance of lower-casing a sentence");
}

void add_flags(CLI::App& app, TrainCommand& c) {
  TrainOptions& options = c.options;
  flags::paths(app, "--train", options.train_paths, "Training data")->required();
  flags::paths(app, "--dev", options.dev_paths, "Data to score after each epoch");
  flags::path(app, "--out", options.model_path, "The model to write", "MODEL")->required();
  const auto fine_tune = [&c](const std::string& /*source*/) {
    c.has_pretrained_encoder = true;
    c.options.preset = pretrained_preset();
  };
  flags::path(app, "--from", options.start_path, "A model to train further", "MODEL")
      ->each([fine_tune](const std::string& path) {
        if (ModelSpec::is_pretrained(path)) fine_tune(path);
      });
  flags::path(
      app, "--pretrained", options.pretrained,
      "An encoder to fine-tune, such as BERT: a folder, or a name in the Hugging Face cache",
      "FOLDER")
      ->each(fine_tune);
  flags::path(app, "--vectors", options.vectors_path, "Word vectors, as word2vec or fastText text");
  flags::whole_number(app, "--max-vectors", options.max_vectors, 1, 10'000'000,
                      "How many of them to use, from the first");
  flags::path(app, "--metrics", options.metrics_path,
              "Where to write each epoch as a line of JSON");
  flags::path(app, "--curves", options.curves_path, "Where to draw the learning curves, as SVG");
  add_tagged_input_flags(app, options.input);
  flags::Choices<Preset> named;
  for (const Preset& preset : presets()) named.emplace_back(preset.name, preset);
  flags::choice(app, "--preset", options.preset, named, "The network and how to train it");
  const auto set_columns = [&options](const std::string& list) {
    options.may_lack_columns = list == "all";
    options.columns =
        list == "all" ? std::vector(all_columns.begin(), all_columns.end()) : parse_columns(list);
    if (options.columns.size() > 1) options.preset = for_several_columns(options.preset);
  };
  flags::option(
      app, "--column", "upos|xpos|feats|lemma|ner|all", set_columns,
      "The tags to learn: a list such as upos,lemma, or just all for those that the data has")
      ->default_str("upos");
  flags::boolean(app, "--split,!--no-split", options.preset.splits,
                 "Learn to split text, if the data shows its spacing (default: by preset)");
  flags::boolean(app, "--crf,!--no-crf", options.crf,
                 "Choose the tags together, with a CRF (default: by preset and tags)");
  flags::whole_number(app, "--seed", options.seed, 0, UINT64_MAX, "Fixes the model, byte for byte");
  flags::boolean(app, "--resume", options.resume, "Continue from MODEL.checkpoint, if it is there");
  flags::boolean(app, "--distributed", c.distributed,
                 "Under mpirun, share the work; --batch-size is per rank");
  add_device_flags(app, c.device);
  add_architecture_flags(app, options.preset.architecture);
  add_recipe_flags(app, options.preset.recipe);
}

void add_flags(CLI::App& app, TagCommand& c) {
  flags::path(app, "--model", c.model_path, "A trained model", "MODEL")->required();
  add_input_flags(app, c.input);
  flags::choice(app, "--output-format", c.output_format,
                {{"conllu", OutputFormat::conllu},
                 {"columns", OutputFormat::columns},
                 {"jsonl", OutputFormat::jsonl}},
                "What to write (default: a table or JSON Lines as it came, or else conllu)");
  app.add_flag_callback(
         "--json", [&c] { c.output_format = OutputFormat::jsonl; },
         "The same as --output-format jsonl")
      ->excludes("--output-format");
  flags::boolean(app, "--probabilities", c.stream.predict.probabilities,
                 "Add each tag's probability");
  flags::whole_number(app, "--runners-up", c.stream.predict.runners_up, 0, 100,
                      "Also add so many of the next best tags, with their probabilities");
  flags::whole_number(app, "--batch-size", c.stream.batch_sentences, 1, very_many,
                      "Sentences to read before answering");
  add_device_flags(app, c.device);
  flags::boolean(app, "--int8", c.int8, int8_help);
  flags::paths(app, "FILE", c.paths, "The text to tag; - or nothing reads stdin");
}

void add_flags(CLI::App& app, EvalCommand& c) {
  flags::path(app, "--model", c.model_path, "A trained model", "MODEL")->required();
  flags::boolean(app, "--json", c.json, "Print one JSON object");
  flags::boolean(app, "--raw", c.raw, "Score from the treebank's text alone, as CoNLL 2018 did");
  flags::whole_number(app, "--confusions", c.confusions, 0, very_many,
                      "How many of the commonest confusions to list");
  add_tagged_input_flags(app, c.input);
  add_device_flags(app, c.device);
  flags::boolean(app, "--int8", c.int8, int8_help);
  flags::paths(app, "FILE", c.paths,
               "CoNLL-U, a table or JSON Lines, with gold tags; - reads stdin")
      ->required();
}

void add_flags(CLI::App& app, InfoCommand& c) {
  flags::path(app, "MODEL", c.path, "A trained model");
  flags::path(app, "--model", c.flagged_path, "The same, as the other commands take it", "MODEL");
  flags::boolean(app, "--json", c.json, "Print one JSON object");
}

void add_flags(CLI::App& app, ImportSpacyCommand& c) {
  flags::path(app, "--out", c.model_path, "Where to write the model", "MODEL")->required();
  flags::text(app, "--component", c.component, "Which tagger, if the pipeline has several");
  flags::path(app, "FOLDER", c.folder, "A pipeline's folder, or its installed package")->required();
}

void add_flags(CLI::App& app, ImportTransformerCommand& c) {
  flags::path(app, "--out", c.model_path, "Where to write the model", "MODEL")->required();
  flags::choice(app, "--column", c.column,
                {{"upos", Column::upos},
                 {"xpos", Column::xpos},
                 {"feats", Column::feats},
                 {"ner", Column::ner}},
                "Where its tags go (default: by what they are, or else xpos)");
  flags::path(app, "FOLDER", c.folder,
              "A token classifier's folder, or its name in the Hugging Face cache")
      ->required();
}

void add_flags(CLI::App& app, QuantizeCommand& c) {
  flags::path(app, "--model", c.source_path, "A trained model", "MODEL")->required();
  flags::path(app, "--out", c.model_path, "Where to write its 8-bit form", "MODEL")->required();
}

/// For each flag that a config file set, its place for messages: "file:line: name".
using ConfigPlaces = std::map<std::string, std::string>;

/// Must be added before the flags that it sets.
void add_config_flag(CLI::App& app, std::string& path, ConfigPlaces& places) {
  const auto read = [&](const std::string& text) {
    if (text.empty()) throw ValueError("the path is empty");
    std::vector<std::string> names, repeatable;
    for (const CLI::Option* flag : app.get_options()) {
      if (flag->get_allow_extra_args()) repeatable.push_back(flag->get_lnames().front());
      if (flag->get_configurable()) names.push_back(flag->get_lnames().front());
    }
    LineReader lines(path = text);
    try {
      for (const auto& [name, value] : read_config(lines, names, repeatable)) {
        CLI::Option* flag = app.get_option("--" + name);
        if (flag->count() > 0) continue;
        flag->add_result(value.text)->add_result(value.more);
        places["--" + name] = fmt::format("{}:{}: {}", lines.name(), value.line, name);
      }
    } catch (const FileError& error) {
      throw UsageError(error.what());
    }
  };
  flags::option(app, "--config", "FILE", read,
                "Read flags from lines of name = value; the command line wins")
      ->configurable(false);
}

/// Shows a switch as "--crf, --no-crf", and puts "(required)" and the default after the
/// description.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    if (is_positional) return option->get_name(true);
    std::vector<std::string> names;
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    return fmt::format("{}", fmt::join(names, ", "));
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
  std::string make_option_desc(const CLI::Option* option) const override {
    const std::string value = option->get_default_str();
    return option->get_description() + (option->get_required() ? " (required)" : "") +
           (value.empty() ? "" : " (default: " + value + ")");
  }
};

}  // namespace

std::optional<Command> parse_command_line(int argc, const char* const* argv) {
  CLI::App program("Trains and runs taggers of parts of speech, features, lemmas and entities.",
                   "autodiff-tagger");
  program.formatter(std::make_shared<HelpFormatter>());
  program.set_version_flag("--version",
                           fmt::format("autodiff-tagger {}.{}.{}", AUTODIFF_VERSION_MAJOR,
                                       AUTODIFF_VERSION_MINOR, AUTODIFF_VERSION_PATCH));
  program.require_subcommand(0, 1);  // so that a mistyped one is named in the error
  std::optional<Command> chosen;
  const auto add_command = [&](CLI::App* app, auto& command) {
    add_flags(*app, command);
    app->callback([&] { chosen = command; });
  };

  TrainCommand train;
  TagCommand tag;
  EvalCommand eval;
  InfoCommand info;
  ImportSpacyCommand import_spacy;
  ImportTransformerCommand import_transformer;
  QuantizeCommand quantize;
  ConfigPlaces config_places;
  CLI::App* train_app = program.add_subcommand("train", "Train a model on tagged text");
  add_config_flag(*train_app, train.options.config_path, config_places);
  add_flags(*train_app, train);
  train_app->callback([&] {
    for (const CLI::Option* flag : train_app->get_options()) {
      if (flag->count() == 0) continue;
      const std::string name = "--" + flag->get_lnames().front();
      train.given.insert(name);
      if (flag->get_group() == network_group) train.network_flags.push_back(name);
    }
    chosen = train;
  });
  add_command(program.add_subcommand(
                  "tag", "Tag CoNLL-U, a table, JSON Lines or plain text, and write it to stdout"),
              tag);
  add_command(program.add_subcommand("eval", "Score a model on a tagged file"), eval);
  add_command(program.add_subcommand("info", "Describe a model"), info);
  add_command(program.add_subcommand("import-spacy", "Turn a spaCy pipeline's tagger into a model"),
              import_spacy);
  add_command(program.add_subcommand("import-transformer",
                                     "Turn a Hugging Face token classifier into a model"),
              import_transformer);
  add_command(
      program.add_subcommand("quantize", "Write a model in 8 bits, at about a quarter of its size"),
      quantize);

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return std::nullopt;
  } catch (const CLI::RequiredError& error) {
    if (program.remaining_size(true) == 0) throw UsageError(error.what());
    throw UsageError(CLI::ExtrasError(program.remaining(true)).what());  // the likelier cause
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  } catch (const flags::BadValue& error) {
    const std::string& place = config_places.try_emplace(error.flag, error.flag).first->second;
    throw UsageError(place + ": " + error.what());
  }
  if (!chosen)
    throw UsageError(
        "a subcommand is required: train, tag, eval, info, import-spacy, import-transformer, "
        "quantize");
  return chosen;
}

}  // namespace tagger
