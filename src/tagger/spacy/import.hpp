#pragma once

#include <string>

#include "tagger/model/tagger_model.hpp"
#include "tagger/spacy/folder.hpp"

namespace tagger::spacy {

struct ImportOptions {
  /// The tagger to take. Empty: the pipeline's only one, or else the one called "tagger".
  std::string component;
};

/// A model that gives the tags of a spaCy pipeline's tagger, for the XPOS column. A pipeline that
/// is damaged or unsupported is a FileError, which names the file and the setting.
TaggerModel import_pipeline(const Folder& folder, const ImportOptions& options = {});

}  // namespace tagger::spacy
