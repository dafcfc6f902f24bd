#include "run.hpp"

#include <cmath>

#include "autodiff/tape/functional.hpp"

namespace autodiff::conformance {
namespace {

std::string input_label(const std::string& name) { return "input '" + name + "'"; }
std::string attribute_label(const std::string& name) { return "attribute '" + name + "'"; }

Index whole(double value, const std::string& name) {
  if (value != std::trunc(value) || std::abs(value) > 0x1p53) {
    throw BadCase(attribute_label(name) + " is not an integer");
  }
  return static_cast<Index>(value);
}

}  // namespace

Run::Run(const Case& source, DType dtype, Device device, Mode mode)
    : case_(source), dtype_(dtype), device_(device), tape_(mode) {
  for (const auto& [name, stored] : case_.inputs) {
    inputs_[name] = convert(stored);
    unread_.insert(input_label(name));
  }
  for (const auto& [name, value] : case_.attributes) unread_.insert(attribute_label(name));
}

Tensor Run::convert(const Tensor& stored) const {
  return stored.to(is_real(stored.dtype()) ? dtype_ : stored.dtype()).clone().to(device_);
}

Tensor Run::tensor(const std::string& name) {
  if (!has(name)) throw BadCase("the case has no " + input_label(name));
  unread_.erase(input_label(name));
  return inputs_.at(name);
}

Var Run::in(const std::string& name) {
  const Tensor value = tensor(name);
  if (tape_.mode() == Mode::infer || !is_real(value.dtype())) return tape_.input(value);
  if (!variables_.contains(name)) variables_[name] = tape_.variable(value);
  return variables_.at(name);
}

Var Run::ragged(const std::string& name) {
  const Var rows = in(name);
  return rows.with_layout(layout());
}

std::vector<Var> Run::list(const std::string& prefix) {
  std::vector<Var> items;
  while (has(prefix + std::to_string(items.size()))) {
    items.push_back(in(prefix + std::to_string(items.size())));
  }
  return items;
}

template <class T>
const T& Run::attribute(const std::string& name) {
  const auto found = case_.attributes.find(name);
  if (found == case_.attributes.end()) throw BadCase("the case has no " + attribute_label(name));
  const T* value = std::get_if<T>(&found->second);
  if (value == nullptr) throw BadCase(attribute_label(name) + " has the wrong type");
  unread_.erase(attribute_label(name));
  return *value;
}

double Run::number(const std::string& name) { return attribute<double>(name); }
Index Run::integer(const std::string& name) { return whole(number(name), name); }
bool Run::flag(const std::string& name) { return attribute<bool>(name); }
std::string Run::text(const std::string& name) { return attribute<std::string>(name); }

std::vector<double> Run::numbers(const std::string& name) {
  return attribute<std::vector<double>>(name);
}

std::vector<Index> Run::integers(const std::string& name) {
  std::vector<Index> values;
  for (const double value : numbers(name)) values.push_back(whole(value, name));
  return values;
}

bool Run::is_list(const std::string& name) const {
  return case_.attributes.contains(name) &&
         std::holds_alternative<std::vector<double>>(case_.attributes.at(name));
}

void Run::out_list(const std::string& prefix, std::span<const Var> values) {
  for (std::size_t k = 0; k < values.size(); ++k) out(prefix + std::to_string(k), values[k]);
}

void Run::require_all_read() const {
  if (!unread_.empty()) throw BadCase(case_.op + " takes no " + *unread_.begin());
}

Tensors Run::outputs() const {
  Tensors values;
  for (const auto& [name, output] : outputs_) {
    if (output.defined()) values[name] = output.value();
  }
  return values;
}

Tensors Run::backward() {
  std::vector<Seed> seeds;
  for (const auto& [name, gradient] : case_.output_gradients) {
    if (!outputs_.contains(name)) throw BadCase("dout." + name + " belongs to no output");
    seeds.push_back({outputs_.at(name), convert(gradient)});
  }
  tape_.backward(seeds);

  Tensors gradients;
  for (const auto& [name, variable] : variables_) gradients[name] = tape_.grad(variable);
  return gradients;
}

Run::Slopes Run::along_direction(const std::function<void(Run&)>& compute) {
  const auto listed = [&](const Tensors& names, const Tensors& stored) {
    std::vector<Tensor> list;
    for (const auto& [name, unused] : names) {
      if (!stored.contains(name)) throw BadCase("tin." + name + " belongs to no input");
      list.push_back(convert(stored.at(name)));
    }
    return list;
  };
  const auto named = [](const Tensors& names, const std::vector<Tensor>& list) {
    Tensors found;
    for (const auto& [name, unused] : names) found.emplace(name, list[found.size()]);
    return found;
  };
  const auto function = [&](std::span<const Var> moving) {
    variables_.clear();
    for (const auto& [name, unused] : case_.direction) {
      variables_.emplace(name, moving[variables_.size()]);
    }
    compute(*this);
    std::vector<Var> results;
    for (const auto& [name, unused] : case_.output_gradients) results.push_back(outputs_.at(name));
    return results;
  };
  const auto x = listed(case_.direction, case_.inputs);
  const auto v = listed(case_.direction, case_.direction);
  const auto dy = listed(case_.output_gradients, case_.output_gradients);
  const auto gradient = [&](std::span<const Var> moving) {
    return vjp(function, moving, dy).second;
  };
  return {named(case_.output_gradients, jvp(function, x, v).second),
          named(case_.direction, jvp(gradient, x, v).second),
          named(case_.direction, vjp(gradient, x, v).second)};
}

}  // namespace autodiff::conformance
