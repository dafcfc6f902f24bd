// A central difference is off by O(h^2) for curvature, and by O(1/h) for rounding. The gap between
// the one-sided differences shrinks with h, except at a kink. No one step suits every function, so
// the ladder is searched for one at which rounding is small and the claim is met, which is hardly
// chance. If there is none, the best estimate of the slope decides, with its error.

#include "testing/judge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace autodiff {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

// A gap below this share of the slope is ordinary curvature.
constexpr double smooth_gap = 1e-3;

// Where rounding allows no better, an estimate with this relative error still judges a claim.
constexpr double coarsest_verdict = 1e-3;

// Rounding that the outputs do not show, as a share of the largest slope or of a slope of 1.
constexpr double hidden_rounding = 1e-12;

// A slope that cannot be measured is let pass if it is known to be below this.
constexpr double negligible_slope = 1e-9;

/// A rung's slope, with an error that its two neighbours and rounding account for.
struct Estimate {
  Slopes slopes;
  double error = std::numeric_limits<double>::infinity();

  [[nodiscard]] double value() const { return slopes.central(); }
  [[nodiscard]] bool is_settled() const { return error < std::abs(value()) / 2; }
  [[nodiscard]] bool overlaps(const Estimate& other) const {
    return std::abs(value() - other.value()) <= error + other.error;
  }
};

bool is_jump(const Slopes& coarse, const Slopes& fine) { return fine.gap() > 2 * coarse.gap(); }

class Judge {
 public:
  Judge(const Claim& claim, Differences& differences, const GradientCheckOptions& options)
      : claim_(claim),
        ladder_(differences),
        tolerance_(options.relative_tolerance),
        slack_(options.absolute_tolerance * claim.length),
        top_(std::max(2, ladder_.rung_of(0.3 * std::max(1.0, 1 / claim.length)))),
        bottom_(std::min(-2, ladder_.rung_of(claim.moves_zeros ? 1e-40 : 2e-15))) {}

  Judgement run() {
    const Slopes first = ladder_.at(0);
    if (!std::isfinite(claim_.slope)) return {Verdict::wrong, first};
    if (first.is_flat() && claim_.slope == 0 ? is_truly_flat() : is_met_smoothly(first)) {
      return {Verdict::agrees, first};
    }
    const int clear = std::min(first_clear_rung(first), top_);
    if (is_met_smoothly(ladder_.at(clear)) && agrees_within_rounding(first)) {
      return {Verdict::agrees, first};
    }
    if (const auto slopes = descend()) return {Verdict::agrees, *slopes};
    if (const auto judgement = ascend(std::max(1, clear - 8))) return *judgement;
    if (kink_) return {Verdict::kink, *kink_};
    const Judgement judgement = by_best_estimate();
    const bool is_too_near_a_kink = judgement.verdict == Verdict::unjudged && kink_nearby_;
    return is_too_near_a_kink ? Judgement{Verdict::kink, *kink_nearby_} : judgement;
  }

 private:
  [[nodiscard]] double size(const Slopes& slopes) const {
    return std::max(claim_.size, std::abs(slopes.central()));
  }

  [[nodiscard]] double miss(const Slopes& slopes) const {
    return std::abs(claim_.slope - slopes.central());
  }

  /// From rounding the outputs, and the moved inputs.
  [[nodiscard]] double noise(const Slopes& slopes) const {
    const double of_inputs = claim_.moves_zeros ? 0 : epsilon * claim_.size;
    return (ladder_.rounding() + of_inputs) / slopes.step;
  }

  [[nodiscard]] double allowance(const Slopes& slopes) const {
    return tolerance_ * size(slopes) + slack_ + noise(slopes);
  }

  /// Whether rounding is too small to matter.
  [[nodiscard]] bool is_clear(const Slopes& slopes) const {
    return std::isfinite(slopes.central()) &&
           noise(slopes) <= 10 * tolerance_ * size(slopes) + slack_;
  }

