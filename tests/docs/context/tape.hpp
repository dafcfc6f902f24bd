extern std::vector<ad::Gradients> sets;
extern int thread;
extern ad::Adam adam;
