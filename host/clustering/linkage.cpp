#include "host/clustering/linkage.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

namespace smoothcut {
namespace {

class Groups {
 public:
  explicit Groups(int64_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  int32_t find(int32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(int32_t kept, int32_t gone) { parents_[find(gone)] = find(kept); }

 private:
  std::vector<int32_t> parents_;
};

// Follows each group to its closest until two are each other's. Average linkage would join those two sooner or later,
// so the joins only need sorting afterwards.
class NearestChain {
 public:
  NearestChain(const SparseMatrix& links, std::span<const int64_t> volumes)
      : groups(links.rows()), volumes(volumes.begin(), volumes.end()), lists_(links.rows()), totals_(links.rows()) {
    for (int32_t row = 0; row < links.rows(); ++row) {
      for (int64_t e = links.offsets[row]; e < links.offsets[row + 1]; ++e)
        lists_[row].emplace_back(links.indices[e], links.values[e]);
    }
    for (int32_t start = 0; start < links.rows(); ++start) {
      while (groups.find(start) == start && !lists_[start].empty()) follow(start);
    }
    std::ranges::stable_sort(joins, std::greater{}, &std::pair<double, Edge>::first);
  }

  Groups groups;
  std::vector<double> volumes;
  std::vector<std::pair<double, Edge>> joins;

 private:
  // Also brings the group's list up to date. Of equally close groups it takes `favourite`, and else the lowest.
  std::pair<double, int32_t> closest(int32_t group, int32_t favourite) {
    auto& list = lists_[group];
    size_t distinct = 0;
    for (const auto& [member, weight] : list) {
      const int32_t other = groups.find(member);
      if (other != group && std::exchange(totals_[other], totals_[other] + weight) == 0) list[distinct++].first = other;
    }
    list.resize(distinct);
    std::tuple best{0.0, false, 1};
    for (auto& [other, weight] : list) {
      weight = std::exchange(totals_[other], 0);
      best = std::max(best, std::tuple{weight / (volumes[group] * volumes[other]), other == favourite, -other});
    }
    return {std::get<0>(best), -std::get<2>(best)};
  }

  void follow(int32_t start) {
    for (std::vector<int32_t> chain{start}; !chain.empty();) {
      const int32_t last = chain.back();
      const int32_t before = chain.size() > 1 ? chain[chain.size() - 2] : -1;
      const auto [affinity, next] = closest(last, before);
      const auto earlier = std::ranges::find(chain, next);  // Rounding could close a longer loop.
      if (next < 0) return;
      if (earlier == chain.end()) {
        chain.push_back(next);
        continue;
      }
      chain.erase(earlier, chain.end());
      const auto [kept, gone] = std::minmax(last, next);
      joins.push_back({affinity, {kept, gone}});
      groups.join(kept, gone);
      volumes[kept] += volumes[gone];
      lists_[kept].insert(lists_[kept].end(), lists_[gone].begin(), lists_[gone].end());
      lists_[gone] = decltype(lists_)::value_type();
    }
  }

  std::vector<std::vector<std::pair<int32_t, double>>> lists_;
  std::vector<double> totals_;
};

struct Piece {
  double size;
  std::vector<double> sum;
};

double joining_cost(const Piece& a, const Piece& b, Linkage linkage) {
  if (a.size == 0 || b.size == 0) return -INFINITY;
  double dot = 0;
  double distance = 0;
  for (size_t j = 0; j < a.sum.size(); ++j) {
    const double x = a.sum[j] / a.size;
    const double y = b.sum[j] / b.size;
    dot += x * y;
    distance += (x - y) * (x - y);
  }
  if (linkage == Linkage::average) return -dot;
  const double ward = distance * a.size * b.size / (a.size + b.size);
  return ward / (a.size * std::log1p(b.size / a.size) + b.size * std::log1p(a.size / b.size));
}

}  // namespace

Joins join_by_links(const SparseMatrix& links, std::span<const int64_t> volumes, std::span<const int32_t> parents) {
  NearestChain chain(links, volumes);
  Joins joins;
  for (const auto& [affinity, pair] : chain.joins) joins.push_back(pair);

  using Waiting = std::pair<double, int32_t>;
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> smallest;
  for (int32_t group = 0; group < links.rows(); ++group) {
    if (chain.groups.find(group) == group) smallest.emplace(chain.volumes[group], group);
  }
  std::vector<int32_t> unmatched(parents.empty() ? 1 : std::ranges::max(parents) + 1, -1);
  for (; !smallest.empty();) {
    const int32_t group = smallest.top().second;
    smallest.pop();
    int32_t& other = unmatched[parents.empty() ? 0 : parents[group]];
    if (other >= 0) {
      joins.emplace_back(group, other);
      smallest.emplace(chain.volumes[group] += chain.volumes[other], group);
    }
    other = other >= 0 ? -1 : group;
  }
  return joins;
}

Joins join_by_centres(const DenseMatrix& sums, std::span<const int64_t> sizes, Linkage linkage) {
  const auto count = static_cast<int32_t>(sums.rows);
  std::vector<Piece> pieces;
  pieces.reserve(count);
  for (int32_t b = 0; b < count; ++b) {
    const std::span row = std::span(sums.values).subspan(b * sums.cols, sums.cols);
    pieces.push_back({static_cast<double>(sizes[b]), {row.begin(), row.end()}});
  }

  // The cost of a pair stays the same until one of its pieces is joined, which the version numbers show.
  using Pair = std::tuple<double, int32_t, int32_t, int32_t>;  // The cost, two pieces, and the sum of their versions.
  std::priority_queue<Pair, std::vector<Pair>, std::greater<>> pairs;
  std::vector<int32_t> versions(count);
  const auto offer = [&](int32_t a, int32_t b) {
    pairs.emplace(joining_cost(pieces[a], pieces[b], linkage), std::min(a, b), std::max(a, b),
                  versions[a] + versions[b]);
  };
  for (int32_t b = 0; b < count; ++b) {
    for (int32_t a = 0; a < b; ++a) offer(a, b);
  }
  Groups groups(count);
  Joins joins;
  while (std::ssize(joins) + 1 < count) {
    const auto [cost, kept, gone, version] = pairs.top();
    pairs.pop();
    if (version != versions[kept] + versions[gone]) continue;
    joins.emplace_back(kept, gone);
    groups.join(kept, gone);
    ++versions[kept];
    ++versions[gone];
    pieces[kept].size += pieces[gone].size;
    std::ranges::transform(pieces[kept].sum, pieces[gone].sum, pieces[kept].sum.begin(), std::plus{});
    for (int32_t other = 0; other < count; ++other) {
      if (other != kept && groups.find(other) == other) offer(kept, other);
    }
  }
  return joins;
}

std::vector<int32_t> groups_after(std::span<const Edge> joins, int64_t clusters, int64_t left) {
  Groups groups(clusters);
  for (const auto& [kept, gone] : joins.first(std::clamp<int64_t>(clusters - left, 0, std::ssize(joins))))
    groups.join(kept, gone);
  std::vector<int32_t> numbers(clusters, -1);
  int32_t count = 0;
  for (int32_t cluster = 0; cluster < clusters; ++cluster) {
    int32_t& number = numbers[groups.find(cluster)];
    if (number < 0) number = count++;
    numbers[cluster] = number;
  }
  return numbers;
}

}  // namespace smoothcut
