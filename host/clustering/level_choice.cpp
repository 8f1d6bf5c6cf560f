#include "host/clustering/level_choice.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

struct Spread {
  double between = 0;  // The sum of squares that the clusters' means account for.
  double entropy = 0;
  double together = 0;  // The chance that two nodes share a cluster.
  double clusters = 0;
};

Spread spread_of(Backend& backend, ConstMatrix centred, const Labels& labels) {
  const std::vector<int64_t> sizes = cluster_sizes(backend, labels, centred.rows);
  const std::vector<float> squares = squared_norms(backend, sum_rows_by_cluster(backend, labels, centred)).download();
  Spread spread;
  for (int64_t c = 0; c < labels.count; ++c) {
    if (sizes[c] == 0) continue;
    const double share = static_cast<double>(sizes[c]) / static_cast<double>(centred.rows);
    spread.between += squares[c] / static_cast<double>(sizes[c]);
    spread.entropy -= share * std::log(share);
    spread.together += share * share;
    ++spread.clusters;
  }
  return spread;
}

}  // namespace

Clarity::Clarity(Backend& backend, const Observations& observed, Buffer<int64_t> degrees, MatrixBuffer points,
                 double say)
    : backend_(backend),
      seen_(backend, observed.adjacency.view()),
      degrees_(std::move(degrees)),
      points_(std::move(points)),
      say_(say) {
  if (say == 0) return;
  centre_columns(backend, points_);
  total_squares_ = sum_of_squares(backend, points_);
}

Cohesion Clarity::cohesion(const Labels& labels) const { return cohesion_of(backend_, seen_, labels, degrees_.data()); }

double Clarity::explained(const Labels& labels) const {
  const auto nodes = static_cast<double>(points_.view().rows);
  const Spread spread = spread_of(backend_, points_, labels);
  if (spread.clusters < 2 || spread.clusters == nodes || total_squares_ == 0) return 0;
  // Adjusted for what so many means would explain by chance.
  const double share = 1 - (1 - spread.between / total_squares_) * (nodes - 1) / (nodes - spread.clusters);
  return std::max(share, 0.0) * (1 - spread.together) / spread.entropy;
}

double Clarity::operator()(const Labels& labels) const {
  const double modularity = std::max(cohesion(labels).modularity(), 0.0);
  return std::pow(modularity, 2 - say_) * (say_ > 0 ? std::pow(explained(labels), say_) : 1);
}

double repeatability(Backend& backend, std::span<const Labels> partitions) {
  double total = 0;
  double pairs = 0;
  for (size_t a = 0; a < partitions.size(); ++a) {
    for (size_t b = 0; b < a; ++b, ++pairs) total += adjusted_rand(overlaps(backend, partitions[a], partitions[b]));
  }
  const double mean = pairs > 0 ? std::max(total / pairs, 0.0) : 1;
  return mean * std::pow(std::min(2 * mean, 1.0), 3);
}

CountScores score_counts(Backend& backend, std::span<const ConstMatrix> embeddings, const Buffer<int32_t>& core,
                         const CutScore& score, const CountOptions& options, const Monitor& monitor) {
  std::vector<PrincipalAxes> axes;
  std::vector<MatrixBuffer> components;
  for (const ConstMatrix embedding : embeddings) {
    axes.emplace_back(backend, gather_rows(backend, embedding, core), options.by_direction, options.most);
    components.push_back(axes.back().scores(embedding));
  }
  std::map<int, double> scores;
  const auto rate = [&](int64_t k) {
    monitor.report("choosing k", k, options.most);
    std::vector<Labels> cuts;
    for (size_t at = 0; at < axes.size(); ++at) {
      const MatrixBuffer points = leading_components(backend, axes[at], components[at], {k, options.by_direction});
      const KmeansResult found = quick_kmeans(backend, gather_rows(backend, points, core), k, options.restarts,
                                              options.seed + (at << 32U), monitor);
      cuts.push_back(nearest_centres(backend, points, found.centres, found.offsets));
    }
    return scores[static_cast<int>(k)] = score(cuts);
  };
  const auto best = [&] { return std::ranges::max_element(scores, {}, &decltype(scores)::value_type::second); };

  for (int64_t k = options.fewest, low = 0; low < 3;) {
    const double found = rate(k);
    low = found < options.give_up * best()->second && k > 4 ? low + 1 : 0;
    if (k >= options.most) break;
    k = std::clamp<int64_t>(std::llround(static_cast<double>(k) * options.step - 0.3), k + 1, options.most);
  }
  for (;;) {
    const auto leader = best();
    const int below = leader == scores.begin() ? 0 : leader->first - std::prev(leader)->first;
    const int above = std::next(leader) == scores.end() ? 0 : std::next(leader)->first - leader->first;
    if (std::max(below, above) <= 1) break;
    rate(below >= above ? leader->first - below / 2 : leader->first + above / 2);
  }
  return {scores.begin(), scores.end()};
}

// By reverse water-filling, a code of H nats leaves at least sum min(variance, level) of a Gaussian's variance, with
// the level at which sum log(variance / level) / 2 over the axes above it is H.
double tightness_beyond_gaussian(Backend& backend, ConstMatrix points, std::span<const double> deviations,
                                 const Labels& labels) {
  const Spread spread = spread_of(backend, points, labels);
  double level = 0;
  double logs = 0;
  for (size_t above = 1; above <= deviations.size(); ++above) {
    logs += std::log(deviations[above - 1]);
    level = std::exp(2 * (logs - spread.entropy) / static_cast<double>(above));
    if (above < deviations.size() && level >= std::pow(deviations[above], 2)) break;
  }
  double least = 0;
  double total = 0;
  double squares = 0;
  for (const double deviation : deviations) {
    least += std::min(level, deviation * deviation);
    total += deviation * deviation;
    squares += std::pow(deviation, 4);
  }
  const double within = (sum_of_squares(backend, points) - spread.between) / static_cast<double>(points.rows);
  return std::max(0.0, 1 - within / least) * (1 - squares / (total * total));
}

std::vector<float> stability(Backend& backend, const Labels& labels, std::span<const Labels> others) {
  std::vector<float> means(labels.count, others.empty() ? 1 : 0);
  for (const Labels& other : others) {
    const SparseMatrix table = overlaps(backend, labels, other);
    std::vector<float> sizes(table.cols);
    for (size_t e = 0; e < table.indices.size(); ++e) sizes[table.indices[e]] += table.values[e];
    for (int64_t c = 0; c < labels.count; ++c) {
      const std::span row(table.values.begin() + table.offsets[c], table.values.begin() + table.offsets[c + 1]);
      const float size = std::reduce(row.begin(), row.end());
      float best = 0;
      for (int64_t e = table.offsets[c]; e < table.offsets[c + 1]; ++e)
        best = std::max(best, table.values[e] / (size + sizes[table.indices[e]] - table.values[e]));
      means[c] += best / static_cast<float>(others.size());
    }
  }
  return means;
}

double count_bytes(const Backend& backend, double embeddings, double rows, double cols, double most) {
  const double components = std::min(cols, most);
  return (embeddings + 2) * matrix_bytes(backend, rows, components) + matrix_bytes(backend, rows, cols) +
         kmeans_bytes(backend, std::min(rows, 100 * most), components, most, CountOptions{}.restarts) +
         label_bytes(backend, whole(rows));
}

}  // namespace smoothcut
