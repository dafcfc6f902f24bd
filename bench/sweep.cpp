// Times the cases that harness/cases.py makes, one to a line of the file, on one thread.
// peers/sweep.py is the same work in PyTorch.
//
//   bench-sweep SECONDS_FOR_EACH FILE

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "calls.hpp"

namespace {

namespace ad = autodiff;
using ad::DType, ad::Index, ad::Tensor, ad::Var;
using Sizes = std::vector<Index>;

// The real operands, and what else an op may need.
struct Arguments {
  std::vector<Var> x;
  Var selector;  // a condition or indices
  std::vector<int> axes;
  Sizes range;  // start, stop and step
};

using Op = Var (*)(const Arguments&);

Op find_op(const std::string& name) {
  using A = const Arguments&;
  static const std::map<std::string, Op> ops{
      {"add", [](A a) { return a.x[0] + a.x[1]; }},
      {"sub", [](A a) { return a.x[0] - a.x[1]; }},
      {"mul", [](A a) { return a.x[0] * a.x[1]; }},
      {"div", [](A a) { return a.x[0] / a.x[1]; }},
      {"less", [](A a) { return a.x[0] < a.x[1]; }},
      {"maximum", [](A a) { return ad::maximum(a.x[0], a.x[1]); }},
      {"where", [](A a) { return ad::where(a.selector, a.x[0], a.x[1]); }},
      {"sum", [](A a) { return ad::sum(a.x[0], a.axes); }},
      {"mean", [](A a) { return ad::mean(a.x[0], a.axes); }},
      {"max", [](A a) { return ad::max(a.x[0], a.axes); }},
      {"argmax", [](A a) { return ad::argmax(a.x[0], a.axes[0]); }},
      {"logsumexp", [](A a) { return ad::logsumexp(a.x[0], {.axis = a.axes[0]}); }},
      {"softmax", [](A a) { return ad::softmax(a.x[0], {.axis = a.axes[0]}); }},
      {"transpose", [](A a) { return ad::transpose(a.x[0], a.axes); }},
      {"slice",
       [](A a) {
         return ad::slice(
             a.x[0],
             {.axis = a.axes[0], .start = a.range[0], .stop = a.range[1], .step = a.range[2]});
       }},
      {"take", [](A a) { return ad::take(a.x[0], a.selector); }},
      {"gather", [](A a) { return ad::gather(a.x[0], a.axes[0], a.selector); }},
      {"matmul", [](A a) { return ad::matmul(a.x[0], a.x[1]); }},
      {"affine", [](A a) { return ad::affine(a.x[0], a.x[1], a.x[2]); }},
  };
  return ops.at(name);
}

Tensor noise(int stream, const ad::Shape& shape) {
  Tensor result = ad::empty(shape, DType::f64);
  const auto values = result.write<double>();
  for (Index i = 0; i < values.size(); ++i) values[i] = bench::noise(stream, i);
  return result;
}

Arguments make_arguments(const nlohmann::json& spec, DType type) {
  Arguments made{{}, {}, spec.value("axes", std::vector<int>{}), spec.value("range", Sizes{})};
  for (const Sizes& sizes : spec.at("shapes").get<std::vector<Sizes>>()) {
    const int stream = static_cast<int>(made.x.size());
    const int shift = spec.at("op") == "div" ? 2 * stream : 0;  // keeps a divisor from 0
    made.x.emplace_back((noise(stream, ad::Shape(sizes)) + shift).to(type));
  }
  if (spec.contains("condition")) {
    made.selector = noise(2, ad::Shape(spec.at("condition").get<Sizes>())) > 0;
  } else if (spec.contains("indices")) {
    const Tensor shares = (noise(1, ad::Shape(spec.at("indices").get<Sizes>())) + 1) / 2;
    made.selector = (shares * made.x[0].shape()[made.axes[0]]).to(DType::i64);
  }
  return made;
}

// As a training step does, so that no product reuses weights packed in the last call.
void count_as_changed(Tensor x) {
  if (x.dtype() == DType::f32) {
    (void)x.write<float>();
  } else {
    (void)x.write<double>();
  }
}

bench::Call make_call(const nlohmann::json& spec) {
  const DType type = spec.at("type") == "float32" ? DType::f32 : DType::f64;
  const Op op = find_op(spec.at("op"));
  const Arguments constants = make_arguments(spec, type);
  if (!spec.at("backward")) return [=] { return bench::Results{op(constants).value()}; };
  std::vector<Tensor> point;
  point.reserve(constants.x.size());
  for (const Var& x : constants.x) point.push_back(x.value());
  const auto function = [=](std::span<const Var> x) {
    Arguments tracked = constants;
    tracked.x.assign(x.begin(), x.end());
    return op(tracked);
  };
  return [=, dy = noise(2, op(constants).shape()).to(type)] {
    for (const Tensor& x : point) count_as_changed(x);
    auto [y, results] = ad::vjp(function, point, dy);
    results.insert(results.begin(), y);
    return results;
  };
}

}  // namespace

int main(int argc, char** argv) {
  std::ifstream file(argc == 3 ? argv[2] : "");
  if (!file) {
    fmt::print(stderr, "usage: bench-sweep SECONDS_FOR_EACH FILE\n");
    return 2;
  }
  bench::use_one_thread();
  for (std::string line; std::getline(file, line);) {
    const auto spec = nlohmann::json::parse(line);
    bench::report(spec.at("name"), make_call(spec), std::stod(argv[1]));
  }
}
