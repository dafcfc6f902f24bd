#pragma once

// Lemmas as a network learns them. Neither function does anything if the corpus has no lemmas.

#include "tagger/model/spacy_features.hpp"
#include "tagger/training/corpus.hpp"

namespace tagger {

/// Replaces each lemma with the edit script that makes it from its word.
void lemmas_to_scripts(Corpus& corpus);

/// After that, brings Lexicon::lemmas up to date with the corpus's words.
void remember_lemmas(const Corpus& corpus, IdMap& known);

}  // namespace tagger
