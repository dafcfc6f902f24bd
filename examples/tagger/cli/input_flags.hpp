#pragma once

#include "tagger/cli/flags.hpp"
#include "tagger/text/sentence_reader.hpp"

namespace tagger {

/// Adds --input-format, --word-column and --tag-column, for a command that reads any text.
void add_input_flags(Flags& flags, InputOptions& options);

/// The same for one that reads gold tags, which plain text cannot hold.
void add_tagged_input_flags(Flags& flags, InputOptions& options);

}  // namespace tagger
