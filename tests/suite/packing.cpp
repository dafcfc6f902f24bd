#include "autodiff/ops/packing.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

std::vector<Var> list(Inputs in) { return {in.begin(), in.end()}; }

const Family family("packing", [](Samples& s) {
  const std::vector<Var> sequences{s.draw({2, 3}), s.draw({0, 3}), s.draw({4, 3})};
  const auto padded = [](Inputs in) { return pad(list(in), 3); };
  const auto inserted = [](Inputs in) { return insert_into({4, 5, 3}, list(in)); };
  const auto unflattened = [](Inputs in) { return unflatten(in[0], {2, 0, 1}, 2); };
  const auto unpadded = [](Inputs in) { return unpad(in[0], {2, 0, 3}); };
  s.accept({"flatten", [](Inputs in) { return flatten(list(in), {.pad = 2}); }, sequences});
  s.accept({"unflatten", unflattened, {s.draw({9, 2})}});
  s.accept({"pad", padded, sequences});
  s.accept({"pad, ragged", [](Inputs in) { return pad(in[0]); }, {s.ragged({1, 0, 3}, 2)}});
  s.accept({"unpad", unpadded, {s.draw({3, 4, 2})}});
  s.accept({"insert_into", inserted, sequences});
  s.accept({"list2padded", [](Inputs in) { return list2padded(list(in)).data; }, sequences});
  s.accept(
      {"padded2list", [](Inputs in) { return padded2list(list2padded(list(in))); }, sequences});

  s.reject({"at least one sequence", padded, {}});
  s.reject({"the sequences do not agree", padded, {s.draw({2, 3}), s.draw({2, 4})}});
  s.reject({"round_to must be at least 1", [](Inputs in) { return pad(list(in), 0); }, sequences});
  s.reject({"need 9 rows", unflattened, {s.draw({8, 2})}});
  s.reject({"does not hold 3 sequences of up to 3 rows", unpadded, {s.draw({3, 2, 2})}});
  s.reject({"do not fit into [4, 5, 3]", inserted, {s.draw({6, 3})}});
  s.reject({"each of the 2 sequences once",
            [](Inputs in) {
              return padded2list({in[0], {}, tensor({1, 1}), tensor({0, 0})});
            },
            {s.draw({1, 2, 2})}});
});

}  // namespace
}  // namespace autodiff::test
