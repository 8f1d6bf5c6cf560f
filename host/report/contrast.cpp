#include "host/report/contrast.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

namespace smoothcut {
namespace {

constexpr double kSmallEffect = 0.2;  // Cohen's.

// A column's values in ascending order, with the nodes that they stand for.
class Ranking {
 public:
  Ranking(std::vector<RowValue> values, std::span<const double> weights)
      : values_(std::move(values)), weights_(weights), places_(weights.size()) {
    std::ranges::sort(values_, {}, &RowValue::value);
    for (const RowValue& each : values_) {
      places_[each.part].push_back(static_cast<int32_t>(below_.size()) - 1);
      below_.push_back(below_.back() + weights[each.part]);
    }
  }

  /// Calls `visit(part, value, rank)`. Equal values share the middle of their ranks.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (size_t first = 0, last = 0; first < values_.size(); first = last) {
      while (last < values_.size() && values_[last].value == values_[first].value) ++last;
      const double rank = (below_[first] + below_[last]) / 2 / below_.back();
      for (size_t at = first; at < last; ++at) visit(values_[at].part, values_[at].value, rank);
    }
  }

  double median_in(int32_t part) const {
    const std::vector<int32_t>& places = places_[part];
    return std::midpoint<double>(values_[places[(places.size() - 1) / 2]].value,
                                 values_[places[places.size() / 2]].value);
  }

  double median_outside(int32_t part) const {
    const std::vector<int32_t>& places = places_[part];
    const auto outside_up_to = [&](int32_t place) {
      return below_[place + 1] - weights_[part] * (std::ranges::upper_bound(places, place) - places.begin());
    };
    const auto last = static_cast<int32_t>(values_.size()) - 1;
    const auto value_at = [&](double weight) -> double {
      const auto all = std::views::iota(0, last);
      return values_[std::ranges::lower_bound(all, weight, {}, outside_up_to) - all.begin()].value;
    };
    const double half = outside_up_to(last) / 2;
    return std::midpoint(value_at(half - 0.25), value_at(half + 0.25));
  }

 private:
  std::vector<RowValue> values_;
  std::span<const double> weights_;
  std::vector<std::vector<int32_t>> places_;  // Of each part's values.
  std::vector<double> below_{0};              // The weight before each value, and then of all.
};

}  // namespace

double strength_of(const Moments& part, const Extent& part_extent, const Moments& all, const Extent& all_extent,
                   int64_t columns) {
  const double rest_rows = all_extent.rows - part_extent.rows;
  if (part_extent.rows == 0 || rest_rows == 0) return 0;
  const auto variance = [](const Moments& of, double weight) {
    return std::max(0.0, of.squares / weight - std::pow(of.sum / weight, 2));
  };
  const Moments rest{all.sum - part.sum, all.squares - part.squares};
  const double rest_weight = all_extent.weight - part_extent.weight;
  const double gap = part.sum / part_extent.weight - rest.sum / rest_weight;
  const double inside = variance(part, part_extent.weight);
  const double overall = variance(all, all_extent.weight);
  // A constant column's variance is rounding error.
  if (overall <= 1e-11 * all.squares / all_extent.weight) return 0;
  // The largest of n normal draws is about sqrt(2 log n).
  const double least_squared_z = std::max(9.0, 2 * std::log(static_cast<double>(columns)));
  if (gap * gap < least_squared_z * std::max(inside, overall) * (1 / part_extent.rows + 1 / rest_rows)) return 0;
  // The last term keeps it finite where neither side varies.
  const double strength = gap / std::sqrt((inside + variance(rest, rest_weight)) / 2 + gap * gap / 100);
  return std::abs(strength) < kSmallEffect ? 0 : strength;
}

void add_ranked_traits(std::vector<RowValue> values, std::span<const double> weights, const Trait& pattern,
                       int64_t columns, std::span<std::vector<Trait>> traits) {
  struct Sums {
    Extent extent;
    Moments ranks;
    double values = 0;
  };
  const Ranking ranking(std::move(values), weights);
  std::vector<Sums> parts(weights.size());
  Sums all;
  ranking.for_each([&](int32_t part, double value, double rank) {
    for (Sums* sums : {&parts[part], &all}) {
      sums->extent.add(weights[part]);
      sums->ranks.add(rank, weights[part]);
      sums->values += weights[part] * value;
    }
  });

  for (int32_t part = 0; part < std::ssize(parts); ++part) {
    const Sums& own = parts[part];
    Trait trait = pattern;
    trait.strength = strength_of(own.ranks, own.extent, all.ranks, all.extent, columns);
    if (trait.strength == 0) continue;
    const auto shows = [&] { return (trait.inside - trait.elsewhere) * trait.strength > 0; };
    if (trait.measure != Trait::Measure::share) {
      trait.inside = ranking.median_in(part);
      trait.elsewhere = ranking.median_outside(part);
    }
    if (!shows() && trait.measure != Trait::Measure::date) {
      if (trait.measure == Trait::Measure::median) trait.measure = Trait::Measure::mean;
      trait.inside = own.values / own.extent.weight;
      trait.elsewhere = (all.values - own.values) / (all.extent.weight - own.extent.weight);
    }
    if (shows()) traits[part].push_back(trait);
  }
}

}  // namespace smoothcut
