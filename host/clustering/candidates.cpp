#include "host/clustering/candidates.hpp"

#include <algorithm>
#include <bit>

#include "host/nodes/rows.hpp"

namespace smoothcut {

Candidates::Rated Candidates::rate(const Observations& observed, Labels labels, bool are_all) const {
  if (are_all)
    labels = refine(backend_, observed, std::move(labels), options_.model, options_.refines ? options_.trial_rounds : 0,
                    0, monitor_);
  const Explanation explanation = explain(backend_, observed, labels, options_.model, monitor_);
  const int64_t least = std::llround(options_.least_share * static_cast<double>(observed.nodes()));
  return {{std::ranges::count_if(explanation.sizes, [&](int64_t size) { return size >= least; }), explanation.merit},
          std::move(labels)};
}

bool Candidates::enter_cuts(ConstMatrix embedding, bool by_direction, uint64_t seed, double margin) {
  const auto cuts = std::make_shared<const Cuts>(backend_, gather_rows(backend_, embedding, core_),
                                                 CutOptions{options_.clusters, by_direction, seed}, monitor_);
  std::vector<Labels> partitions = cuts->apply(embedding, cuts->kinds());
  plain_cuts_.push_back(copy_of(backend_, partitions[Cuts::plain]));
  for (const Cuts::Kind kind : cuts->kinds()) {
    Rated rated = rate(observed_, std::move(partitions[kind]), are_all_);
    if (std::pair(rated.rank.first, rated.rank.second - (cuts_ == cuts ? 0 : margin)) <= leader_.rank && cuts_)
      continue;
    leader_ = std::move(rated);
    cuts_ = cuts;
    kind_ = kind;
  }
  return cuts_ == cuts;
}

Labels Candidates::leader(ConstMatrix embedding) const {
  return are_all_ ? copy_of(backend_, leader_.labels) : std::move(cuts_->apply(embedding, {&kind_, 1}).front());
}

Candidates::Rated Candidates::finalist(const Observations& whole, Labels leader) const {
  return are_all_ ? Rated{leader_.rank, std::move(leader)} : rate(whole, std::move(leader));
}

Labels Candidates::refine_further(const Observations& whole, Labels labels) const {
  return refine(backend_, whole, std::move(labels), options_.model, options_.refines ? options_.final_rounds : 0,
                are_all_ ? 1e-9 : options_.settled, monitor_);
}

int32_t calibrate(Smoothings& smoothings, Candidates& candidates, bool by_direction, uint64_t seed,
                  const Monitor& monitor) {
  const SearchOptions& options = candidates.options();
  const auto levels_to = [](int32_t order) { return std::bit_width(static_cast<uint32_t>(order)); };
  int32_t best = 0;
  for (int32_t order = 1; order <= options.deepest; order *= 2) {
    monitor.report("calibrating", levels_to(order) - 1, levels_to(options.deepest));
    const double before = candidates.merit();
    if (candidates.enter_cuts(smoothings.mean(order), by_direction, seed + order,
                              candidates.are_all() ? options.tie : 0))
      smoothings.forget(std::exchange(best, order));
    if (best != order || !candidates.are_all()) smoothings.forget(order);
    const bool has_turned = candidates.is_clear_on_sample()
                                ? std::abs(candidates.merit() - before) < options.worth_doubling
                                : best < order && order >= options.always_tried;
    if (has_turned) break;
  }
  return best;
}

}  // namespace smoothcut
