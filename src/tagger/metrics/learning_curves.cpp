#include "tagger/metrics/learning_curves.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <optional>
#include <vector>

#include "tagger/common.hpp"
#include "tagger/metrics/axis.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

// In pixels. Panels lie one below the other, each with its plot inside these margins.
constexpr int picture_width = 720;
constexpr int title_height = 40;
constexpr int panel_height = 270;
constexpr int left = 76;
constexpr int right = picture_width - 32;
constexpr int top = 40;
constexpr int bottom = panel_height - 48;

constexpr std::size_t max_dots = 60;
constexpr int max_title_length = 50;

// The picture brings its own background, so it can be read on a page of any colour.
constexpr std::string_view style = R"(<style>
text { font: 13px sans-serif; fill: #24292f }
.title { font-size: 16px; font-weight: bold }
.heading { font-weight: bold }
.paper { fill: #ffffff }
.grid { stroke: #dde1e6 }
.loss { color: #0b62c4 }
.dev { color: #b8500a }
polyline, .best { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round }
.dot { fill: currentColor }
@media (prefers-color-scheme: dark) {
  text { fill: #e2e6ea }
  .paper { fill: #16191d }
  .grid { stroke: #363c44 }
  .loss { color: #6cb2ff }
  .dev { color: #ffa65c }
}
</style>
)";

struct Point {
  double epoch;
  double value;
};

struct Panel {
  std::string_view style_class;
  std::string heading{};
  std::string note{};
  std::string_view unit{};
  double min_step;
  std::vector<Point> points{};
  std::optional<Point> best{};
};

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char byte : printable(text)) {
    switch (byte) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      default: escaped += byte;
    }
  }
  return escaped;
}

Panel loss_panel(std::span<const EpochMetrics> epochs) {
  constexpr double max_loss = 1e100;  // leaves out NaN and infinity too
  Panel panel{.style_class = "loss", .heading = "Training loss per word", .min_step = 1e-4};
  for (const EpochMetrics& metrics : epochs) {
    if (!(std::abs(metrics.loss) < max_loss)) continue;
    panel.points.push_back({static_cast<double>(metrics.epoch), metrics.loss});
  }
  if (!epochs.empty()) panel.note = fmt::format("last {:.4g}", epochs.back().loss);
  return panel;
}

Panel dev_panel(std::span<const EpochMetrics> epochs) {
  Panel panel{.style_class = "dev", .unit = "%", .min_step = 0.01};
  for (const EpochMetrics& metrics : epochs) {
    if (!metrics.dev) continue;
    const Point point{static_cast<double>(metrics.epoch), 100 * metrics.dev->headline()};
    panel.points.push_back(point);
    panel.heading = metrics.dev->headline_is_f1() ? "Dev entity F1" : "Dev accuracy";
    if (!metrics.best) continue;
    panel.best = point;
    panel.note = fmt::format("best {:.2f}%, at epoch {}", point.value, metrics.epoch);
  }
  return panel;
}

Axis axis_of(std::span<const Point> points, double Point::*coordinate, double min_step) {
  if (points.empty()) return {0, 1, min_step};
  const auto [least, most] = std::ranges::minmax(points, {}, coordinate);
  return {least.*coordinate, most.*coordinate, min_step};
}

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     text);
}

/// Draws one panel, with its own top left corner at the origin.
class Plot {
 public:
  Plot(const Panel& panel, const Axis& epochs)
      : panel_(panel),
        epochs_(epochs),
        values_(axis_of(panel.points, &Point::value, panel.min_step)) {}

  [[nodiscard]] std::string svg() const {
    return fmt::format("<text class='heading' x='{}' y='{}'>{}</text>\n", left, top - 16,
                       panel_.heading) +
           label(right, top - 16, "end", panel_.note) + grid() + curve();
  }

 private:
  [[nodiscard]] double x(double epoch) const {
    return std::lerp(left, right, epochs_.place(epoch));
  }
  [[nodiscard]] double y(double value) const {
    return std::lerp(bottom, top, values_.place(value));
  }

  [[nodiscard]] std::string grid() const {
    std::string svg;
    for (const double value : values_.ticks()) {
      svg += fmt::format("<path class='grid' d='M{} {:.1f}H{}'/>\n", left, y(value), right);
      svg += label(left - 10, y(value) + 4, "end", values_.label(value).append(panel_.unit));
    }
    for (const double epoch : epochs_.ticks()) {
      svg += fmt::format("<path class='grid' d='M{:.1f} {}V{}'/>\n", x(epoch), top, bottom);
      svg += label(x(epoch), bottom + 20, "middle", epochs_.label(epoch));
    }
    return svg + label((left + right) / 2.0, bottom + 38, "middle", "Epoch");
  }

  [[nodiscard]] std::string circle(Point point, std::string_view style_class, int radius) const {
    return fmt::format("<circle class='{}' cx='{:.1f}' cy='{:.1f}' r='{}'/>\n", style_class,
                       x(point.epoch), y(point.value), radius);
  }

  [[nodiscard]] std::string curve() const {
    std::string corners;
    std::string marks;
    for (const Point& point : panel_.points) {
      corners += fmt::format("{:.1f},{:.1f} ", x(point.epoch), y(point.value));
      if (panel_.points.size() <= max_dots) marks += circle(point, "dot", 3);
    }
    if (panel_.best) marks += circle(*panel_.best, "best", 7);
    return fmt::format("<polyline points='{}'/>\n{}", corners, marks);
  }

  const Panel& panel_;
  const Axis& epochs_;
  Axis values_;
};

}  // namespace

std::string draw_learning_curves(std::span<const EpochMetrics> epochs, std::string_view title) {
  std::vector<Panel> panels{loss_panel(epochs)};
  if (Panel dev = dev_panel(epochs); !dev.points.empty()) panels.push_back(std::move(dev));
  std::int64_t last_epoch = 1;
  for (const EpochMetrics& metrics : epochs) last_epoch = std::max(last_epoch, metrics.epoch);
  const Axis epoch_axis(1, static_cast<double>(last_epoch), 1);

  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "role='img'>\n<title>Learning curves of {2}</title>\n{3}"
      "<rect class='paper' width='{0}' height='{1}' rx='8'/>\n"
      "<text class='title' x='{4}' y='30'>{5}</text>\n",
      picture_width, title_height + panels.size() * panel_height, xml_text(title), style, left,
      xml_text(shortened(title, max_title_length)));
  for (int offset = title_height; const Panel& panel : panels) {
    svg += fmt::format("<g class='{}' transform='translate(0 {})'>\n{}</g>\n", panel.style_class,
                       offset, Plot(panel, epoch_axis).svg());
    offset += panel_height;
  }
  return svg + "</svg>\n";
}

bool holds_learning_curves(const std::string& path) {
  std::string start(256, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.starts_with("<svg ") &&
         start.find("role='img'>\n<title>Learning curves of ") != std::string::npos;
}

}  // namespace tagger
