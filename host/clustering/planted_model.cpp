#include "host/clustering/planted_model.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// The model, fitted to one partition.
class PlantedModel {
 public:
  PlantedModel(Backend& backend, const Links& links, ConstMatrix white, const Labels& labels)
      : backend_(backend),
        links_(links),
        white_(white),
        fitted_(copy_of(backend, labels)),
        sizes_(cluster_totals(backend, labels, labels.size())),
        volumes_(cluster_totals(backend, labels, labels.size(), links.degrees.data())) {
    // The likelihood is that of the modularity at this resolution (Newman, 2016). Each rate is as if it had one edge
    // more, so that neither is zero.
    const Cohesion cohesion = cohesion_of(backend, links, labels, links.degrees.data());
    const double edge = kLinkUnit / links.volume;
    const double inside = (cohesion.inside + edge) / (cohesion.chance + edge);
    const double between = std::min((1 - cohesion.inside + edge) / (1 - cohesion.chance + edge), 0.999 * inside);
    link_logit_ = std::log(inside / between);
    resolution_ = (inside - between) / link_logit_;
    typical_cost_ = resolution_ * cohesion.chance;
    if (white.cols == 0) return;

    sums_ = sum_rows_by_cluster(links.share, labels, white);
    const std::vector<int64_t> sizes = sizes_.download(0, labels.count);
    const std::vector<float> squares = squared_norms(backend, sums_).download();
    const double total = links.share.sum(sum_of_squares(backend, white));
    double within = total;
    for (int64_t c = 0; c < labels.count; ++c)
      within -= squares[c] / static_cast<double>(std::max<int64_t>(sizes[c], 1));
    const auto nodes = static_cast<double>(labels.size());
    if (total > 0)
      precision_ =
          std::clamp(total / nodes * (nodes - static_cast<double>(labels.count)) / std::max(within, 1e-9), 1.0, 1e3);
  }

  /// Moves the nodes in several turns, or in one gives their logits.
  void weigh(const Labels& labels, Turn turn, Matrix logits = {}, int32_t* listed = nullptr) const {
    const Share& share = links_.share;
    const ops::Moves moves{labels.data(), links_.degrees.data(), volumes_.data()};
    const Buffer<BestOffers> offers(backend_, turn.runs(share.count()));
    for (turn.turn = 0; turn.turn < turn.turns; ++turn.turn) {
      backend_.rank_links({links_.graph, labels.data(), labels.count, links_.degrees.data(), volumes_.data(),
                           resolution_ / links_.volume, turn, offers.data()});
      backend_.for_each(offers.size(),
                        ops::WeighOffers{turn, offers.data(), moves.from(share.first()), white_, sums_, sizes_.data(),
                                         fitted_.data() + share.first(), static_cast<float>(precision_),
                                         static_cast<float>(link_logit_), static_cast<float>(typical_cost_),
                                         share.total(), logits, listed});
      if (turn.turns > 1) follow_ranks(share, moves);
    }
  }

  const Labels& fitted() const { return fitted_; }

 private:
  Backend& backend_;
  const Links& links_;
  ConstMatrix white_;
  Labels fitted_;
  Buffer<int64_t> sizes_;
  Buffer<int64_t> volumes_;
  MatrixBuffer sums_;
  double precision_ = 1;
  double link_logit_ = 0;
  double resolution_ = 1;
  double typical_cost_ = 0;
};

}  // namespace

void refine_sparsely(Backend& backend, const Links& links, ConstMatrix white, Labels& labels, int rounds, uint64_t seed,
                     const Monitor& monitor) {
  const MoveOptions usual;
  for (int round = 0; round < rounds; ++round) {
    monitor.poll();
    const PlantedModel model(backend, links, white, labels);
    model.weigh(labels, {ops::Random(seed, ops::Purpose::moves).fork(-1 - round), 0, 4});
    keep_every_cluster(backend, model.fitted(), labels);
    if (static_cast<double>(count_changes(backend, model.fitted(), labels)) <=
        usual.settled * static_cast<double>(labels.size()))
      break;
  }
}

Odds planted_logits(Backend& backend, const Links& links, ConstMatrix white, const Labels& labels) {
  Odds odds = Odds::listed(backend, links.share.count(), 3);
  PlantedModel(backend, links, white, labels).weigh(labels, {}, odds.values, odds.clusters.data());
  return odds;
}

}  // namespace smoothcut
