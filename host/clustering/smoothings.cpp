#include "host/clustering/smoothings.hpp"

#include <bit>

#include "host/clustering/cuts.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

Smoothings::Smoothings(const Evidence& evidence)
    : evidence_(evidence),
      filter_(evidence.random_walk()),
      walk_(evidence.signal(filter_)),
      total_(evidence.backend, evidence.panel().reached(), evidence.reduced().cols()) {
  total_.zero();
  visit();
}

void Smoothings::visit() {
  Backend& backend = evidence_.backend;
  {
    const MatrixBuffer rows(backend, total_.view().rows, total_.view().cols);
    walk_.gather(evidence_.panel_nodes().data(), rows);
    backend.for_each(rows, ops::AddScaled{rows, 1, total_});
    if (order_ < evidence_.strategy.stored_orders) layers_.push_back(pack(backend, rows));
  }
  if (std::has_single_bit(static_cast<uint32_t>(order_)))
    means_[order_] = copy_of(backend, total_, 1 / static_cast<float>(order_ + 1));
}

// Nodes whose neighbourhoods have like features mostly share neighbours.
void Smoothings::schedule_rows() {
  Backend& backend = evidence_.backend;
  const MatrixBuffer jurors(backend, evidence_.panel().jurors(), total_.view().cols);
  walk_.gather(evidence_.panel_nodes().data(), jurors);
  const KmeansResult found = quick_kmeans(backend, jurors, evidence_.strategy.locality_groups, 1, 0, evidence_.monitor);
  std::vector<int32_t> groups;
  walk_.for_each_block([&](int64_t /*first*/, ConstMatrix rows) {
    std::ranges::copy(nearest_centres(backend, rows, found), std::back_inserter(groups));
  });
  evidence_.graph.schedule_by(groups);
  walk_.set_schedule(evidence_.graph.structure().schedule);
}

ConstMatrix Smoothings::mean(int32_t order) {
  while (order_ < order) {
    if (order_ == 2 && evidence_.strategy.locality_groups > 0) schedule_rows();
    walk_.step();
    ++order_;
    visit();
  }
  return means_.at(order);
}

Smoothings::Remains Smoothings::finish() && {
  MatrixBuffer deepest(evidence_.backend, evidence_.nodes(), lesser<int64_t>(16, total_.view().cols));
  walk_.gather(nullptr, deepest);
  return {std::move(layers_), std::move(deepest)};
}

}  // namespace smoothcut
