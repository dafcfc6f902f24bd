#include "autodiff/ops/einsum.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

Call summing(const char* equation) {
  return [=](Inputs in) { return einsum(equation, in); };
}

const Family family("einsum", [](Samples& s) {
  const auto draw = [&](std::initializer_list<Shape> shapes) {
    std::vector<Var> operands;
    for (const Shape& shape : shapes) operands.emplace_back(s.draw(shape));
    return operands;
  };
  const auto accept = [&](const char* equation, std::initializer_list<Shape> shapes) {
    s.accept({equation, summing(equation), draw(shapes)});
  };
  accept("ji,kj", {{3, 2}, {4, 3}});
  accept("bhqd,bhkd->bqhk", {{2, 2, 3, 4}, {2, 1, 2, 4}});
  accept("bi,ijk,bj->bk", {{2, 3}, {3, 2, 4}, {2, 2}});
  accept("...ii,...j->j...", {{2, 3, 3}, {3, 1, 2}});
  accept("ij,jk", {{2, 0}, {0, 3}});

  const auto dotted = [](Inputs in) { return dot(in[0], in[1]); };
  const auto crossed = [](Inputs in) { return cross(in[0], in[1]); };
  const auto spanned = [](Inputs in) { return outer(in[0], in[1]); };
  const auto traced = [](Inputs in) { return trace(in[0], 1); };
  s.accept({"dot", dotted, draw({{2, 3}, {2, 3, 2}})});
  s.accept({"outer", spanned, draw({{2, 3}, {4}})});
  s.accept({"trace", traced, draw({{2, 3, 4}})});
  s.accept({"cross", crossed, draw({{4, 3}, {3}})});
  s.accept({"kron", [](Inputs in) { return kron(in[0], in[1]); }, draw({{2, 3}, {2, 1, 2}})});

  const auto reject = [&](const char* message, const char* equation,
                          std::initializer_list<Shape> shapes) {
    s.reject({std::string("einsum: ") + message, summing(equation), draw(shapes)});
  };
  reject("'ij,jk' has subscripts for 2 operands, but there are 1", "ij,jk", {{2, 2}});
  reject("'' has subscripts for 1 operands, but there are 0", "", {});
  reject("operand 0 is [2], but 'ij' names 2 axes", "ij", {{2}});
  reject("operand 0 is [2, 2], but 'i' names 1 axes", "i", {{2, 2}});
  reject("'j' has size 4 in operand 1, but 3 in an earlier one", "ij,j", {{2, 3}, {4}});
  reject("axis -1 of '...' has size 3 in operand 1", "...,...", {{2}, {3}});
  reject("operand 0 is [1, 3], so it has no diagonal along 'i'", "ii", {{1, 3}});
  reject("no operand has the output's 'k'", "i->k", {{2}});
  reject("the output has 'i' twice", "i->ii", {{2}});
  reject("the subscripts 'i1' must be letters", "i1", {{2, 2}});
  reject("the subscripts '...i...' must be letters", "...i...", {{2}});
  reject("the subscripts 'i->i' must be letters", "i->i->i", {{2}});
  s.reject({"dot: the inner sizes", dotted, draw({{2, 1}, {2, 3, 2}})});
  s.reject({"outer: an operand is a scalar", spanned, draw({{}, {2}})});
  s.reject({"trace: ", traced, draw({{2}})});
  s.reject({"cross: axis -1 must have size 3", crossed, draw({{2}, {2}})});
});

}  // namespace
}  // namespace autodiff::test
