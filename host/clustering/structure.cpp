#include "host/clustering/structure.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/nodes/partition.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

constexpr double kTiny = 1e-12;
constexpr double kMargin = 1.2;  // Over the edge of a noise spectrum, for graphs of finite size.

// Moran's I of each white column is standard normal if features and edges are unrelated, so their squares sum to
// a chi-square. The bar is five deviations above its mean.
double shared_structure(const Evidence& evidence, const Csr& matrix, double total_squares) {
  Backend& backend = evidence.backend;
  const MatrixBuffer columns_tested = evidence.white(evidence.is_sampled() ? 16 : evidence.reduced().cols());
  const ConstMatrix white = columns_tested;
  const MatrixBuffer around(backend, white.rows, white.cols);
  backend.propagate({matrix, white, around});
  const std::vector<float> table = download(backend, cluster_sums(backend, white, around));
  double statistic = 0;
  for (int64_t j = 0; j < white.cols; ++j)
    statistic += std::pow(table[j * white.cols + j], 2) / std::max(2 * total_squares, kTiny);
  const auto columns = static_cast<double>(white.cols);
  return statistic / (columns + 5 * std::sqrt(2 * columns));
}

// Does a leading direction vary more than independent columns allow (Marchenko and Pastur)?
double feature_structure(const Evidence& evidence) {
  Backend& backend = evidence.backend;
  const std::vector<double>& variances = evidence.statistics.variances;
  const auto nodes = static_cast<double>(evidence.axis_rows());
  // Centred scores u have X^T u = |u|^2 v, with v the direction among the features.
  const PrincipalAxes axes = evidence.principal_axes(false, 16);
  const int64_t count = axes.count();
  const MatrixBuffer loadings(backend, evidence.features.cols(), count);
  evidence.features.multiply_transposed(axes.scores(evidence.reduced(), count), loadings);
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
  const double effective_columns = std::pow(std::accumulate(variances.begin(), variances.end(), 0.0), 2) /
                                   std::inner_product(variances.begin(), variances.end(), variances.begin(), kTiny);
  return spread / (kMargin * std::pow(1 + std::sqrt(effective_columns / nodes), 2));
}

}  // namespace

Spectrum graph_spectrum(const Evidence& evidence, int32_t rank, ConstMatrix smoothed, uint64_t seed) {
  Backend& backend = evidence.backend;
  const CsrBuffer matrix =
      evidence.graph.filter(evidence.weights, SelfLoops::drop, {.mixing = 1, .loop = 0, .regularisation = 1});
  const std::vector<double> squares = row_squares(backend, matrix.view());
  const double total = sum(squares);
  Spectrum spectrum;
  if (!evidence.statistics.are_neighbours) {
    spectrum.structure.features = feature_structure(evidence);
    spectrum.structure.shared = shared_structure(evidence, matrix.view(), total);
  }

  const bool embeds = rank > 0;
  const SvdPlan plan = embeds ? SvdPlan{.rank = std::max(rank, 2), .seed = seed, .max_iterations = 8}
                              : SvdPlan{.rank = 2, .seed = seed, .max_iterations = 1, .start = smoothed};
  const auto apply = [&](ConstMatrix in, Matrix out) { backend.propagate({matrix.view(), in, out}); };
  MatrixBuffer embedding =
      reduce_columns(backend, {evidence.nodes(), evidence.nodes(), apply, apply}, plan, evidence.monitor);

  // Does the second singular value leave the semicircle of a random graph with these degrees?
  const double bulk =
      2 * std::sqrt(std::inner_product(squares.begin(), squares.end(), squares.begin(), kTiny) / (total + kTiny));
  spectrum.structure.edges = std::sqrt(sum_of_squares(backend, embedding.view().col_range(1, 1))) / (kMargin * bulk);
  if (embeds) spectrum.embedding = std::move(embedding);
  return spectrum;
}

std::vector<std::vector<Marker>> markers(const Evidence& evidence, std::span<const int32_t> clusters) {
  constexpr int64_t kMost = 10;
  Backend& backend = evidence.backend;
  const FeatureStatistics& statistics = evidence.statistics;
  const std::vector<int64_t> sizes = cluster_sizes(clusters);
  const int64_t k = std::ssize(sizes);
  std::vector<std::vector<Marker>> found(k);
  if (statistics.are_neighbours || k == 1) return found;
  const MatrixBuffer table(backend, evidence.features.cols(), k);
  evidence.features.multiply_transposed(one_hot(backend, Buffer<int32_t>(backend, clusters), k), table);
  const std::vector<float> sums = download(backend, table);
  for (int64_t c = 0; c < k; ++c) {
    std::vector<Marker>& best = found[c];
    for (int64_t feature = 0; feature < evidence.features.cols(); ++feature) {
      const double inside = sums[feature * k + c];
      const double lead = inside / static_cast<double>(sizes[c]) -
                          (statistics.sums[feature] - inside) / static_cast<double>(evidence.nodes() - sizes[c]);
      if (lead > 0 && statistics.variances[feature] > 0)
        best.push_back({feature, lead / std::sqrt(statistics.variances[feature])});
    }
    const auto end = best.begin() + std::min(kMost, std::ssize(best));
    std::ranges::partial_sort(best, end, {},
                              [](const Marker& marker) { return std::pair(-marker.lead, marker.feature); });
    best = {best.begin(), end};
  }
  return found;
}

}  // namespace smoothcut
