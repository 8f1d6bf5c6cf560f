#include "host/clustering/cuts.hpp"

#include <algorithm>
#include <cmath>

#include "host/clustering/linkage.hpp"
#include "host/linalg/eigenproblem.hpp"
#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

DenseMatrix sums_on_host(Backend& backend, const Labels& labels, ConstMatrix points) {
  return {labels.count, points.cols,
          download(backend, cross_product(backend, one_hot(backend, labels.values, labels.count), points))};
}

}  // namespace

MatrixBuffer leading_components(Backend& backend, const PrincipalAxes& axes, ConstMatrix scores,
                                const CutOptions& options) {
  MatrixBuffer points = copy_of(backend, scores.col_range(0, std::min(options.clusters, scores.cols)));
  if (!options.by_direction) return points;
  axes.whiten(points);
  normalise_rows(backend, points);
  return points;
}

Cuts::Cuts(Backend& backend, ConstMatrix rows, const CutOptions& options, const Monitor& monitor)
    : backend_(backend),
      monitor_(monitor),
      options_(options),
      axes_(backend, copy_of(backend, rows), options.by_direction, 2 * options.clusters) {
  const MatrixBuffer scores = axes_.scores(rows);
  KmeansResult found =
      quick_kmeans(backend, points(plain, scores), options.clusters, options.restarts, options.seed, monitor);
  rules_[plain] = {std::move(found.centres), std::move(found.offsets), singletons(backend, found.labels.count)};
  if (!options.by_direction) fit_mixture(scores, std::move(found.labels));
  for (const auto& [kind, linkage] :
       {std::pair(joined_by_ward, Linkage::ward_per_nat), std::pair(joined_by_average, Linkage::average)}) {
    const MatrixBuffer cut = points(kind, scores);
    found = quick_kmeans(backend, cut, 2 * options.clusters + 2, 1, options.seed, monitor);
    const Joins joins =
        join_by_centres(sums_on_host(backend, found.labels, cut), cluster_sizes(backend, found.labels), linkage);
    rules_[kind] = {std::move(found.centres), std::move(found.offsets),
                    upload_labels(backend, groups_after(joins, found.labels.count, options.clusters))};
  }
}

MatrixBuffer Cuts::points(Kind kind, ConstMatrix scores) const {
  if (kind == plain) return leading_components(backend_, axes_, scores, options_);
  MatrixBuffer out = copy_of(backend_, scores);
  if (kind == joined_by_ward) normalise_rows(backend_, out);
  return out;
}

// Hard EM. With the covariance W within clusters, a point takes the largest x . W^-1 m - m . W^-1 m / 2 + log(size).
void Cuts::fit_mixture(ConstMatrix scores, Labels labels) {
  constexpr double kRidge = 1e-3;
  const int64_t side = scores.cols;
  Rule& rule = rules_[mixture];
  for (int32_t step = 0; step < options_.mixture_steps; ++step) {
    const std::vector<int64_t> sizes = cluster_sizes(backend_, labels);
    SmallMatrix means(labels.count, side, sums_on_host(backend_, labels, scores).values);
    SmallMatrix within(side, side);
    for (int64_t j = 0; j < side; ++j) within(j, j) = std::pow(axes_.deviations()[j], 2) * (1 + kRidge);
    for (int64_t c = 0; c < labels.count; ++c) {
      for (int64_t j = 0; j < side; ++j) means(c, j) /= static_cast<double>(std::max<int64_t>(sizes[c], 1));
      const double share = static_cast<double>(sizes[c]) / static_cast<double>(scores.rows);
      for (int64_t i = 0; i < side * side; ++i) within.values[i] -= share * means(c, i / side) * means(c, i % side);
    }
    const SmallMatrix centres = transpose(solve(within, transpose(means)));
    std::vector<double> offsets(labels.count);
    for (int64_t c = 0; c < labels.count; ++c) {
      offsets[c] = -std::log(static_cast<double>(sizes[c]));
      for (int64_t j = 0; j < side; ++j) offsets[c] += means(c, j) * centres(c, j) / 2;
    }
    rule = {MatrixBuffer(backend_, centres.rows, side, centres.floats()), as_floats(backend_, offsets)};
    labels = nearest_centres(backend_, scores, rule.centres, rule.offsets);
  }
  rule.owners = singletons(backend_, labels.count);
}

std::vector<Labels> Cuts::apply(ConstMatrix rows, std::span<const Kind> kinds) const {
  std::vector<Labels> partitions;
  for (const Kind kind : kinds) partitions.push_back({{backend_, rows.rows}, rules_[kind].owners.count});
  for_each_block(backend_, rows, [&](int64_t first, ConstMatrix block) {
    monitor_.poll();
    const MatrixBuffer scores = axes_.scores(block);
    for (size_t i = 0; i < kinds.size(); ++i) {
      const Rule& rule = rules_[kinds[i]];
      const Labels pieces = nearest_centres(backend_, points(kinds[i], scores), rule.centres, rule.offsets);
      backend_.for_each(block.rows, ops::LookUp{pieces.data(), rule.owners.data(), partitions[i].data() + first});
    }
  });
  return partitions;
}

double cuts_bytes(const Backend& backend, double rows, double cols, double clusters) {
  const double pieces = 2 * clusters + 2;
  const double components = std::min(cols, 2 * clusters);
  return matrix_bytes(backend, 2 * rows, cols) + matrix_bytes(backend, 2 * rows, components) +
         matrix_bytes(backend, rows, pieces) +
         kmeans_bytes(backend, std::min(rows, std::max(5000.0, 100 * pieces)), components, pieces, 2);
}

}  // namespace smoothcut