  [[nodiscard]] bool is_met(const Slopes& slopes) const {
    return is_clear(slopes) && miss(slopes) <= allowance(slopes);
  }

  [[nodiscard]] bool is_met_smoothly(const Slopes& slopes) const {
    return is_met(slopes) && slopes.gap() <= smooth_gap * size(slopes) + allowance(slopes);
  }

  /// Loosely, as the function may round more than its outputs show.
  [[nodiscard]] bool agrees_within_rounding(const Slopes& slopes) const {
    return miss(slopes) <= 4 * allowance(slopes);
  }

  [[nodiscard]] int first_clear_rung(const Slopes& first) const {
    if (is_clear(first) && !first.is_flat()) return 0;
    const double rounding = first.is_flat() ? ladder_.rounding_of_all() : ladder_.rounding();
    const double wanted = 5 * tolerance_ * size(first) + slack_;
    return wanted > 0 ? std::max(0, ladder_.rung_of(rounding / wanted) + 1) : 0;
  }

  /// A slope that rounding hid from the first step shows at a large one. So may a kink, with a
  /// slope that could not have hidden.
  bool is_truly_flat() {
    const Slopes far = ladder_.at(top_);
    return far.is_flat() ||
           (far.gap() >= std::abs(far.central()) && far.gap() > 4 * noise(ladder_.at(0)));
  }

  /// Whether two neighbouring rungs show a kink or a jump, with a slope that fits the claim.
  [[nodiscard]] bool is_kink(const Slopes& coarse, const Slopes& fine) const {
    if (fine.gap() <= 4 * allowance(fine) || fine.gap() <= coarse.gap() / 2) return false;
    const auto stays = [&](double before, double after, double within) {
      return std::abs(after - before) <= smooth_gap * within + noise(fine);
    };
    if (is_jump(coarse, fine)) {
      const double own = std::abs(claim_.slope);
      return (stays(claim_.slope, coarse.left, own) && stays(claim_.slope, fine.left, own)) ||
             (stays(claim_.slope, coarse.right, own) && stays(claim_.slope, fine.right, own));
    }
    // Several kinks may meet at one point, so allow some way beyond the two one-sided slopes.
    return stays(coarse.central(), fine.central(), fine.gap()) &&
           miss(fine) <= 1.5 * fine.gap() + allowance(fine);
  }

  /// A sharp bend looks like a kink from afar.
  bool stays_kinked(const Slopes& kink) {
    const double step = 1000 * noise(kink) * kink.step / kink.gap();
    return ladder_.at(std::clamp(ladder_.rung_of(step), bottom_ + 2, 0)).gap() > kink.gap() / 2;
  }

  /// Smaller steps get away from curvature, poles and kinks nearby. Returns one that meets the
  /// claim.
  std::optional<Slopes> descend() {
    for (int rung = -1, steady = 0; rung >= bottom_; --rung) {
      const Slopes coarse = ladder_.at(rung + 1);
      const Slopes fine = ladder_.at(rung);
      const bool is_smooth = fine.gap() <= coarse.gap() / 2 + 4 * allowance(fine);
      // Flat from the start, it has shown nothing new.
      if (is_smooth && is_met(fine) && !coarse.is_flat()) return fine;
      if (!kink_ && is_kink(coarse, fine)) {
        kink_ = fine;
        if (!claim_.is_one_element || stays_kinked(fine)) break;
      }
      const double drift = std::abs(fine.central() - coarse.central());
      const bool is_steady = is_smooth && is_clear(fine) && drift < std::abs(fine.central()) / 2 &&
                             drift <= 2 * allowance(fine);
      steady = is_steady ? steady + 1 : 0;
      if (steady == 2) {
        contradicted_ = true;
        kink_.reset();
        break;
      }
      const bool is_lost = fine.is_flat() || noise(fine) > 0.01 * (size(fine) + fine.gap());
      if (is_lost && rung <= -2) break;
    }
    return std::nullopt;
  }

