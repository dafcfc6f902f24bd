#pragma once

#include <string_view>

#include "tagger/text/line_reader.hpp"
#include "tagger/text/sentence_reader.hpp"

namespace tagger {

/// The format of input for which `options` name none. It looks at the first lines, without taking
/// them, only if the file's extension is that of a column file or of text.
InputFormat guess_format(LineReader& lines, const InputOptions& options);

/// Whether a line is a word of CoNLL-U, even one that has lost its tabs or a few columns.
bool resembles_conllu(std::string_view line);

}  // namespace tagger
