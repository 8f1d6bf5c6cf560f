#include "host/stages/smoothings.hpp"

#include <bit>

#include "host/stages/rows.hpp"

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

ConstMatrix Smoothings::mean(int32_t order) {
  while (order_ < order) {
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