  /// Larger steps get away from rounding.
  std::optional<Judgement> ascend(int lowest) {
    for (int rung = lowest; rung <= top_; ++rung) {
      const Slopes fine = ladder_.at(rung - 1);
      const Slopes coarse = ladder_.at(rung);
      if (claim_.slope != 0 && is_met_smoothly(coarse)) {
        if (!contradicted_) return {{Verdict::agrees, coarse}};
        // Small steps give one slope, and others that are still small give the claim's.
        if (coarse.step * claim_.length < 1e-3) return {{Verdict::unjudged, coarse}};
      }
      // A function that rounds its intermediate results is a staircase, whose jumps are no kinks.
      const double slope = std::abs(fine.central());
      const bool is_line = fine.gap() + std::abs(coarse.central() - fine.central()) < slope / 20;
      if (kink_ && is_line && miss(fine) > slope / 4) return {{Verdict::wrong, fine}};
      if (is_kink(coarse, fine) && !is_jump(coarse, fine)) kink_nearby_ = fine;
    }
    return std::nullopt;
  }

  [[nodiscard]] Estimate estimate_at(int rung) const {
    const auto& measured = ladder_.measured();
    if (rung > top_ || !measured.contains(rung - 1) || !measured.contains(rung + 1)) return {};
    const Slopes below = measured.at(rung - 1);
    const Slopes own = measured.at(rung);
    const Slopes above = measured.at(rung + 1);
    const double spread =
        std::abs(own.central() - below.central()) + std::abs(own.central() - above.central());
    const double kink = own.gap() > above.gap() / 2 ? 1.5 * own.gap() : 0;
    return {own, noise(own) + 2 * spread + kink};
  }

  /// The derivative is the limit for small steps, so a larger one only counts while it agrees with
  /// the smaller. But a function that rounds its intermediate results is flat at small steps.
  [[nodiscard]] Estimate best_estimate() const {
    Estimate best;
    for (const auto& entry : ladder_.measured()) {
      const Estimate next = estimate_at(entry.first);
      if (!std::isfinite(next.error)) continue;
      if (next.overlaps(best)) {
        if (next.error < best.error) best = next;
      } else if (!best.slopes.is_flat()) {
        break;
      } else if (next.is_settled()) {
        best = next;
      }
    }
    return best;
  }

  Judgement by_best_estimate() {
    ladder_.at(top_ + 1);
    ladder_.at(top_ + 8);  // to learn which outputs depend on the direction, such as saturated ones
    Estimate best = best_estimate();
    if (!std::isfinite(best.error)) return {Verdict::unjudged, ladder_.at(0)};
    if (ladder_.rounding() == 0) best.error += ladder_.rounding_of_all() / best.slopes.step;

    const double own = size(best.slopes);
    if (miss(best.slopes) > best.error + tolerance_ * own + slack_) {
      const bool is_rounding =
          !best.is_settled() &&
          miss(best.slopes) <= hidden_rounding * std::max(claim_.largest, claim_.length);
      return {is_rounding ? Verdict::negligible : Verdict::wrong, best.slopes};
    }
    if (best.error <= coarsest_verdict * own + slack_) return {Verdict::agrees, best.slopes};
    const bool is_negligible = best.error <= 10 * tolerance_ * claim_.largest ||
                               best.error <= negligible_slope * claim_.length ||
                               (claim_.size == 0 && !best.is_settled());
    return {is_negligible ? Verdict::negligible : Verdict::unjudged, best.slopes};
  }

  const Claim& claim_;
  Differences& ladder_;
  double tolerance_;
  double slack_;
  int top_;  // the highest rung that says anything of an ordinary function
  int bottom_;
  bool contradicted_ = false;          // small steps agree on another slope
  std::optional<Slopes> kink_;         // seen by small steps
  std::optional<Slopes> kink_nearby_;  // seen by large ones
};

}  // namespace

Judgement judge(const Claim& claim, Differences& differences, const GradientCheckOptions& options) {
  return Judge(claim, differences, options).run();
}

}  // namespace autodiff
