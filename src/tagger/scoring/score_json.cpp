#include "tagger/scoring/score_json.hpp"

namespace tagger {

JsonObject to_json(const Matches& matches) {
  return JsonObject()
      .add("support", matches.gold)
      .add("guessed", matches.guessed)
      .add("correct", matches.correct)
      .add("precision", Fixed{matches.precision()})
      .add("recall", Fixed{matches.recall()})
      .add("f1", Fixed{matches.f1()});
}

JsonObject to_json(const Score& score, bool with_unseen) {
  JsonObject object;
  object.add("words", score.words)
      .add("correct", score.correct)
      .add("accuracy", Fixed{score.accuracy()});
  if (with_unseen) {
    object.add("unseen_words", score.unseen_words).add("unseen_correct", score.unseen_correct);
    if (score.unseen_words > 0) {
      object.add("unseen_accuracy", Fixed{score.unseen_accuracy()});
    } else {
      object.add("unseen_accuracy", nullptr);
    }
  }
  if (score.entities) object.add("entities", to_json(*score.entities));
  return object;
}

}  // namespace tagger
