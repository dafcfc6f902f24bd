#pragma once

// Behind open_sentences: how the format is guessed, and a reader for each.

#include "text/sentence_reader.hpp"

namespace autodiff::text {

/// The format of input for which `options` name none, by its name and its first lines. It does not
/// take them.
InputFormat guess_format(LineReader& lines, const InputOptions& options);

/// Whether a line is a word of CoNLL-U, even one that has lost its tabs or a few columns.
bool resembles_conllu(std::string_view line);

/// Whether a file's name says that it came from a spreadsheet.
bool is_called_csv(const std::string& name);

std::unique_ptr<SentenceReader> open_conllu(LineReader lines, const InputOptions& options = {});
std::unique_ptr<SentenceReader> open_table(LineReader lines, const InputOptions& options);
std::unique_ptr<SentenceReader> open_json_lines(LineReader lines, const InputOptions& options);
std::unique_ptr<SentenceReader> open_tokenized_text(LineReader lines);
std::unique_ptr<SentenceReader> open_untokenized_text(LineReader lines, InputFormat format,
                                                      const InputOptions& options);

}  // namespace autodiff::text
