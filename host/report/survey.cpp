#include "host/report/survey.hpp"

#include <cmath>
#include <unordered_map>

#include "host/nodes/mapped.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kMostEdges = 100'000;
constexpr int64_t kFeatureBudget = 1'000'000;  // Stored values.
constexpr int64_t kFewestRows = 64;            // Of each cluster, whatever the budget.
constexpr int64_t kMostRows = 2048;
constexpr int64_t kMostMarkers = 10;
constexpr int64_t kValuesHeld = int64_t{1} << 21;

template <class Visit>
void for_each_value(const SparseView& matrix, int64_t row, const Visit& visit) {
  for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) visit(matrix.indices[e], matrix.values[e]);
}

template <class Visit>
void for_each_value(const DenseView& matrix, int64_t row, const Visit& visit) {
  for (int64_t col = 0; col < matrix.cols; ++col) visit(col, matrix.values[row * matrix.cols + col]);
}

// Entries drawn from all over a mapped file would otherwise bring all of it into memory.
template <class Matrix>
void hold_only(const Matrix& matrix, int64_t entry, int64_t& stretch) {
  if (const int64_t at = entry / kValuesHeld; std::exchange(stretch, at) != at) release_pages(matrix);
}

// Keeps the strongest.
void trim(std::vector<Marker>& markers) {
  const auto end = markers.begin() + std::min(kMostMarkers, std::ssize(markers));
  std::ranges::partial_sort(markers, end, {}, [](const Marker& m) { return std::pair(-m.lead, m.feature); });
  markers = {markers.begin(), end};
}

// Each group is sampled apart, so that small clusters are seen; a row stands for size / sampled of its group's rows.
template <class Matrix>
std::vector<std::vector<Marker>> leading_columns(const Groups& groups, const Matrix& matrix) {
  const int64_t row_length = std::max<int64_t>(1, std::ssize(matrix.values) / matrix.rows);
  const auto members = groups.members(std::clamp(kFeatureBudget / row_length / groups.count(), kFewestRows, kMostRows));
  const auto nodes = static_cast<double>(groups.nodes());
  int64_t stretch = 0;
  const auto for_each_weighted = [&](int32_t group, const auto& visit) {
    const double weight = static_cast<double>(groups.size(group)) / static_cast<double>(members[group].size());
    for (const int32_t row : members[group]) {
      hold_only(matrix, row * row_length, stretch);
      for_each_value(matrix, row, [&](int64_t col, double value) { visit(col, weight * value, value); });
    }
  };

  std::vector<double> sums(matrix.cols);
  std::vector<double> squares(matrix.cols);
  for (int32_t group = 0; group < groups.count(); ++group) {
    for_each_weighted(group, [&](int64_t col, double weighted, double value) {
      sums[col] += weighted;
      squares[col] += weighted * value;
    });
  }

  std::vector<std::vector<Marker>> found(groups.listed());
  std::vector<double> inside(matrix.cols);
  for (int32_t group = 0; group < groups.listed(); ++group) {
    for_each_weighted(group, [&](int64_t col, double weighted, double) { inside[col] += weighted; });
    const auto size = static_cast<double>(groups.size(group));
    for (int64_t col = 0; col < matrix.cols; ++col) {
      const double lead = inside[col] / size - (sums[col] - inside[col]) / (nodes - size);
      const double variance = squares[col] / nodes - std::pow(sums[col] / nodes, 2);
      // A constant column's variance is rounding error.
      if (lead > 0 && variance > 1e-11 * squares[col] / nodes)
        found[group].push_back({col, lead / std::sqrt(variance)});
      inside[col] = 0;
    }
    trim(found[group]);
  }
  return found;
}

}  // namespace

Groups::Groups(const Run& run)
    : clusters_(run.clusters),
      listed_(static_cast<int32_t>(std::min<int64_t>(std::ssize(run.sizes), kMostListed))),
      sizes_(std::min<size_t>(run.sizes.size(), kMostListed + 1)) {
  for (size_t cluster = 0; cluster < run.sizes.size(); ++cluster)
    sizes_[std::min<size_t>(cluster, kMostListed)] += run.sizes[cluster];
}

std::vector<std::vector<int32_t>> Groups::members(int64_t most) const {
  std::vector<std::vector<int32_t>> found(count());
  std::vector<int64_t> credit(count());
  for (int32_t node = 0; node < nodes(); ++node) {
    const int32_t group = of(node);
    credit[group] += std::min(most, size(group));
    if (credit[group] < size(group)) continue;
    credit[group] -= size(group);
    found[group].push_back(node);
  }
  return found;
}

Links links_between(const Groups& groups, const SparseView& adjacency) {
  const int64_t stored = std::ssize(adjacency.indices);
  const int64_t taken = std::min(stored, kMostEdges);
  // One entry from each of equal stretches. An even step could keep time with a regular graph's rows.
  const ops::Random random(0, ops::Purpose::pair_sample);
  std::vector<uint64_t> pairs;
  pairs.reserve(taken);
  int32_t row = 0;
  int64_t stretch = 0;
  for (int64_t index = 0; index < taken; ++index) {
    const int64_t first = index * stored / taken;
    const int64_t entry = first + random.below((index + 1) * stored / taken - first, index);
    hold_only(adjacency, entry, stretch);
    while (adjacency.offsets[row + 1] <= entry) ++row;
    const auto [low, high] = std::minmax(row, adjacency.indices[entry]);
    if (low != high && (adjacency.values.empty() || adjacency.values[entry] != 0))
      pairs.push_back(static_cast<uint64_t>(low) << 32U | high);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());

  Links links{CountTable(groups.count(), std::vector<int64_t>(groups.count())), std::ssize(pairs), taken < stored};
  for (const uint64_t pair : pairs) {
    const int32_t a = groups.of(static_cast<int64_t>(pair >> 32U));
    const int32_t b = groups.of(static_cast<uint32_t>(pair));
    ++links.ends[a][b];
    ++links.ends[b][a];
  }
  return links;
}

Confusion confusion_of(const Groups& groups, std::span<const int32_t> labels) {
  std::unordered_map<int32_t, int64_t> sizes;
  for (const int32_t label : labels) {
    if (label >= 0) ++sizes[label];
  }
  std::vector<std::pair<int32_t, int64_t>> ranked(sizes.begin(), sizes.end());
  std::ranges::sort(ranked, {}, [](const auto& entry) { return std::pair(-entry.second, entry.first); });

  Confusion confusion{.other_classes = std::max<int64_t>(0, std::ssize(ranked) - kMostListed)};
  std::unordered_map<int32_t, int64_t> rows;
  for (int64_t rank = 0; rank < std::ssize(ranked); ++rank) {
    rows[ranked[rank].first] = std::min<int64_t>(rank, kMostListed);
    if (rank < kMostListed) confusion.classes.push_back(ranked[rank].first);
  }
  confusion.counts.assign(std::min<size_t>(ranked.size(), kMostListed + 1), std::vector<int64_t>(groups.count()));
  for (int64_t node = 0; node < std::ssize(labels); ++node) {
    if (labels[node] >= 0) ++confusion.counts[rows[labels[node]]][groups.of(node)];
  }
  return confusion;
}

std::vector<std::vector<Marker>> typical_features(const Groups& groups, const FeatureView& features) {
  if (groups.count() == 1) return std::vector<std::vector<Marker>>(1);
  return std::visit([&](const auto& matrix) { return leading_columns(groups, matrix); }, features);
}

}  // namespace smoothcut
