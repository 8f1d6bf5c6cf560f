#include "host/model/membership.hpp"

#include "host/model/statistics.hpp"
#include "host/model/subsets.hpp"
#include "host/nodes/blocks.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

// For each cluster, the first that the tree joins it to.
std::vector<int32_t> siblings_of(const Tree& tree) {
  const Tree::Level& level = tree.levels[tree.chosen];
  std::vector<int32_t> siblings(level.clusters, -1);
  for (const auto& [first, second] : tree.joins) {
    const int32_t a = level.of_leaves[first];
    const int32_t b = level.of_leaves[second];
    if (a != b && siblings[a] < 0) siblings[a] = b;
    if (a != b && siblings[b] < 0) siblings[b] = a;
  }
  return siblings;
}

Buffer<float> read_shares(const Share& share, const Odds& shares, const Labels& labels,
                          std::span<const int32_t> siblings, const Buffer<int32_t>& rivals) {
  Backend& backend = share.backend();
  Buffer<float> confidence(backend, share.count());
  backend.for_each(share.count(),
                   ops::ReadShares{shares.view(), labels.data() + share.first(),
                                   Buffer<int32_t>(backend, siblings).data(), confidence.data(), rivals.data()});
  return confidence;
}

double mean_doubt(const Share& share, const Odds& shares, const Labels& labels) {
  Backend& backend = share.backend();
  const Buffer<float> confidence = read_shares(share, shares, labels, std::vector<int32_t>(labels.count),
                                               Buffer<int32_t>::zeros(backend, share.count()));
  return 1 - share.sum(sum_of(backend, confidence.data(), share.count())) / static_cast<double>(share.total());
}

}  // namespace

Rivals::Rivals(const Share& share, const Odds& logits, const Labels& labels)
    : clusters(share.backend(), share.count()), leads(share.backend(), share.count()) {
  share.backend().for_each(
      share.count(), ops::FindRivals{logits.view(), labels.data() + share.first(), clusters.data(), leads.data()});
}

std::vector<uint8_t> doubts_of(const Share& share, const Rivals& rivals, std::span<const uint8_t> ceilings) {
  const std::vector<float> leads = share.joined(rivals.leads.download());
  std::vector<uint8_t> doubts(leads.size());
  std::ranges::transform(leads, doubts.begin(), [](float lead) {
    return static_cast<uint8_t>(std::max(0.5F - lead * Statistics::kDoubtsPerNat, 0.0F));
  });
  if (!ceilings.empty()) std::ranges::transform(doubts, ceilings, doubts.begin(), lesser<uint8_t>);
  return doubts;
}

Labels likeliest(const Share& share, const Odds& logits, int64_t clusters) {
  return joined(share, {Rivals(share, logits, unplaced(share.backend(), share.total())).clusters, clusters});
}

void settle(const Share& share, const Weigher& weigh, const Homes& homes, int rounds, Labels& labels) {
  constexpr double kSettled = 0.005;
  Backend& backend = share.backend();
  for (int round = 0; round < rounds; ++round) {
    const Labels before = copy_of(backend, labels);
    const Rivals rivals(share, weigh(labels), labels);
    backend.for_each(share.count(),
                     ops::Reconsider{rivals.clusters.data(), rivals.leads.data(), homes.labels.data() + share.first(),
                                     homes.doubts == nullptr ? nullptr : homes.doubts + share.first(), homes.margin,
                                     labels.data() + share.first()});
    share.spread(labels.data());
    keep_every_cluster(backend, before, labels);
    if (static_cast<double>(count_changes(backend, before, labels)) <= kSettled * static_cast<double>(labels.size()))
      break;
  }
}

// Stochastic EM: each node's cluster is drawn by its probabilities, and the model is fitted to what was drawn. That
// undoes the agreement with its neighbours, and with its own features, that the search gave a doubtful node.
void calibrate(const Share& share, Odds& odds, const Labels& labels, const CalibrationOptions& options,
               const Weigher& weigh) {
  Backend& backend = share.backend();
  backend.for_each(share.count(), ops::Softmax{odds.values, options.sharpness});
  if (!weigh || mean_doubt(share, odds, labels) <= options.least_doubt) return;

  const Labels drawn = copy_of(backend, labels);
  const auto draw = [&](const Odds& shares, int step) {
    backend.for_each(share.count(),
                     ops::DrawClusters{shares.view(), labels.count, ops::Random(5, ops::Purpose::panel).fork(step),
                                       share.first(), drawn.data() + share.first()});
    share.spread(drawn.data());
    keep_every_cluster(backend, labels, drawn);
  };
  draw(odds, 0);
  odds.values.zero();
  for (int step = 1; step <= options.draws; ++step) {
    const Odds shares = weigh(drawn);
    backend.for_each(share.count(), ops::Softmax{shares.values, 1});
    backend.for_each(odds.values, ops::AddShares{shares.view(), 1 / static_cast<float>(options.draws), odds.view()});
    if (step < options.draws) draw(shares, step);
  }
}

Labels informed_nodes(const Share& share, const int64_t* degrees, const float* described) {
  Backend& backend = share.backend();
  Labels informed{{backend, share.total()}, 1};
  backend.for_each(share.count(), ops::MarkInformed{degrees == nullptr ? nullptr : degrees + share.first(), described,
                                                    informed.data() + share.first()});
  share.spread(informed.data());
  return informed;
}

void describe_nodes(const Share& share, const Odds& shares, const Labels& labels, Rivals rivals, const Tree& tree,
                    const Labels& informed, bool keep_memberships, Diagnosis& diagnosis) {
  constexpr float kLeastMembership = 0.001F;
  Backend& backend = share.backend();
  const Buffer<float> confidence = read_shares(share, shares, labels, siblings_of(tree), rivals.clusters);
  const Matrix column{confidence.data(), share.count(), 1, 1};
  backend.for_each(column, ops::KeepPlacedRows{informed.data() + share.first(), column});
  diagnosis.confidence = share.joined(confidence.download());
  diagnosis.second = share.joined(rivals.clusters.download());
  if (!keep_memberships) return;
  backend.for_each(shares.values, ops::KeepPlacedRows{informed.data() + share.first(), shares.values});
  const ops::LikelyClusters likely{shares.view(), kLeastMembership};
  diagnosis.memberships =
      download(backend, joined_rows(share, build_rows(backend, share.count(), labels.count, likely)).view());
}

}  // namespace smoothcut
