#include "smoothcut/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_map>

#include "host/core/refuse.hpp"
#include "host/metrics/matching.hpp"

namespace smoothcut {
namespace {

// One side of a contingency table: dense numbers for whatever values occur, and their counts.
struct Margin {
  std::unordered_map<int32_t, int64_t> numbers;
  std::vector<double> counts;

  int64_t add(int32_t value) {
    const auto [entry, is_new] = numbers.try_emplace(value, std::ssize(counts));
    if (is_new) counts.push_back(0);
    ++counts[entry->second];
    return entry->second;
  }
};

double pairs_in(double count) { return count * (count - 1) / 2; }

}  // namespace

Metrics score(std::span<const int32_t> labels, std::span<const int32_t> clusters) {
  if (labels.size() != clusters.size()) refuse("there are {} labels for {} nodes", labels.size(), clusters.size());
  Margin classes;
  Margin found;
  std::unordered_map<int64_t, double> cells;
  const auto key = [](int64_t c, int64_t f) { return c * (int64_t{1} << 32U) + f; };
  Metrics metrics;
  for (size_t node = 0; node < labels.size(); ++node) {
    if (labels[node] < 0) continue;
    ++cells[key(classes.add(labels[node]), found.add(clusters[node]))];
    ++metrics.labelled;
  }
  if (metrics.labelled == 0) refuse("no node has a label");
  const auto total = static_cast<double>(metrics.labelled);

  const auto overlap = [&](int64_t c, int64_t f) {
    const auto cell = cells.find(key(c, f));
    return cell == cells.end() ? 0 : cell->second;
  };
  const auto f1_of = [&](int64_t c, int64_t f) { return 2 * overlap(c, f) / (classes.counts[c] + found.counts[f]); };
  // The smaller side is matched into the larger. Of matchings with equal accuracy, the one with the best F1 wins.
  const int64_t class_count = std::ssize(classes.counts);
  const int64_t found_count = std::ssize(found.counts);
  const auto cell_at = [&](int64_t row, int64_t col) {
    return class_count <= found_count ? std::pair(row, col) : std::pair(col, row);
  };
  const int64_t rows = std::min(class_count, found_count);
  const std::vector<int64_t> matched =
      best_matching(rows, std::max(class_count, found_count), [&](int64_t row, int64_t col) {
        const auto [c, f] = cell_at(row, col);
        return overlap(c, f) + f1_of(c, f) / static_cast<double>(rows + 1);
      });
  for (int64_t row = 0; row < rows; ++row) {
    const auto [c, f] = cell_at(row, matched[row]);
    metrics.acc += overlap(c, f);
    metrics.f1 += f1_of(c, f);
  }
  metrics.acc /= total;
  metrics.f1 /= static_cast<double>(class_count);

  struct Sums {
    double entropy = 0;
    double pairs = 0;
  };
  const auto sums_of = [&](const auto& counts) {
    Sums sums;
    for (const double count : counts) {
      sums.entropy -= count / total * std::log(count / total);
      sums.pairs += pairs_in(count);
    }
    return sums;
  };
  const Sums truth = sums_of(classes.counts);
  const Sums guess = sums_of(found.counts);
  const Sums joint = sums_of(cells | std::views::values);
  if (std::ssize(cells) == rows && class_count == found_count) {  // The same partition, trivial ones included.
    metrics.nmi = metrics.ari = 1;
    return metrics;
  }
  metrics.nmi = std::max(0.0, 2 * (truth.entropy + guess.entropy - joint.entropy) / (truth.entropy + guess.entropy));
  const double expected = truth.pairs * guess.pairs / pairs_in(total);
  metrics.ari = (joint.pairs - expected) / ((truth.pairs + guess.pairs) / 2 - expected);
  return metrics;
}

}  // namespace smoothcut
