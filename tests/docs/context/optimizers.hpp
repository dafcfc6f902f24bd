extern ad::Model model, encoder;
extern ad::Rng rng;
extern ad::Ragged words, tags;
extern double dev_accuracy;
extern ad::Tensor x, y;
