#include "host/clustering/smoothings.hpp"

#include <bit>

#include "host/clustering/kmeans.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

Smoothings::Smoothings(const Signal& signal, Graph& graph, const Buffer<int32_t>& rows, const SmoothingOptions& options)
    : backend_(signal.backend),
      monitor_(signal.monitor),
      graph_(graph),
      rows_(rows),
      options_(options),
      walk_(signal),
      total_(backend_, rows.size(), signal.width()) {
  total_.zero();
  visit();
}

void Smoothings::visit() {
  {
    const MatrixBuffer rows(backend_, total_.view().rows, total_.view().cols);
    walk_.gather_nodes(rows_, rows);
    backend_.for_each(rows, ops::AddScaled{rows, 1, total_});
    if (order_ < options_.stored_orders) layers_.push_back(pack(backend_, rows));
  }
  if (std::has_single_bit(static_cast<uint32_t>(order_)))
    means_[order_] = copy_of(backend_, total_, 1 / static_cast<float>(order_ + 1));
}

// Nodes whose neighbourhoods have like features mostly share neighbours.
void Smoothings::schedule_rows() {
  const MatrixBuffer sample(backend_, total_.view().rows, total_.view().cols);
  walk_.gather_nodes(rows_, sample);
  const KmeansResult found = quick_kmeans(backend_, sample, options_.locality_groups, 1, 0, monitor_);
  const Labels groups{{backend_, graph_.share().count()}, found.labels.count};
  walk_.for_each_block([&](int64_t first, ConstMatrix rows) {
    const Labels nearest = nearest_centres(backend_, rows, found.centres, found.offsets);
    backend_.copy(groups.data() + first, nearest.data(), nearest.values.bytes());
  });
  graph_.schedule_by(groups.download());
  walk_.set_schedule(graph_.structure().schedule);
}

ConstMatrix Smoothings::mean(int32_t order) {
  while (order_ < order) {
    if (order_ == 2 && options_.locality_groups > 0) schedule_rows();
    walk_.step();
    ++order_;
    visit();
  }
  return means_.at(order);
}

}  // namespace smoothcut
