extern ad::Tape tape;
extern ad::Ragged words;
