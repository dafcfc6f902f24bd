#include "autodiff/core/print.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"

namespace autodiff {
namespace {

/// Stands for an element in the text of brackets, until the width of all is known.
constexpr char placeholder = '#';

/// The brackets of a tensor, and the positions of the elements that show in them.
struct Outline {
  void add(const Shape& shape, int axis, Index block, Index edge_items) {
    if (axis == shape.rank()) {
      text += placeholder;
      shown.push_back(block);
      return;
    }
    const int inner_axes = shape.rank() - 1 - axis;
    const std::string gap =
        inner_axes == 0 ? " " : std::string(inner_axes, '\n') + std::string(axis + 1, ' ');
    text += '[';
    for (Index i = 0; i < shape[axis]; ++i) {
      if (i > 0) text += gap;
      if (i == edge_items && shape[axis] - edge_items > edge_items) {
        text += "..." + gap;
        i = shape[axis] - edge_items;
      }
      add(shape, axis + 1, block * shape[axis] + i, edge_items);
    }
    text += ']';
  }

  std::string text;
  std::vector<Index> shown;
};

/// One notation and one number of decimals for all, so that the points line up.
std::vector<std::string> format_reals(const std::vector<double>& values, int precision) {
  const bool scientific = std::any_of(values.begin(), values.end(), [&](double value) {
    const double size = std::abs(value);
    return std::isfinite(size) && (size >= 1e8 || (size > 0 && size < std::pow(10.0, -precision)));
  });
  const auto format = [&](double value, int decimals) -> std::string {
    if (std::isnan(value)) return "nan";
    return scientific ? fmt::format("{:#.{}e}", value, decimals)
                      : fmt::format("{:#.{}f}", value, decimals);
  };
  int decimals = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const std::string text = format(value, precision);
    const std::size_t last = text.substr(0, text.find('e')).find_last_not_of('0');
    decimals = std::max(decimals, static_cast<int>(last - text.find('.')));
  }
  std::vector<std::string> cells(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) cells[i] = format(values[i], decimals);
  return cells;
}

std::vector<std::string> format_cells(const Tensor& host, const std::vector<Index>& shown,
                                      int precision) {
  std::vector<double> reals;
  std::vector<std::string> others;
  with_any_type(host.dtype(), [&]<class T>(T) {
    for (const Index position : shown) {
      if constexpr (std::is_floating_point_v<T>) {
        reals.push_back(input<T>(host)[position]);
      } else {
        others.push_back(fmt::format("{}", input<T>(host)[position]));
      }
    }
  });
  return is_real(host.dtype()) ? format_reals(reals, precision) : others;
}

}  // namespace

std::string to_string(const Tensor& tensor, const PrintOptions& options) {
  if (options.precision < 0 || options.precision > 20 || options.edge_items < 1) {
    fail<ValueError>("to_string: precision must be from 0 to 20, and edge_items at least 1");
  }
  if (!tensor.defined()) return "undefined";
  if (tensor.size() == 0) return fmt::format("[] of shape {}", tensor.shape());
  Outline outline;
  outline.add(tensor.shape(), 0, 0,
              tensor.size() > options.threshold ? options.edge_items : tensor.size());
  const auto cells = format_cells(tensor.to(Device::cpu()), outline.shown, options.precision);
  std::size_t width = 0;
  for (const std::string& cell : cells) width = std::max(width, cell.size());
  std::string text;
  auto cell = cells.begin();
  for (const char symbol : outline.text) {
    text += symbol == placeholder ? fmt::format("{:>{}}", *cell++, width) : std::string(1, symbol);
  }
  return text;
}

std::string to_string(const Ragged& batch, const PrintOptions& options) {
  return to_string(batch.data(), options) + "\nlengths " +
         to_string(tensor(batch.layout().lengths()), options);
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << to_string(tensor);
}

std::ostream& operator<<(std::ostream& out, const Ragged& batch) { return out << to_string(batch); }

}  // namespace autodiff
