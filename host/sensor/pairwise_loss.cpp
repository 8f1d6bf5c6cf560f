#include "host/sensor/pairwise_loss.hpp"

#include <algorithm>
#include <cmath>

#include "host/linalg/pair_tiles.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// Nodes sorted by cluster, without the clusters that are empty.
struct Grouping {
  std::vector<int32_t> nodes;
  std::vector<int32_t> groups;
  std::vector<int64_t> sizes;
};

Grouping group(std::span<const int32_t> labels, int64_t most_nodes, ops::Random random) {
  std::vector<std::vector<int32_t>> members(std::ranges::max(labels) + 1);
  for (int32_t node = 0; node < std::ssize(labels); ++node) members[labels[node]].push_back(node);
  Grouping grouping;
  for (std::vector<int32_t>& nodes : members) {
    const int64_t size = std::ssize(nodes);
    if (size == 0) continue;
    // Every cluster counts the same in the loss, so small ones keep enough nodes to be measured well.
    const int64_t share =
        std::max({int64_t{2}, most_nodes / 4 / std::ssize(members), size * most_nodes / std::ssize(labels)});
    const int64_t kept = std::min(size, share);
    for (int64_t i = 0; kept < size && i < kept; ++i)
      std::swap(nodes[i], nodes[i + random.below(size - i, std::ssize(grouping.nodes) + i)]);
    grouping.nodes.insert(grouping.nodes.end(), nodes.begin(), nodes.begin() + kept);
    grouping.groups.resize(grouping.nodes.size(), static_cast<int32_t>(grouping.sizes.size()));
    grouping.sizes.push_back(kept);
  }
  return grouping;
}

struct Distances {
  double total = 0;
  MatrixBuffer gradient;
};

// The sum over pairs of w_i w_j |x_i - x_j|, with weights that turn it into a sum of means.
Distances sum_distances(Backend& backend, ConstMatrix embedding, const Grouping& grouping, const Buffer<int32_t>& nodes,
                        Pairs pairs, const Monitor& monitor) {
  // Dot products tell distances best near the origin, so points are measured from their own group's mean if they can
  // be.
  const MatrixBuffer points = gather_rows(backend, embedding, nodes);
  if (pairs == Pairs::between_groups) centre_columns(backend, points);
  std::vector<float> weights;
  for (const int64_t size : grouping.sizes) {
    const auto count = static_cast<double>(size);
    if (pairs == Pairs::within_groups) centre_columns(backend, points.view().row_range(std::ssize(weights), size));
    const double weight = pairs == Pairs::within_groups ? 1 / std::sqrt(std::max(1.0, count * (count - 1))) : 1 / count;
    weights.resize(weights.size() + size, static_cast<float>(weight));
  }
  const float length = shrink_to_unit_ball(backend, points);

  const Buffer<float> device_weights(backend, weights);
  const MatrixBuffer carried(backend, nodes.size(), embedding.cols + 1);
  backend.for_each(carried, ops::WeighPoints{points, device_weights.data(), carried});
  const PairTotals totals = sum_pairs(
      backend, {points, carried, device_weights.data(), grouping.groups, pairs, ops::DistanceSlope{}}, monitor);
  Distances distances{totals.value * length, MatrixBuffer(backend, nodes.size(), embedding.cols)};
  backend.for_each(points, ops::DistanceGradient{points, device_weights.data(), totals.sums, distances.gradient});
  return distances;
}

}  // namespace

void pairwise_loss(Backend& backend, ConstMatrix embedding, std::span<const int32_t> labels, int64_t most_nodes,
                   ops::Random random, ops::Objective& objective, Matrix gradient, const Monitor& monitor) {
  const Grouping grouping = group(labels, most_nodes, random);
  const Buffer<int32_t> nodes(backend, grouping.nodes);
  const Distances within = sum_distances(backend, embedding, grouping, nodes, Pairs::within_groups, monitor);
  const Distances between = sum_distances(backend, embedding, grouping, nodes, Pairs::between_groups, monitor);

  // Each unordered pair stands for two ordered ones.
  const auto k = static_cast<double>(grouping.sizes.size());
  const double within_factor = 2 / k;
  const double between_factor = 2 / std::max(1.0, k * (k - 1));
  objective.evaluate(within_factor * within.total, between_factor * between.total, std::ssize(grouping.sizes));

  backend.for_each(gradient, ops::FillMatrix{gradient, 0});
  const auto add = [&](const Distances& term, double factor) {
    backend.for_each(term.gradient, ops::ScatterAdd{term.gradient, nodes.data(), static_cast<float>(factor), gradient});
  };
  add(within, within_factor * objective.tightness_weight);
  add(between, between_factor * objective.separation_slope);
}

}  // namespace smoothcut
