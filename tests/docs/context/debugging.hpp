extern ad::Model model;
extern ad::Ragged batch;
