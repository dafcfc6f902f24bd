extern ad::Model model;
extern std::string path;
ad::Model make_model(int width);
