// Whether there is more in the edges, or in the features, than noise would give. Each test is a ratio that is then
// above 1.
#pragma once

#include "host/clustering/mending.hpp"
#include "host/graph/graph.hpp"
#include "host/linalg/axes.hpp"

namespace smoothcut {

/// The graph's own embedding: the leading eigenvectors of its normalised adjacency, times their eigenvalues. Adding the
/// mean degree to each mutes stray components.
struct Spectrum {
  MatrixBuffer embedding;
  std::vector<double> ratios;  ///< Of each eigenvalue to the edge of a random graph's spectrum.
};

Spectrum graph_spectrum(Backend& backend, const Graph& graph, EdgeWeights weights, const SvdPlan& plan,
                        const Monitor& monitor);
/// The edge of that spectrum.
double noise_edge(Backend& backend, const Csr& normalised);
inline constexpr FilterShape kRegularised{.mixing = 1, .loop = 0, .regularisation = 1};

/// The second largest component, over the most that a random graph's has.
double component_excess(const Components& components);
/// In nats.
struct Compression {
  double saved = 0;  ///< By the partition, in describing the edges.
  double cost = 1;   ///< Of describing the partition.
};
Compression compression(Backend& backend, const Links& links, const Labels& labels);

/// A leading direction's variance, over what independent columns allow (Marchenko and Pastur). `axes` are those of
/// `rows` of the reduced features.
double feature_excess(Backend& backend, const Features& features, std::span<const double> variances,
                      const Features& reduced, const PrincipalAxes& axes, int64_t rows);

/// The most that `graph_spectrum` holds.
double spectrum_bytes(const Backend& backend, double nodes, double entries, double rank);

}  // namespace smoothcut
