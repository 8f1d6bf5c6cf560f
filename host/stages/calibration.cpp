#include "host/stages/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "host/score/partition.hpp"
#include "host/stages/block_model.hpp"
#include "host/stages/cuts.hpp"
#include "host/stages/rows.hpp"

namespace smoothcut {

bool Contest::enter(std::span<const int32_t> labels) {
  std::vector<int32_t> refined = refine(evidence_, labels, refines_ ? 2 : 0);
  const std::pair rank(cluster_count(refined), explain(evidence_, refined).merit);
  if (rank <= rank_) return false;
  rank_ = rank;
  leader_ = std::move(refined);
  return true;
}

bool Contest::enter_cuts(ConstMatrix embedding, bool by_direction, uint64_t seed) {
  bool changed = false;
  for (const auto& labels : cuts(evidence_.backend, embedding, clusters_, by_direction, seed, evidence_.monitor)) {
    changed = enter(labels) || changed;
  }
  return changed;
}

std::vector<int32_t> Contest::winner() const { return refine(evidence_, leader_, refines_ ? 6 : 0); }

void for_each_smoothing(const Evidence& evidence, const std::function<bool(int32_t, ConstMatrix)>& visit) {
  constexpr int32_t kDeepest = 128;
  const ConstMatrix features = evidence.reduced.dense();
  MatrixBuffer total = copy_of(evidence.backend, features);
  MatrixBuffer next(evidence.backend, features.rows, features.cols);
  for (int32_t order = 1, shown = 2; order <= kDeepest; ++order) {
    evidence.monitor.poll();
    evidence.backend.propagate(
        {.matrix = evidence.walk.view(), .in = total, .out = next, .addend = features});  // Horner's rule.
    std::swap(total, next);
    if (order < shown) continue;
    if (!visit(order, total)) return;
    shown *= 2;
  }
}

Smoothing calibrate(const Evidence& evidence, Contest& contest, uint64_t seed) {
  Smoothing best;
  int64_t done = 0;
  for_each_smoothing(evidence, [&](int32_t order, ConstMatrix total) {
    evidence.monitor.report("calibrating", done++, 7);
    if (!contest.enter_cuts(total, evidence.statistics.are_words, seed + order)) return order < 32;
    best = {};
    best = {order, copy_of(evidence.backend, total, 1 / static_cast<float>(order + 1))};
    return true;
  });
  return best;
}

double halt_bias_for(int32_t orders) { return -std::log(std::max(orders - 1.0, 0.5)); }

ClusterCount choose_cluster_count(const Evidence& evidence, ConstMatrix embedding, int32_t fewest, int32_t most,
                                  uint64_t seed) {
  Backend& backend = evidence.backend;
  const MatrixBuffer points = principal_components(backend, embedding, evidence.statistics.are_words, most).scores;
  normalise_rows(backend, points);
  const auto pieces =
      static_cast<int32_t>(std::max<int64_t>(fewest, std::min(2 * int64_t{most}, evidence.nodes() / 10)));

  struct Level {
    std::vector<int32_t> labels;
    int k;
    double surprise;
    double gain;
  };
  std::vector<Level> levels;
  for (std::vector<int32_t> labels = quick_kmeans(backend, points, pieces, 1, seed, evidence.monitor);;) {
    labels = refine(evidence, labels, 1);
    const auto k = static_cast<int>(cluster_count(labels));
    evidence.monitor.report("choosing k", pieces - k, pieces - fewest);
    if (k <= most) {
      const Explanation explanation = explain(evidence, labels);
      levels.push_back({labels, k, explanation.surprise, explanation.gain});
    }
    if (k <= fewest) break;
    labels = join_clusters(backend, points, labels, k > most ? std::max(most, 3 * k / 4) : k - 1, Linkage::ward);
  }

  // A split must be 85% as clear as the clearest level, where 2 is perfect. The last term pays for the table of
  // blocks, which overfits only as far as the clusters are unclear.
  double clarity = -INFINITY;
  for (const Level& level : levels) clarity = std::max(clarity, level.gain / std::max(level.surprise, 1e-12));
  ClusterCount chosen;
  double best = -INFINITY;
  std::ranges::reverse(levels);
  for (Level& level : levels) {
    const double score = level.gain - 0.85 * clarity * level.surprise -
                         2 * (2 - clarity) * level.k * level.k / static_cast<double>(evidence.nodes());
    chosen.scores.emplace_back(level.k, score);
    if (score <= best) continue;
    best = score;
    chosen.labels = std::move(level.labels);
  }
  return chosen;
}

}  // namespace smoothcut
