#pragma once

#include "tagger/model/spacy_features.hpp"
#include "tagger/spacy/folder.hpp"

namespace tagger::spacy {

/// The words whose NORM is not their lower case: those that spaCy has for every language, and
/// over them the pipeline's own lexeme_norm table, if it has one.
IdMap read_norms(const Folder& folder);

}  // namespace tagger::spacy
