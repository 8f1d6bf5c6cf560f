// A model may come from any bytes. Whatever indexes or sizes an array is checked here.
#include "host/nodes/validate.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/refuse.hpp"
#include "host/model/statistics.hpp"

namespace smoothcut {
namespace {

void require(bool holds, std::string_view part) {
  if (!holds) refuse("the model is damaged: its {} cannot be right", part);
}

bool are_below(std::span<const int32_t> values, int64_t bound, int32_t least = 0) {
  return std::ranges::all_of(values, [&](int32_t value) { return value >= least && value < bound; });
}

template <class T>
bool are_finite(const std::vector<T>& values, int64_t count) {
  return std::ssize(values) == count && std::ranges::all_of(values, [](T value) { return std::isfinite(value); });
}

bool has_shape(const DenseMatrix& matrix, int64_t rows, int64_t cols) {
  return matrix.rows == rows && matrix.cols == cols && are_finite(matrix.values, rows * cols);
}

void check_tree(const Tree& tree) {
  require(tree.chosen < tree.levels.size() && !tree.leaves.empty() && std::ssize(tree.leaves) <= kMaxExtent, "tree");
  const int64_t leaves = tree.levels.back().clusters;
  require(leaves <= std::ssize(tree.leaves) && are_below(tree.leaves, leaves), "leaves");
  for (const Tree::Level& level : tree.levels) {
    require(std::ssize(level.of_leaves) == leaves && level.clusters <= leaves &&
                are_below(level.of_leaves, level.clusters) && std::isfinite(level.modularity),
            "levels");
  }
  for (const auto& [first, second] : tree.joins) require(are_below(std::array{first, second}, leaves), "joins");
  // Only a tree of one level may do without them.
  require(tree.levels.size() == 1 || std::ssize(tree.joins) + 1 == leaves, "joins");
}

void check_recipe(const Recipe& recipe, int64_t cols) {
  const ColumnRules& rules = recipe.rules;
  require(are_finite(rules.lows, cols) && are_finite(rules.highs, cols) && are_finite(rules.shifts, cols) &&
              are_finite(rules.scales, cols) && (rules.curves.empty() || std::ssize(rules.curves) == cols),
          "preparation");
  for (const ops::Curve& curve : rules.curves) {
    require(curve.function <= ops::Curve::Function::one && curve.group >= -1 && curve.group < cols &&
                std::isfinite(curve.gain) && std::isfinite(curve.stand_in),
            "preparation");
  }
}

void check_statistics(const Statistics& s, const Model& model) {
  using Form = Statistics::Form;
  constexpr int32_t kMostOrders = 1024;
  const int64_t k = std::ssize(model.numbers);
  const int64_t width = s.projection.cols;
  const int64_t centres = std::ssize(s.log_shares);
  require(s.form <= Form::prototypes && s.origin <= GraphOrigin::coordinates && s.weights <= EdgeWeights::binary &&
              s.symmetrize <= Symmetrize::sum && s.neighbours >= 0 && s.neighbours <= kMostNeighbours,
          "settings");
  require(s.uses_edges ? s.form != Form::prototypes && s.origin != GraphOrigin::features
                       : s.form != Form::planted && width > 0,
          "form");
  require(width >= 0 && width <= kMaxExtent && are_finite(s.shift, width) &&
              has_shape(s.projection, width > 0 ? model.columns : 0, width) && (width == 0 || model.columns > 0),
          "projection");
  if (width > 0) check_recipe(s.recipe, model.columns);
  require(s.order >= 0 && s.order <= kMostOrders && s.retention >= 0 && s.retention <= 1, "smoothing");
  require(has_shape(s.centres, centres, width) && are_finite(s.log_shares, centres) && s.variance > 0 && s.reach >= 0 &&
              (s.form == Form::prototypes ? centres > 0 && std::ssize(s.owners) == centres && are_below(s.owners, k)
                                          : centres == k),
          "centres");
  require(s.form != Form::blocks ||
              ((width == 0 || width == k) && has_shape(s.affinity, k, k) && s.dependence >= 0 && s.dependence <= 1),
          "block model");
  require(std::ssize(s.doubts) == model.nodes() && std::ssize(s.witnesses) == model.nodes() &&
              are_below(s.witnesses, model.nodes(), -1) && are_finite(s.volumes, k),
          "sample of the edges");
}

}  // namespace

void validate(const Model& model) {
  check_tree(model.tree);
  std::vector<int32_t> numbers = model.numbers;
  std::ranges::sort(numbers);
  require(std::ssize(numbers) == model.tree.levels[model.tree.chosen].clusters &&
              are_below(numbers, model.next_number) && model.next_number <= kMostNumbers &&
              std::ranges::adjacent_find(numbers) == numbers.end(),
          "cluster numbers");
  require((model.id_hashes.empty() || std::ssize(model.id_hashes) == model.nodes()) && model.names.nodes.empty() &&
              model.names.first_node >= 0 && model.names.first_node <= INT64_MAX - model.nodes(),
          "ids");
  require(model.columns >= 0 && model.columns <= kMaxExtent &&
              (model.names.features.empty() || std::ssize(model.names.features) == model.columns),
          "columns");
  if (model.statistics) check_statistics(*model.statistics, model);
}

}  // namespace smoothcut
