#include "host/clustering/structure.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

constexpr double kTiny = 1e-12;
constexpr double kMargin = 1.2;  // Over the edge of a noise spectrum, for inputs of finite size.

}  // namespace

// The semicircle of a random graph with these degrees.
double noise_edge(Backend& backend, const Csr& normalised) {
  const Buffer<float> sums(backend, normalised.rows);
  const Buffer<float> squares(backend, normalised.rows);
  backend.for_each(normalised.rows,
                   ops::DescribedLinks{normalised, nullptr, nullptr, nullptr, sums.data(), squares.data()});
  const std::vector<double> totals =
      Share(backend, normalised)
          .sum(std::vector{sum_of_squares(backend, {squares.data(), normalised.rows, 1, 1}),
                           sum_of(backend, squares.data(), normalised.rows)});
  return kMargin * 2 * std::sqrt((totals[0] + kTiny) / (totals[1] + kTiny));
}

Spectrum graph_spectrum(Backend& backend, const Graph& graph, EdgeWeights weights, const SvdPlan& plan,
                        const Monitor& monitor) {
  const CsrBuffer matrix = graph.filter(weights, SelfLoops::drop, kRegularised);
  const double edge = noise_edge(backend, matrix.view());
  // B (B + shift) is large only for positive eigenvalues; the negative ones tell the sides of a graph, not its
  // clusters.
  const auto shift = static_cast<float>(std::min(edge, 1.0));
  const auto apply = [&](ConstMatrix in, Matrix out) {
    monitor.poll();
    const MatrixBuffer between = copy_of(backend, in, shift);
    propagate(backend, {.matrix = matrix.view(), .in = in, .out = between, .addend = between});
    propagate(backend, {matrix.view(), between, out});
  };
  const Share& share = graph.share();
  Svd svd = truncated_svd(backend, {share.count(), share.count(), apply, apply, {}, share.blocks(), share.blocks()},
                          plan, monitor);
  Spectrum spectrum;
  for (double& value : svd.values) {
    value = std::sqrt(value + shift * shift / 4) - shift / 2;
    spectrum.ratios.push_back(value / edge);
  }
  backend.for_each(svd.left, ops::ScaleColumns{svd.left, as_floats(backend, svd.values).data()});
  spectrum.embedding = std::move(svd.left);
  return spectrum;
}

double component_excess(const Components& components) {
  return static_cast<double>(components.second) / (5 * std::log(static_cast<double>(components.labels.size()) + 1));
}

Compression compression(Backend& backend, const Links& links, const Labels& labels) {
  const Cohesion cohesion = cohesion_of(backend, links, labels, links.degrees.data());
  if (cohesion.modularity() <= 0) return {};
  const auto surprise = [](double p, double q) { return p > 0 ? p * std::log(p / std::max(q, kTiny)) : 0; };
  const double edges = static_cast<double>(links.graph.all_entries() - links.graph.all_rows()) / 2;
  double cost = kTiny;
  for (const int64_t size : cluster_sizes(backend, labels)) {
    if (size > 1)
      cost += static_cast<double>(size) * std::log(static_cast<double>(labels.size()) / static_cast<double>(size));
  }
  return {edges * (surprise(cohesion.inside, cohesion.chance) + surprise(1 - cohesion.inside, 1 - cohesion.chance)),
          cost};
}

double feature_excess(Backend& backend, const Features& features, std::span<const double> variances,
                      const Features& reduced, const PrincipalAxes& axes, int64_t rows) {
  // Centred scores u have X^T u = |u|^2 v, with v the direction among the features.
  const int64_t count = axes.count();
  const MatrixBuffer loadings(backend, features.cols(), count);
  features.multiply_transposed(axes.scores(reduced, count), loadings);
  const std::vector<float> directions = download(backend, loadings);
  double spread = 0;
  for (int64_t j = 0; j < count; ++j) {
    double length = 0;
    double expected = 0;
    for (int64_t feature = 0; feature < std::ssize(variances); ++feature) {
      const double square = std::pow(directions[feature * count + j], 2);
      length += square;
      expected += square * variances[feature];
    }
    spread = std::max(spread, std::pow(axes.deviations()[j], 2) * length / (expected + kTiny));
  }
  const double effective_columns =
      std::pow(sum(variances), 2) / std::inner_product(variances.begin(), variances.end(), variances.begin(), kTiny);
  return spread / (kMargin * std::pow(1 + std::sqrt(effective_columns / static_cast<double>(rows)), 2));
}

double spectrum_bytes(const Backend& backend, double nodes, double entries, double rank) {
  return 4 * entries + svd_bytes(backend, nodes, nodes, rank) +
         matrix_bytes(backend, nodes, static_cast<double>(svd_block_width(whole(rank))));
}

}  // namespace smoothcut
