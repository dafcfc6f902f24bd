#include "autodiff/layers/quantize.hpp"

#include "core/int8_weights.hpp"
#include "ops/check.hpp"
#include "tape/gradient.hpp"

namespace autodiff {
namespace {

bool is_worth_rounding(std::string_view path, const Tensor& value) {
  const std::string_view name = path.substr(path.rfind('.') + 1);
  return (name == "weight" || name.starts_with("weight_")) && value.rank() >= 2 &&
         value.shape(-1) >= 16 && value.size() >= 1024;
}

}  // namespace

void quantize(const Model& model) {
  const Check check("quantize");
  std::vector<std::pair<Parameter, Tensor>> chosen;
  for (const auto& [path, parameter] : model.named_parameters()) {
    const Tensor& value = parameter.value();
    check.dtype(path, value, DType::f32);
    if (!is_worth_rounding(path, value) || int8::scales_of(value).defined()) continue;
    const Tensor scales = int8::choose_scales(value.to(Device::cpu()));
    if (!scales.defined()) check.fail<ValueError>("{} has a value that is not finite", path);
    chosen.emplace_back(parameter, scales);
  }
  for (const auto& [parameter, scales] : chosen) {
    const Tensor& value = parameter.value();
    const Tensor rounded = int8::rounded(value.to(Device::cpu()), scales);
    detail::ParameterAccess::load(parameter, int8::moved(rounded, value.device()));
  }
}

}  // namespace autodiff
