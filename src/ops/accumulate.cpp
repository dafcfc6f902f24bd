#include "autodiff/ops/accumulate.hpp"

#include "kernels/accumulate.hpp"
#include "ops/check.hpp"

namespace autodiff {

void AccumulateOps::accumulate(const Tensor& source, Into destination, double scale) {
  if (!destination) return;
  const Check check("accumulate");
  check.real("the source", source);
  destination = check.prepare("the destination", destination, source);
  kernels<AccumulateKernels>(source.device()).accumulate(source, scale, destination);
}

}  // namespace autodiff
