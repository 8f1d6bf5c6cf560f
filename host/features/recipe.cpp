// A sample of rows gives the kinds, the curves and the fences. Sums over all rows then give the words' weights, the
// means and the scales.
#include "host/features/recipe.hpp"

#include <algorithm>
#include <map>

#include "host/features/distribution.hpp"
#include "host/features/kinds.hpp"
#include "host/nodes/sparse.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

using Function = ops::Curve::Function;

// The root-mean-square length of a row after scaling. It makes the sensor's initial weights, which shrink with
// the number of features, give inputs in the gates' responsive range.
constexpr double kRowLength = 4;

// A lone column is cut off at so many standard deviations, so that a rare value does not take a cluster.
constexpr double kOutlier = 5;

// In a sparse matrix, only columns this full are centred. The mean of any other is under twice its deviation.
constexpr double kCentredFill = 0.8;

// Columns that share a scale, or a lone one.
struct Whole {
  Kind kind;
  std::vector<int32_t> columns;

  bool holds_numbers() const { return kind != Kind::text && kind != Kind::category; }
  bool is_lone() const { return holds_numbers() && columns.size() == 1; }
};

// Texts come first, as ops::RowFactors wants their groups.
std::vector<Whole> wholes_of(std::span<const Block> blocks) {
  std::vector<Whole> wholes;
  std::map<std::pair<Kind, std::string_view>, size_t> places;
  for (const Block& block : blocks) {
    const bool may_have_parts = block.kind == Kind::text || block.kind == Kind::count || block.kind == Kind::vector;
    const size_t place =
        may_have_parts ? places.try_emplace({block.kind, block.name}, wholes.size()).first->second : wholes.size();
    if (place == wholes.size()) wholes.push_back({block.kind});
    for (int64_t col = block.first; col < block.first + block.width; ++col)
      wholes[place].columns.push_back(static_cast<int32_t>(col));
  }
  std::ranges::stable_partition(wholes, [](const Whole& whole) { return whole.kind == Kind::text; });
  return wholes;
}

void scale_to_row_length(ColumnRules& rules, double mean_square) {
  for (double& scale : rules.scales) scale *= mean_square > 0 ? kRowLength / std::sqrt(mean_square) : 1;
}

class FullFit {
 public:
  FullFit(Backend& backend, const FeatureView& features, RawFeatures& raw)
      : backend_(backend),
        raw_(raw),
        sample_(draw_sample(&backend, features)),
        recipe_{description_of(features).blocks, ColumnRules(raw.cols())},
        centred_(raw.cols()),
        known_(raw.cols(), 1) {
    if (recipe_.blocks.empty()) recipe_.blocks = blocks_of(find_kinds(sample_));
    wholes_ = wholes_of(recipe_.blocks);
  }

  Recipe fit() && {
    const bool has_text = !wholes_.empty() && wholes_.front().kind == Kind::text;
    const bool is_text = has_text && wholes_.back().kind == Kind::text;
    recipe_.dense =
        raw_.cols() > 0 && !is_text &&
        (!is_mostly_zero(raw_.nonzeros(), raw_.nodes(), raw_.cols()) || (!has_text && raw_.cols() <= kFewColumns));
    recipe_.empty_rows_are_absent = std::ranges::none_of(wholes_, &Whole::is_lone);
    rules_.curves.resize(raw_.cols());
    for (const Whole& whole : wholes_) shape(whole);
    const auto is_straight = [](const ops::Curve& curve) {
      return curve.function == Function::identity && std::isinf(curve.floor) && std::isinf(curve.ceiling);
    };
    if (std::ranges::all_of(rules_.curves, is_straight)) rules_.curves.clear();

    std::vector<int32_t> filled;
    for (int32_t col = 0; col < raw_.cols(); ++col) {
      if (centred_[col]) filled.push_back(col);
    }
    raw_.arrange(recipe_.dense, recipe_.empty_rows_are_absent, filled);
    described_ = std::max(1.0, raw_.described_nodes());
    if (has_text) weigh_words();
    const Moments moments = raw_.moments({backend_, rules_, raw_.described(), raw_.row_factors(rules_.curves)});
    double mean_square = 0;
    for (const Whole& whole : wholes_) mean_square += standardise(whole, moments);
    scale_to_row_length(rules_, mean_square * described_ / static_cast<double>(raw_.nodes()));
    return std::move(recipe_);
  }

