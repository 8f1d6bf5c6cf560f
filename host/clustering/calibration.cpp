#include "host/clustering/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "host/clustering/block_model.hpp"
#include "host/nodes/partition.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

Contest::Rated Contest::rate(const Testimony& heard, std::span<const int32_t> labels) const {
  const bool is_whole = heard.jurors() == evidence_.nodes();
  std::vector<int32_t> refined = refine(evidence_, heard, labels, refines_ && is_whole ? 2 : 0);
  const Explanation explanation = explain(evidence_, heard, refined);
  return {{explanation.clusters, explanation.merit}, std::move(refined)};
}

bool Contest::enter(std::span<const int32_t> labels, double margin) {
  Rated rated = rate(evidence_.panel(), labels);
  if (std::pair(rated.rank.first, rated.rank.second - margin) <= leader_.rank) return false;
  leader_ = std::move(rated);
  return true;
}

bool Contest::enter_cuts(ConstMatrix panel_embedding, bool by_direction, uint64_t seed, double margin) {
  const auto cuts = std::make_shared<const Cuts>(evidence_.backend, panel_embedding, evidence_.panel().jurors(),
                                                 clusters_, by_direction, seed, evidence_.monitor);
  const auto partitions = cuts->apply(panel_embedding);
  for (int kind = 0; kind < Cuts::kKinds; ++kind) {
    if (!enter(partitions[kind], cuts_ == cuts ? 0 : margin)) continue;
    cuts_ = cuts;
    kind_ = kind;
  }
  return cuts_ == cuts;
}

std::vector<int32_t> Contest::leader(ConstMatrix embedding) const {
  if (!evidence_.is_sampled()) return leader_.labels;
  return std::move(cuts_->apply(embedding, kind_, 1).front());
}

Contest::Rated Contest::finalist(const Testimony& whole, std::span<const int32_t> labels) const {
  return evidence_.is_sampled() ? rate(whole, labels) : leader_;
}

std::vector<int32_t> Contest::refine_further(const Testimony& whole, std::span<const int32_t> labels) const {
  constexpr double kSettled = 0.005;
  return evidence_.is_sampled() ? refine(evidence_, whole, labels, refines_ ? 8 : 0, kSettled)
                                : refine(evidence_, whole, labels, refines_ ? 6 : 0);
}

int32_t calibrate(const Evidence& evidence, Smoothings& smoothings, Contest& contest, uint64_t seed) {
  constexpr int32_t kLevels = 7;
  constexpr int32_t kAlwaysTried = 16;
  constexpr double kWorthDoubling = 0.06;
  int32_t best = 0;
  for (int32_t level = 0, order = 1; level < kLevels; ++level, order *= 2) {
    evidence.monitor.report("calibrating", level, kLevels);
    const double before = contest.merit();
    if (contest.enter_cuts(smoothings.mean(order), evidence.statistics.are_words, seed + order)) best = order;
    smoothings.forget(order);
    const bool has_turned = contest.is_clear_on_sample() ? std::abs(contest.merit() - before) < kWorthDoubling
                                                         : best < order && order >= kAlwaysTried;
    if (has_turned) break;
  }
  return best;
}

int32_t calibrated_order(const Evidence& evidence, int32_t clusters, uint64_t seed) {
  Smoothings smoothings(evidence);
  Contest contest(evidence, clusters);
  return calibrate(evidence, smoothings, contest, seed);
}

double halt_bias_for(int32_t orders) { return -std::log(std::max(orders - 1.0, 0.5)); }

ClusterCount choose_cluster_count(const Evidence& evidence, ConstMatrix panel_embedding, int32_t fewest, int32_t most,
                                  uint64_t seed) {
  Backend& backend = evidence.backend;
  const Testimony& panel = evidence.panel();
  const MatrixBuffer points = PrincipalAxes(backend, copy_of(backend, panel_embedding.row_range(0, panel.jurors())),
                                            evidence.statistics.are_words, most)
                                  .scores(panel_embedding);
  normalise_rows(backend, points);
  const ConstMatrix jurors = points.view().row_range(0, panel.jurors());
  const auto pieces = static_cast<int32_t>(std::max<int64_t>(fewest, std::min(2 * int64_t{most}, panel.jurors() / 10)));

  struct Level {
    std::vector<int32_t> labels;
    int k;
    double surprise;
    double gain;
  };
  std::vector<Level> levels;
  for (std::vector<int32_t> labels =
           nearest_centres(backend, points, quick_kmeans(backend, jurors, pieces, 1, seed, evidence.monitor));
       ;) {
    labels = refine(evidence, panel, labels, evidence.is_sampled() ? 0 : 1);
    const auto k = static_cast<int>(cluster_count(labels));
    evidence.monitor.report("choosing k", pieces - k, pieces - fewest);
    if (k <= most) {
      const Explanation explanation = explain(evidence, panel, labels);
      levels.push_back({labels, k, explanation.surprise, explanation.gain});
    }
    if (k <= fewest) break;
    const std::vector<int32_t> joined =
        join_clusters(backend, points, labels, k > most ? std::max(most, 3 * k / 4) : k - 1, Linkage::ward);
    for (int32_t& label : labels) label = joined[label];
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
    chosen.clusters = level.k;
  }
  return chosen;
}

}  // namespace smoothcut
