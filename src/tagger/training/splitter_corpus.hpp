#pragma once

#include "tagger/splitter/splitter_spec.hpp"
#include "tagger/training/corpus.hpp"
#include "tagger/training/spaced_text.hpp"

namespace tagger {

/// Adds what the text shows to `orthography`, and returns the text as tagged pieces, with the
/// columns of a SplitterSpec. Each of its sequences is a sentence amid a few unlabelled pieces of
/// its neighbours, so it has about as many as the treebank.
Corpus splitter_corpus(const SpacedText& text, Orthography& orthography);

}  // namespace tagger
