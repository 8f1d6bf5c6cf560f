#include "smoothcut/generate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <parallel/algorithm>

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/nodes/validate.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut {
namespace {

using ops::Purpose;
using ops::Random;

void check(const GeneratorOptions& o) {
  if (o.clusters < 1 || o.nodes < o.clusters || o.nodes > kMaxExtent) {
    refuse("cannot plant {} clusters in {} nodes; the limit is {} nodes", o.clusters, o.nodes, kMaxExtent);
  }
  if (o.edges.value_or(0) < 0 || o.features < 0 || o.words < 0) refuse("edges, features and words cannot be negative");
  if (o.words > 0 && o.features < o.clusters) refuse("word features need at least one feature for each cluster");
  if (!(o.inside >= 0 && o.inside <= 1)) refuse("the share of edges inside clusters must be from 0 to 1");
  if (!(o.size_ratio >= 1 && o.size_ratio <= 1e6)) refuse("the size ratio must be from 1 to 1000000");
  if (!(o.degree_exponent >= 2.05 && o.degree_exponent <= 100)) refuse("the degree exponent must be from 2.05 to 100");
  if (!(o.noise >= 0 && o.noise <= 1e6)) refuse("the noise must be from 0 to 1000000");
}

// Clusters are runs of places, each with its hubs first; a node's id is its place, shuffled.
class Layout {
 public:
  explicit Layout(const GeneratorOptions& o)
      : power_((o.degree_exponent - 1) / (o.degree_exponent - 2)), ids_(o.nodes) {
    std::vector<double> totals{0};
    for (int c = 0; c < o.clusters; ++c)
      totals.push_back(totals.back() + std::pow(o.size_ratio, -c / std::max(1.0, o.clusters - 1.0)));
    for (int c = 0; c <= o.clusters; ++c) {
      starts_.push_back(c + std::llround(totals[c] / totals.back() * static_cast<double>(o.nodes - o.clusters)));
    }
    std::iota(ids_.begin(), ids_.end(), 0);
    const Random random(o.seed, Purpose::planted_ids);
    for (int64_t i = o.nodes - 1; i > 0; --i) std::swap(ids_[i], ids_[random.below(i + 1, i)]);
  }

  int64_t nodes() const { return std::ssize(ids_); }
  int32_t id(int64_t place) const { return ids_[place]; }
  int32_t cluster_at(int64_t place) const {
    return static_cast<int32_t>(std::ranges::upper_bound(starts_, place) - starts_.begin() - 1);
  }

  double pairs_inside() const {
    double pairs = 0;
    for (size_t c = 1; c < starts_.size(); ++c) {
      const auto size = static_cast<double>(starts_[c] - starts_[c - 1]);
      pairs += size * (size - 1) / 2;
    }
    return pairs;
  }

  // Inverts the distribution in which rank r has weight (r + offset)^(-1 / (exponent - 1)).
  int32_t draw(int32_t cluster, double uniform) const {
    constexpr double kOffset = 5;
    const int64_t size = starts_[cluster + 1] - starts_[cluster];
    const double span = static_cast<double>(size) + kOffset;
    const double low = std::pow(kOffset / span, 1 / power_);
    const auto rank = static_cast<int64_t>(std::pow(low + uniform * (1 - low), power_) * span - kOffset);
    return ids_[starts_[cluster] + std::clamp<int64_t>(rank, 0, size - 1)];
  }

 private:
  double power_;
  std::vector<int64_t> starts_;
  std::vector<int32_t> ids_;
};

// Sorted, distinct keys low * nodes + high. Repeats are drawn again until there are enough.
std::vector<int64_t> draw_edges(const Layout& layout, int64_t count, bool inside, Random random) {
  constexpr int64_t kMiss = -1;
  std::vector<int64_t> edges;
  for (int64_t round = 0; std::ssize(edges) < count; ++round) {
    const Random stream = random.fork(round);
    std::vector<int64_t> fresh(count - std::ssize(edges));
#pragma omp parallel for if (std::ssize(fresh) > kParallelItems)
    for (int64_t i = 0; i < std::ssize(fresh); ++i) {
      const int32_t from = layout.cluster_at(stream.below(layout.nodes(), 4 * i));
      const int32_t to = inside ? from : layout.cluster_at(stream.below(layout.nodes(), 4 * i + 1));
      const int64_t a = layout.draw(from, stream.fraction(4 * i + 2));
      const int64_t b = layout.draw(to, stream.fraction(4 * i + 3));
      fresh[i] = a == b || (from == to) != inside ? kMiss : std::min(a, b) * layout.nodes() + std::max(a, b);
    }
    std::erase(fresh, kMiss);
    __gnu_parallel::sort(fresh.begin(), fresh.end(), __gnu_parallel::balanced_quicksort_tag());
    const auto middle = edges.insert(edges.end(), fresh.begin(), fresh.end());
    std::inplace_merge(edges.begin(), middle, edges.end());
    edges.erase(std::ranges::unique(edges).begin(), edges.end());
  }
  return edges;
}

SparseMatrix planted_graph(const GeneratorOptions& o, const Layout& layout) {
  const int64_t count = o.edges.value_or(5 * o.nodes);
  const int64_t inside = o.clusters == 1 ? count : std::llround(o.inside * static_cast<double>(count));
  const double all_pairs = static_cast<double>(o.nodes) * static_cast<double>(o.nodes - 1) / 2;
  if (static_cast<double>(inside) > layout.pairs_inside() / 2 ||
      static_cast<double>(count - inside) > (all_pairs - layout.pairs_inside()) / 2) {
    refuse(
        "{} edges are too many for {} nodes: at most half the pairs inside clusters, and between them, can be linked",
        count, o.nodes);
  }
  const Random random(o.seed, Purpose::planted_edges);
  std::vector<int64_t> edges = draw_edges(layout, inside, true, random.fork(0));
  const std::vector<int64_t> between = draw_edges(layout, count - inside, false, random.fork(1));
  const auto middle = edges.insert(edges.end(), between.begin(), between.end());
  std::inplace_merge(edges.begin(), middle, edges.end());

  SparseMatrix graph{
      .cols = o.nodes, .offsets = std::vector<int64_t>(o.nodes + 1), .values = std::vector<float>(count, 1)};
  graph.indices.reserve(count);
  for (const int64_t edge : edges) {
    ++graph.offsets[edge / o.nodes + 1];
    graph.indices.push_back(static_cast<int32_t>(edge % o.nodes));
  }
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  return graph;
}

DenseMatrix dense_features(const GeneratorOptions& o, std::span<const int32_t> labels) {
  const Random means(o.seed, Purpose::planted_means);
  const Random noise(o.seed, Purpose::planted_features);
  std::vector<float> centres(int64_t{o.clusters} * o.features);
  for (int64_t i = 0; i < std::ssize(centres); ++i)
    centres[i] = means.normal(i) / std::sqrt(static_cast<float>(o.features));
  DenseMatrix features{o.nodes, o.features, std::vector<float>(o.nodes * o.features)};
#pragma omp parallel for if (std::ssize(features.values) > kParallelItems)
  for (int64_t node = 0; node < o.nodes; ++node) {
    for (int64_t j = 0; j < o.features; ++j) {
      const int64_t at = node * o.features + j;
      features.values[at] =
          centres[int64_t{labels[node]} * o.features + j] + static_cast<float>(o.noise) * noise.normal(at);
    }
  }
  return features;
}

// Cluster c owns the words whose number is c modulo the number of clusters.
SparseMatrix word_features(const GeneratorOptions& o, std::span<const int32_t> labels) {
  const Random random(o.seed, Purpose::planted_features);
  SparseMatrix features{.cols = o.features};
  std::vector<int64_t> words(o.words);
  for (int64_t node = 0; node < o.nodes; ++node) {
    for (int64_t i = 0; i < o.words; ++i) {
      const int64_t at = 2 * (node * o.words + i);
      const bool own = random.fraction(at) * (1 + o.noise) < 1;
      words[i] = own ? random.below(o.features / o.clusters, at + 1) * o.clusters + labels[node]
                     : random.below(o.features, at + 1);
    }
    std::ranges::sort(words);
    for (int64_t i = 0; i < o.words; ++i) {
      if (i == 0 || words[i] != words[i - 1]) {
        features.indices.push_back(static_cast<int32_t>(words[i]));
        features.values.push_back(0);
      }
      ++features.values.back();
    }
    features.offsets.push_back(std::ssize(features.indices));
  }
  return features;
}

}  // namespace

GeneratorOptions shape_like(std::string_view name) {
  if (name == "arxiv")
    return {.nodes = 169'343, .edges = 1'200'000, .features = 128, .clusters = 40, .inside = 0.6, .noise = 0.5};
  if (name == "reddit")
    return {.nodes = 232'965, .edges = 57'000'000, .features = 602, .clusters = 41, .inside = 0.6, .noise = 0.5};
  if (name == "products")
    return {.nodes = 2'449'029, .edges = 62'000'000, .features = 100, .clusters = 47, .inside = 0.6, .noise = 0.5};
  refuse("there is no shape '{}'; choose arxiv, reddit or products", name);
}

Dataset generate(const GeneratorOptions& options) {
  check(options);
  const ThreadLimit threads(0);
  const Layout layout(options);
  Dataset dataset{.adjacency = planted_graph(options, layout), .labels = std::vector<int32_t>(options.nodes)};
  for (int64_t place = 0; place < options.nodes; ++place) dataset.labels[layout.id(place)] = layout.cluster_at(place);
  if (options.words > 0) {
    dataset.features = word_features(options, dataset.labels);
  } else {
    dataset.features = dense_features(options, dataset.labels);
  }
  return dataset;
}

}  // namespace smoothcut
