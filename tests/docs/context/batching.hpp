extern std::vector<std::string> sentences;
extern ad::Ragged words, tags;
extern ad::Rng rng;
void train_on(const ad::Ragged& x, const ad::Ragged& y);
