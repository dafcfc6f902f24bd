extern ad::Tape tape;
extern ad::Ragged tags;
extern ad::Index n_tags;