 private:
  // Sets the curves and the fences, and shifts that are near the means, so that sums lose nothing to an offset.
  void shape(const Whole& whole) {
    const bool has_depth = whole.kind == Kind::count && !whole.is_lone();
    const int32_t group = whole.kind == Kind::text || has_depth ? groups_++ : -1;
    if (!whole.holds_numbers()) {
      for (const int32_t col : whole.columns) {
        if (whole.kind == Kind::text) rules_.curves[col] = {Function::root, group};
        centred_[col] = recipe_.dense && whole.kind == Kind::category;
      }
      return;
    }
    double reach = 0;  // The furthest that any column's fences are from its median.
    for (const int32_t col : whole.columns) {
      const Distribution values(sample_, col);
      const bool is_amount = whole.kind == Kind::amount || whole.kind == Kind::count;
      const ops::Curve& curve = rules_.curves[col] = is_amount ? values.logarithmic() : values.plain();
      centred_[col] = recipe_.dense || values.fill() >= kCentredFill;
      known_[col] = static_cast<double>(values.size() + 1) / static_cast<double>(sample_.size() + 1);
      if (has_depth) continue;
      const double median = curve(values.median(), 1);
      const auto [low, high] = values.fences(curve);
      if (centred_[col]) rules_.shifts[col] = median;
      if (whole.is_lone() && low < high) bound(col, low, high);
      reach = std::max({reach, high - median, median - low});
    }
    // Every row is brought to one depth. Beyond a mean count of 1, the step from 0 would outweigh all others.
    const float depth = has_depth ? std::min(median_depth(whole), static_cast<float>(whole.columns.size())) : 0;
    for (const int32_t col : whole.columns) {
      if (has_depth) {
        rules_.curves[col].group = group;
        rules_.curves[col].gain = depth;
      } else if (!whole.is_lone() && reach > 0) {
        bound(col, rules_.shifts[col] - reach, rules_.shifts[col] + reach);
      }
    }
  }

  // Narrows a column's bounds. Unless it is centred, its zeros must stay zeros.
  void bound(int32_t col, double low, double high) {
    rules_.lows[col] = std::max(rules_.lows[col], ops::bounded(centred_[col] ? low : std::min(low, 0.0)));
    rules_.highs[col] = std::min(rules_.highs[col], ops::bounded(centred_[col] ? high : std::max(high, 0.0)));
  }

  float median_depth(const Whole& whole) const {
    const SparseMatrix& columns = sample_.columns;
    std::vector<double> depths(sample_.size());
    for (const int32_t col : whole.columns) {
      for (int64_t e = columns.offsets[col]; e < columns.offsets[col + 1]; ++e)
        depths[columns.indices[e]] += rules_.curves[col].size(columns.values[e]);
    }
    std::erase(depths, 0.0);
    std::ranges::sort(depths);
    return depths.empty() ? 1 : ops::bounded(depths[depths.size() / 2]);
  }

  // Roots tame large counts. A word's mean root where it occurs is its unit, or an earlier idf.
  void weigh_words() {
    const Moments roots = raw_.moments({backend_, rules_, raw_.described(), {}});
    for (int64_t col = 0; col < raw_.cols(); ++col) {
      if (rules_.curves[col].function != Function::root) continue;
      const double idf = 1 + std::log((1 + described_) / (1 + roots.uses[col]));
      rules_.curves[col].gain = roots.uses[col] > 0 ? ops::bounded(idf * roots.uses[col] / roots.sums[col]) : 0;
    }
  }

