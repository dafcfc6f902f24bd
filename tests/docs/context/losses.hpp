extern ad::Tape tape;
extern ad::Model model;
extern ad::Var x;
extern ad::Tensor labels;
