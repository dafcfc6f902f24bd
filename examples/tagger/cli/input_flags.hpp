#pragma once

#include "tagger/cli/flags.hpp"
#include "tagger/text/sentence_reader.hpp"

namespace tagger {

class TaggerModel;

/// Adds --input-format and the flags that say where the words and tags are, for a command that
/// reads any text.
void add_input_flags(Flags& flags, InputOptions& options);

/// The same for one that reads gold tags, which plain text cannot hold.
void add_tagged_input_flags(Flags& flags, InputOptions& options);

/// For InputOptions::on_choice: a line on stderr.
void report_choice(const std::string& choice);

/// The options with which a command reads for this model.
InputOptions for_model(InputOptions options, const TaggerModel& model);

}  // namespace tagger
