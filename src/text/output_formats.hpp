#pragma once

// The formats behind append_tagged, which has checked the guesses.

#include <string>

#include "text/sentence_writer.hpp"

namespace autodiff::text {

void append_conllu(std::string& out, const Sentence& sentence, Tagging tagging,
                   const OutputOptions& options);
void append_columns(std::string& out, const Sentence& sentence, Tagging tagging,
                    const OutputOptions& options);
void append_json_line(std::string& out, const Sentence& sentence, Tagging tagging,
                      const OutputOptions& options);

/// Throws ValueError if it cannot stand between tabs.
std::string_view checked_form(const Sentence& sentence, std::size_t word);

/// With four decimals, in any locale.
void append_probability(std::string& out, float probability);

}  // namespace autodiff::text
