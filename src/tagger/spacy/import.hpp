#pragma once

#include <string>

#include "tagger/spacy/folder.hpp"
#include "tagger/tagger_model.hpp"

namespace tagger::spacy {

/// A model that gives the tags of a spaCy pipeline's tagger, for the XPOS column. A pipeline that
/// is damaged or unsupported is a FileError, which names the file and the setting. An empty
/// `component` stands for the pipeline's only tagger, or else for the one called "tagger".
TaggerModel import_pipeline(const Folder& folder, const std::string& component = {});

}  // namespace tagger::spacy
