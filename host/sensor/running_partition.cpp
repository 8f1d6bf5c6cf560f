#include "host/sensor/running_partition.hpp"

#include "host/clustering/kmeans.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sums.hpp"

namespace smoothcut {

RunningPartition::RunningPartition(Backend& backend, const Orders& orders, const ops::Halting& halting,
                                   int32_t clusters, int32_t restarts, uint64_t seed, const Monitor& monitor)
    : backend_(backend),
      clusters_(clusters),
      all_orders_{.orders = orders.count()},
      basis_(backend, orders.width(), 2 * int64_t{clusters}),
      sums_(backend, orders.width(), 2 * int64_t{clusters}),
      grams_(backend, orders.nodes() * orders.count(), orders.count()),
      overlaps_(backend, orders.nodes(), orders.count()),
      centre_dots_(backend, orders.nodes(), clusters),
      labels_(backend, orders.nodes()),
      squares_(backend, orders.nodes()),
      totals_(Buffer<ops::ClusterTotals>::zeros(backend, clusters)),
      basis_squares_(backend, 2 * int64_t{clusters} + 1),
      projection_(orders.projection(2 * int64_t{clusters}, orders.count(), Precision::full)) {
  grams_.zero();
  orders.for_each_slice([&](int64_t /*first*/, ConstMatrix stack) { backend.add_node_grams(stack, grams_); });

  MatrixBuffer embedding(backend, orders.nodes(), orders.width());
  orders.mix(halting, embedding);
  // Euclidean centres of unit rows are shorter the looser their cluster is. That start trains markedly better than
  // a cosine k-means does.
  normalise_rows(backend, embedding);
  const KmeansResult start =
      kmeans(backend, std::move(embedding), {.clusters = clusters, .restarts = restarts, .seed = seed}, monitor);
  basis_.zero();
  const Matrix centres = basis_.view().col_range(clusters, clusters);
  backend.for_each(centres, ops::Transpose{start.centres, centres});
  project_basis();
}

// One projection serves this epoch's gradient, through the means, and the next epoch's assignment.
void RunningPartition::project_basis() {
  backend_.reduce(basis_squares_.size(), basis_.view().rows, ops::BasisSquares{basis_, basis_squares_.data()});
  projected_ = projection_->forward(basis_, all_orders_);
}

void RunningPartition::update(const ops::Halting& halting) {
  const int64_t nodes = labels_.size();
  backend_.for_each(overlaps_, ops::OwnOverlaps{halting, grams_, overlaps_});
  backend_.for_each(centre_dots_, ops::MixLayers{halting, projected_.col_range(clusters_, clusters_), centre_dots_});
  backend_.for_each(nodes, ops::AssignByCosine{halting, overlaps_, centre_dots_, basis_squares_.data() + clusters_,
                                               labels_.data(), squares_.data()});

  backend_.for_each(
      all_orders_.orders, nodes,
      ops::SpreadMembership{halting, labels_.data(), squares_.data(), projection_->gradient(all_orders_)});
  projection_->backward(all_orders_, nullptr, sums_);
  reduce_nodes(backend_, 2 * int64_t{clusters_}, nodes,
               ops::SumClusters{labels_.data(), squares_.data(), totals_.data()});
  backend_.for_each(basis_.view().rows, clusters_, ops::UpdateBasis{sums_, totals_.data(), basis_});
  project_basis();
}

}  // namespace smoothcut
