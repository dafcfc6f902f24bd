extern ad::Var x;
extern ad::RecurrentState start;
