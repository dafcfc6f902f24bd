extern ad::Model model;
extern ad::Adam adam;
extern ad::Rng rng;
extern ad::Ragged words, tags;
extern std::string data_checksum;
extern ad::Index epochs;
