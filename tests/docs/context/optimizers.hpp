extern ad::Model model, encoder;
extern ad::Rng rng;
extern std::vector<std::string> sentences;
extern ad::Tensor inputs, labels;
extern double dev_accuracy;
ad::Var loss_of(ad::Tape& tape, const ad::Batch<std::vector<std::string>>& batch);
