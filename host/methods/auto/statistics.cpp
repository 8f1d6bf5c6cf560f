// Every step from the prepared features to a node's point is linear, apart from the unit length of a text's reduced
// row, for which its typical length stands in. So they are saved as one matrix, which has only a column for each
// cluster.
#include "host/methods/auto/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "host/model/centres.hpp"
#include "host/model/placement.hpp"
#include "host/model/subsets.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

using Form = Statistics::Form;

constexpr int64_t kMostPrototypes = 1024;
constexpr int64_t kPrototypeColumns = 64;
// A point fits no cluster beyond this factor on the squared distance that a thousandth of the fitted nodes exceed.
constexpr float kReach = 1.5F;

DenseMatrix on_host(Backend& backend, ConstMatrix matrix) {
  return {matrix.rows, matrix.cols, download(backend, matrix)};
}

MatrixBuffer product(Backend& backend, ConstMatrix a, ConstMatrix b, bool transpose_b = false) {
  MatrixBuffer out(backend, a.rows, transpose_b ? b.rows : b.cols);
  backend.multiply({.a = a, .b = b, .out = out, .transpose_b = transpose_b});
  return out;
}

float typical_length(Backend& backend, const Features& rows) {
  const std::vector<float> squares =
      squared_norms(backend, rows.gather(scored_rows(backend, rows.nodes()).download())).download();
  const auto described = static_cast<double>(std::ranges::count_if(squares, [](float square) { return square > 0; }));
  return described > 0 ? static_cast<float>(std::sqrt(std::reduce(squares.begin(), squares.end(), 0.0) / described))
                       : 1;
}

void learn_projection(Backend& backend, const Reduced& features, const BlockFit* blocks, Statistics& statistics) {
  // The images of the unit rows, and last of a row of zeros.
  const int64_t cols = features.features().cols();
  MatrixBuffer images = features.axes().scores(one_hot(backend, singletons(backend, cols + 1).values, cols));
  if (statistics.form == Form::prototypes) {
    images = copy_of(backend, images.view().col_range(0, std::min(images.view().cols, kPrototypeColumns)));
  } else {
    features.axes().whiten(images);
  }
  if (statistics.form == Form::blocks)
    images = copy_of(backend, product(backend, images, blocks->centres, true), blocks->gaussian_factor);
  statistics.shift = download(backend, images.view().row_range(cols, 1));
  const Matrix linear = images.view().row_range(0, cols);
  backend.for_each(linear, ops::AddToRows{linear, images.view().row(cols), -1});

  MatrixBuffer projection =
      copy_of(backend, linear, features.are_words() ? 1 / typical_length(backend, features.features()) : 1);
  if (const SmallMatrix& kept = features.say().kept; kept.cols > 0)
    projection = product(backend, MatrixBuffer(backend, kept.rows, kept.cols, kept.floats()), projection);
  if (features.projection().cols > 0) projection = product(backend, features.projection(), projection);
  if (statistics.form == Form::blocks) {
    const std::vector<float> squares = squared_norms(backend, blocks->centres).download();
    for (size_t c = 0; c < squares.size(); ++c) statistics.shift[c] -= blocks->gaussian_factor * squares[c] / 2;
    if (blocks->word_weights.view().cols > 0)
      backend.for_each(projection, ops::AddScaled{blocks->word_weights, blocks->word_factor, projection});
  }
  statistics.projection = on_host(backend, projection);
}

void learn_centres(const Share& share, const PreparedFeatures& prepared, const Labels& groups, Statistics& statistics) {
  Backend& backend = share.backend();
  const Points found = points_of(backend, statistics, prepared);
  const MatrixBuffer& points = found.rows;
  const float* described = prepared.described.data();
  const MatrixBuffer centres = cluster_means(share, by_value(share, groups, described, 0, true), points);
  const Buffer<float> distances = squared_distances(share, points, centres, groups, described);
  statistics.centres = on_host(backend, centres);
  statistics.reach = kReach * quantile(share, distances, 0.999);
  statistics.largest_square = kReach * quantile(share, found.squares, 0.999);
  statistics.variance = std::max(quantile(share, distances, 0.5) / static_cast<float>(points.view().cols), 1e-12F);
}

}  // namespace

Statistics learn_statistics(const Problem& problem, const Ground& ground, const Labels& labels, const Tree& tree,
                            const BlockFit* blocks, int32_t order) {
  Backend& backend = problem.backend;
  const Reduced* features = ground.features();
  const bool has_shapes =
      ground.graph_is_derived() && features != nullptr && (blocks == nullptr || !features->are_words());
  Statistics statistics{
      .form = has_shapes          ? Form::prototypes
              : blocks != nullptr ? Form::blocks
                                  : Form::planted,
      .origin = problem.origin,
      .weights = problem.weights(),
      .symmetrize = problem.options.symmetrize,
      .neighbours = problem.origin == GraphOrigin::coordinates ? problem.options.neighbours.value_or(0) : 0,
      .uses_edges = !ground.graph_is_derived(),
      .is_aligned = problem.has_batches,
      .structure = ground.structure(),
      .recipe = features != nullptr ? features->prepared().recipe : Recipe{{}, ColumnRules(0)},
      .order = order};
  if (statistics.form == Form::blocks) {
    statistics.affinity = on_host(backend, blocks->affinity);
    statistics.dependence = blocks->dependence;
  }
  for (const int64_t volume :
       cluster_totals(backend, labels, labels.size(), ground.plain().degrees.data()).download(0, labels.count))
    statistics.volumes.push_back(static_cast<float>(volume) / kLinkUnit);
  double chance = 0;
  for (const float volume : statistics.volumes) chance += std::pow(volume * kLinkUnit / ground.plain().volume, 2);
  statistics.retention =
      static_cast<float>(std::clamp(tree.levels[tree.chosen].modularity / std::max(1 - chance, 1e-9), 0.0, 1.0));

  Labels groups = copy_of(backend, labels);
  if (has_shapes) {
    size_t level = tree.chosen;
    while (level + 1 < tree.levels.size() && tree.levels[level + 1].clusters <= kMostPrototypes) ++level;
    groups = renumbered(backend, upload_labels(backend, tree.leaves), tree.levels[level].of_leaves,
                        tree.levels[level].clusters);
    statistics.owners = least_by_cluster(backend, groups, labels.data()).download();
  }
  for (const int64_t size : cluster_sizes(backend, groups))
    statistics.log_shares.push_back(std::log(static_cast<float>(size) / static_cast<float>(labels.size())));
  statistics.centres.rows = groups.count;
  if (features == nullptr) return statistics;

  learn_projection(backend, *features, blocks, statistics);
  learn_centres(ground.plain().share, features->prepared(), groups, statistics);
  return statistics;
}

}  // namespace smoothcut
