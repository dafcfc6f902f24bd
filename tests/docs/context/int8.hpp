extern ad::Model model;
extern ad::Tensor x;
