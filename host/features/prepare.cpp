#include "host/features/prepare.hpp"

#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

FeatureStatistics statistics_of(const RawFeatures& raw, const ColumnMapping& mapping, const Recipe& recipe) {
  const auto is_counted = [](const Block& block) { return block.kind == Kind::text || block.kind == Kind::category; };
  Moments moments = raw.moments(mapping);
  FeatureStatistics statistics{.are_words = !recipe.dense && raw.nonzeros() > 0 &&
                                            std::ranges::all_of(recipe.blocks, is_counted)};
  for (int64_t col = 0; col < raw.cols(); ++col)
    statistics.variances.push_back(moments.variance(col, static_cast<double>(raw.nodes())));
  statistics.sums = std::move(moments.sums);
  if (statistics.are_words) statistics.uses = std::move(moments.uses);
  return statistics;
}

PreparedFeatures applied(Backend& backend, Recipe recipe, RawFeatures raw, InputCounts& counts, bool with_statistics) {
  counts.features = raw.cols();
  counts.empty_feature_rows = raw.empty_rows();
  counts.repeated_feature_entries = raw.repeats();
  ColumnMapping mapping(backend, recipe.rules, raw.described(), raw.row_factors(recipe.rules.curves));
  FeatureStatistics statistics = with_statistics ? statistics_of(raw, mapping, recipe) : FeatureStatistics{};
  Buffer<float> described = raw.take_described();
  return {std::move(raw).mapped(std::move(mapping), statistics.are_words ? &statistics.row_sums : nullptr),
          std::move(recipe), std::move(described), std::move(statistics)};
}

}  // namespace

Recipe fit_preparation(Backend& backend, const FeatureView& features, Preparation preparation) {
  RawFeatures raw(backend, features, true);
  return fit_recipe(backend, features, raw, preparation);
}

PreparedFeatures apply_preparation(Backend& backend, Recipe recipe, const FeatureView& features, InputCounts& counts,
                                   bool streamed) {
  if (cols_of(features) != std::ssize(recipe.rules.scales))
    refuse("there are {} features, where {} were fitted", cols_of(features), recipe.rules.scales.size());
  RawFeatures raw(backend, features, streamed);
  arrange_for(recipe, raw);
  return applied(backend, std::move(recipe), std::move(raw), counts, true);
}

PreparedFeatures prepare(Backend& backend, const FeatureView& features, Preparation preparation, InputCounts& counts,
                         bool streamed) {
  RawFeatures raw(backend, features, streamed);
  Recipe recipe = fit_recipe(backend, features, raw, preparation);
  return applied(backend, std::move(recipe), std::move(raw), counts, preparation == Preparation::full);
}

PreparationBytes preparation_bytes(const Backend& backend, const FeatureShape& shape) {
  const auto rows = static_cast<double>(shape.rows);
  const auto cols = static_cast<double>(shape.cols);
  const auto entries = static_cast<double>(shape.nonzeros);
  const auto upload = static_cast<double>(shape.upload_bytes);
  const double row_bytes = 4 * static_cast<double>(round_up(shape.cols, backend.traits().row_alignment));
  const double mapping = 12 * rows + (sizeof(ops::Curve) + 24) * cols;
  const double moments = 8 * ops::kMoments * cols;
  if (!is_mostly_zero(shape.nonzeros, shape.rows, shape.cols)) {
    const double block = row_bytes * std::min(rows, static_cast<double>(block_rows(backend, shape.cols)));
    const double scattered = shape.stored_sparse ? 8 * entries : 0;
    return {4 * rows + (shape.streamed ? mapping : rows * row_bytes),
            upload + scattered + 3 * block + mapping + moments};
  }
  const double both_ways = 17 * entries + 8 * (rows + cols);
  const auto sorting = static_cast<double>(backend.transposition_scratch(shape.nonzeros));
  const bool ends_dense = shape.cols <= kFewColumns || is_better_dense(backend, shape.rows, shape.cols, shape.nonzeros);
  return {4 * rows + (ends_dense ? std::max(rows * row_bytes, 8 * entries) : both_ways),
          (shape.stored_sparse ? upload : 0) + 9 * entries + sorting + 12 * rows + mapping + moments};
}

}  // namespace smoothcut