  // Shares that add up to 1 vary with their size, so they take the chi-square distance. Any other column weighs 1.
  std::vector<double> column_weights(const Whole& whole, const Moments& moments) const {
    std::vector<double> means;
    means.reserve(whole.columns.size());
    for (const int32_t col : whole.columns) means.push_back(rules_.shifts[col] + moments.sums[col] / described_);
    const bool are_shares =
        whole.kind == Kind::vector && std::ranges::min(means) >= 0 && std::abs(sum(means) - 1) < 0.03;
    const double rare = 0.1 / static_cast<double>(means.size());
    for (double& mean : means) mean = are_shares ? 1 / std::max(mean, rare) : 1;
    return means;
  }

  // Gives a whole a total variance of 1; a text's rows have length 1 already. Returns the mean square of its rows.
  double standardise(const Whole& whole, const Moments& moments) {
    const std::vector<double> weights = column_weights(whole, moments);
    double variance = 0;
    double square = 0;
    for (size_t at = 0; at < weights.size(); ++at) {
      const int32_t col = whole.columns[at];
      const double own = moments.variance(col, described_);
      variance += weights[at] * own / known_[col];
      square += weights[at] * (centred_[col] ? own : moments.squares[col] / described_);
    }
    const double scale = whole.kind == Kind::text ? 1 : variance > 1e-12 * square ? 1 / std::sqrt(variance) : 0;
    for (size_t at = 0; at < weights.size(); ++at) {
      const int32_t col = whole.columns[at];
      const double mean = rules_.shifts[col] + moments.sums[col] / described_;
      if (centred_[col]) rules_.shifts[col] = mean;
      rules_.scales[col] = scale * std::sqrt(weights[at]);
      if (whole.is_lone() && scale > 0) bound(col, mean - kOutlier / scale, mean + kOutlier / scale);
    }
    return square * scale * scale;
  }

  Backend& backend_;
  RawFeatures& raw_;
  RowSample sample_;
  Recipe recipe_;
  ColumnRules& rules_ = recipe_.rules;
  std::vector<Whole> wholes_;
  std::vector<bool> centred_;
  std::vector<double> known_;  // The share of each column that is not missing.
  int32_t groups_ = 0;
  double described_ = 1;
};

}  // namespace

Recipe fit_recipe(Backend& backend, const FeatureView& features, RawFeatures& raw, Preparation how) {
  if (how == Preparation::full) return FullFit(backend, features, raw).fit();
  Recipe recipe{description_of(features).blocks, ColumnRules(raw.cols()),
                !is_mostly_zero(raw.nonzeros(), raw.nodes(), raw.cols())};
  if (recipe.blocks.empty() && raw.cols() > 0) recipe.blocks = {{"features", Kind::vector, 0, raw.cols()}};
  if (how == Preparation::binary) recipe.rules.curves.assign(raw.cols(), {Function::one});
  arrange_for(recipe, raw);
  if (how == Preparation::scale && raw.cols() > 0) {
    const Moments moments = raw.moments({backend, recipe.rules, raw.described(), {}});
    scale_to_row_length(recipe.rules, sum(moments.squares) / static_cast<double>(raw.nodes()));
    recipe.unit = 1 / recipe.rules.scales.front();
  }
  return recipe;
}

void arrange_for(const Recipe& recipe, RawFeatures& raw) {
  std::vector<int32_t> shifted;
  for (int32_t col = 0; col < raw.cols(); ++col) {
    const ColumnRules& rules = recipe.rules;
    if (rules.shifts[col] != 0 || rules.lows[col] > 0 || rules.highs[col] < 0) shifted.push_back(col);
  }
  raw.arrange(recipe.dense, recipe.empty_rows_are_absent, shifted);
}

}  // namespace smoothcut
