#include "host/report/survey.hpp"

#include "host/report/paging.hpp"
#include "host/report/parts.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kMostEntries = 300'000;

// Distinct pairs, as the lower node times 2^32 plus the higher.
std::vector<uint64_t> sample_edges(const SparseView& adjacency) {
  const int64_t stored = std::ssize(adjacency.indices);
  const int64_t stretch = std::max<int64_t>(1, (stored + kMostEntries - 1) / kMostEntries);
  // One entry from each of equal stretches. An even step could keep time with a regular graph's rows.
  const ops::Random random(0, ops::Purpose::pair_sample);
  Paging paging(adjacency);
  std::vector<uint64_t> pairs;
  pairs.reserve(stored / stretch + 1);
  int32_t row = 0;
  for (int64_t index = 0; index * stretch < stored; ++index) {
    const int64_t entry = index * stretch + random.below(stretch, index);
    if (entry >= stored) break;
    while (adjacency.offsets[row + 1] <= entry) ++row;
    paging.before_reading(entry);
    const auto [low, high] = std::minmax(row, adjacency.indices[entry]);
    if (low != high && (adjacency.values.empty() || adjacency.values[entry] != 0))
      pairs.push_back(static_cast<uint64_t>(low) << 32U | high);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

std::vector<int32_t> first_of(std::vector<std::pair<int64_t, int32_t>> ranked, int64_t most) {
  keep_least(ranked, most);
  std::vector<int32_t> items;
  items.reserve(ranked.size());
  for (const auto& [key, item] : ranked) items.push_back(item);
  return items;
}

// `ends` has a node once for each of its links inside its cluster.
std::vector<std::vector<int32_t>> commonest(const Run& run, std::vector<int32_t> ends, int64_t most) {
  std::ranges::sort(ends);
  std::vector<std::vector<std::pair<int64_t, int32_t>>> ranked(run.sizes.size());
  for (auto first = ends.begin(), last = first; first != ends.end(); first = last) {
    while (last != ends.end() && *last == *first) ++last;
    ranked[run.clusters[*first]].emplace_back(first - last, *first);
  }
  std::vector<std::vector<int32_t>> found;
  found.reserve(ranked.size());
  for (auto& members : ranked) found.push_back(first_of(std::move(members), most));
  return found;
}

}  // namespace

double share_of(const Counts& counts, int32_t key) {
  int64_t total = 0;
  for (const auto& [other, count] : counts) total += count;
  return counts.contains(key) ? static_cast<double>(counts.at(key)) / static_cast<double>(total) : 0;
}

std::vector<int32_t> largest_of(const Counts& counts, int64_t most) {
  std::vector<std::pair<int64_t, int32_t>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [key, count] : counts) ranked.emplace_back(-count, key);
  return first_of(std::move(ranked), most);
}

Links links_between(const Run& run, const SparseView& adjacency, int64_t most_members) {
  const std::vector<uint64_t> pairs = sample_edges(adjacency);
  Links links{Tally(run.sizes.size()), {}, std::ssize(pairs), std::ssize(adjacency.indices) > kMostEntries};
  std::vector<int32_t> inner_ends;
  for (const uint64_t pair : pairs) {
    const auto low = static_cast<int32_t>(pair >> 32U);
    const auto high = static_cast<int32_t>(pair);
    const int32_t a = run.clusters[low];
    const int32_t b = run.clusters[high];
    ++links.ends[a][b];
    ++links.ends[b][a];
    if (a == b) inner_ends.insert(inner_ends.end(), {low, high});
  }
  links.best_connected = commonest(run, std::move(inner_ends), most_members);
  return links;
}

Tally classes_in(const Run& run, std::span<const int32_t> labels) {
  Tally classes;
  for (int64_t node = 0; node < std::ssize(labels); ++node) {
    if (labels[node] < 0) continue;
    classes.resize(run.sizes.size());
    ++classes[run.clusters[node]][labels[node]];
  }
  return classes;
}

}  // namespace smoothcut
