#pragma once

// The readers behind open_sentences.

#include "text/sentence_reader.hpp"

namespace autodiff::text {

std::unique_ptr<SentenceReader> open_conllu(LineReader lines, const InputOptions& options = {});
std::unique_ptr<SentenceReader> open_table(LineReader lines, const InputOptions& options);
std::unique_ptr<SentenceReader> open_json_lines(LineReader lines, const InputOptions& options);
std::unique_ptr<SentenceReader> open_tokenized_text(LineReader lines);
std::unique_ptr<SentenceReader> open_raw_text(LineReader lines);

}  // namespace autodiff::text
