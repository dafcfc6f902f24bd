#pragma once

#include <string>
#include <string_view>

#include "text/line_reader.hpp"
#include "text/sentence_reader.hpp"

namespace autodiff::text {

/// The format of input for which `options` name none, by its name and its first lines. It does not
/// take them.
InputFormat guess_format(LineReader& lines, const InputOptions& options);

/// Whether a line is a word of CoNLL-U, even one that has lost its tabs or a few columns.
bool resembles_conllu(std::string_view line);

/// Whether a file's name says that it came from a spreadsheet.
bool is_called_csv(const std::string& name);

}  // namespace autodiff::text
