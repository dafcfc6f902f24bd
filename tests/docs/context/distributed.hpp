extern ad::Model model;
extern ad::Ragged words, tags;
