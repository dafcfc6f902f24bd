extern ad::Ragged words, tags;
