#include "host/clustering/mending.hpp"

#include <algorithm>
#include <cmath>

#include "host/clustering/kmeans.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

// 0 for a component of at least that size, and -1 for another.
Labels large_enough(Backend& backend, const Components& components, int64_t least) {
  Labels flags{{backend, components.labels.count}, 1};
  backend.for_each(flags.size(), ops::AtLeast{components.sizes.data(), least, flags.data()});
  return flags;
}

Buffer<int32_t> not_negative(Backend& backend, const int32_t* values, int64_t count) {
  const Buffer<int32_t> listed(backend, count + 1);
  backend.select(count, {values, 0}, listed.data() + 1, listed.data());
  Buffer<int32_t> exact(backend, listed.download(0, 1).front());
  if (exact.size() > 0) backend.copy(exact.data(), listed.data() + 1, exact.bytes());
  return exact;
}

}  // namespace

Components::Components(Backend& backend, const Csr& graph)
    : labels(connected_pieces(backend, graph)), sizes(cluster_totals(backend, labels, labels.size())) {
  std::vector<int64_t> all = sizes.download(0, labels.count);
  all.push_back(0);
  std::partial_sort(all.begin(), all.begin() + 2, all.end(), std::greater{});
  largest = all[0];
  second = all[1];
}

int64_t least_component(const Components& components, double cluster_size) {
  const double size = std::min(cluster_size, static_cast<double>(components.largest));
  return std::min(components.largest, std::max<int64_t>(2, std::llround(std::ceil(size / kStrayRatio))));
}

double typical_size(std::span<const int64_t> sizes) {
  double total = 0;
  double squares = 0;
  for (const int64_t size : sizes) {
    if (size == 1) continue;  // Nodes without edges may be any number.
    total += static_cast<double>(size);
    squares += std::pow(size, 2);
  }
  return squares / std::max(total, 1.0);
}

Buffer<int32_t> outside_strays(Backend& backend, const Components& components, int64_t least,
                               const Buffer<int32_t>& nodes, int64_t count) {
  const Labels flags =
      look_up(backend, look_up(backend, nodes, components.labels).values, large_enough(backend, components, least));
  return not_negative(backend, flags.data(), count);
}

void drop_strays(Backend& backend, const Components& components, int64_t least, Labels& labels) {
  if (components.labels.count == 1) return;
  backend.for_each(labels.size(), ops::KeepGroups{components.labels.data(),
                                                  large_enough(backend, components, least).data(), labels.data()});
  keep_clusters(backend, labels);
}

void drop_loose_pieces(Backend& backend, const Csr& graph, const Components& components, Labels& labels) {
  Labels pieces = connected_pieces(backend, graph, &labels);
  const Labels parts = intersect(backend, labels, components.labels);
  if (pieces.count == parts.count) return;
  number_largest_first(backend, pieces);
  const Buffer<int32_t> kept(backend, pieces.count);
  backend.for_each(pieces.count, ops::Fill<int32_t>{kept.data(), -1});
  backend.for_each(parts.count, ops::NumberListed{least_by_cluster(backend, parts, pieces.data()).data(), kept.data()});
  backend.for_each(labels.size(), ops::KeepGroups{pieces.data(), kept.data(), labels.data()});
}

void place_all(Backend& backend, const Links& links, const Components& components, ConstMatrix points, Labels& labels,
               const Monitor& monitor) {
  if (sum_of_sizes(cluster_sizes(backend, labels)) == labels.size()) return;
  labels.count = std::max<int64_t>(labels.count, 1);
  grow_clusters(backend, links, labels, monitor);
  const std::vector<int64_t> sizes = cluster_sizes(backend, labels);
  if (sum_of_sizes(sizes) == labels.size()) return;

  Labels homes{{backend, components.labels.count}, labels.count};
  if (points.cols == 0 || labels.count == 1) {
    const auto largest = static_cast<int32_t>(std::ranges::max_element(sizes) - sizes.begin());
    backend.for_each(homes.size(), ops::Fill<int32_t>{homes.data(), largest});
  } else {
    const auto means = [&](const Labels& groups, std::span<const int64_t> counts) {
      std::vector<double> factors;
      for (const int64_t count : counts) factors.push_back(1 / static_cast<double>(std::max<int64_t>(count, 1)));
      MatrixBuffer sums = sum_rows_by_cluster(links.share, groups, points);
      backend.for_each(sums, ops::ScaleRows{sums, as_floats(backend, factors).data()});
      return sums;
    };
    const MatrixBuffer centres = means(labels, sizes);
    homes = nearest_centres(backend, means(components.labels, components.sizes.download(0, homes.size())), centres,
                            centre_offsets(backend, centres));
  }
  backend.for_each(labels.size(),
                   ops::PlaceRest{look_up(backend, components.labels.values, homes).data(), 0, labels.data()});
}

}  // namespace smoothcut
