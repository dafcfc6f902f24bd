// Tags sentences on several threads with one model of autodiff-tagger's.
//
//   example-embed_tagger [MODEL]

#include <autodiff/tagger.hpp>
#include <future>
#include <iostream>

int main(int argc, char** argv) try {
  const autodiff::Tagger tagger(argc > 1 ? argv[1] : "tests/tagger/format-1.safetensors");
  const std::vector<std::vector<std::string>> sentences{{"The", "dog", "is", "here", "."},
                                                        {"Ducks", "often", "duck"}};
  std::vector<std::future<std::vector<autodiff::Tagger::TaggedWord>>> answers;
  answers.reserve(sentences.size());
  for (const auto& words : sentences) {
    answers.push_back(std::async(std::launch::async, [&] { return tagger.tag(words); }));
  }
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    auto form = sentences[i].begin();
    for (const auto& word : answers[i].get()) {
      std::cout << *form++ << '\t' << word.tag << '\t' << word.probability << '\n';
    }
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
