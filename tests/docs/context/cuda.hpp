extern ad::Model model;
extern ad::Rng rng;
extern ad::Ragged words, tags;
