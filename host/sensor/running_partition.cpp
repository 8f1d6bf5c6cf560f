#include "host/sensor/running_partition.hpp"

#include "host/clustering/kmeans.hpp"
#include "host/linalg/axes.hpp"
#include "host/nodes/means.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// Euclidean centres of unit rows are shorter the looser their cluster is. That start trains markedly better than a
// cosine k-means does. Training never leaves a poor start, and among thousands of noisy columns even the best of ten
// restarts is often one; along the leading 2k directions, k-means has few local optima.
MatrixBuffer starting_centres(Backend& backend, Matrix embedding, const KmeansPlan& plan, const Monitor& monitor) {
  normalise_rows(backend, embedding);
  const SvdPlan leading{.rank = 2 * int64_t{plan.clusters}, .seed = plan.seed, .max_iterations = 3};
  MatrixBuffer points = embedding.cols > leading.rank
                            ? reduce_columns(backend, as_map(backend, embedding), leading, monitor)
                            : copy_of(backend, embedding);
  return cluster_means(Share(backend, embedding.rows), kmeans(backend, std::move(points), plan, monitor).labels,
                       embedding);
}

}  // namespace

RunningPartition::RunningPartition(Backend& backend, const Orders& orders, const ops::Halting& halting,
                                   int32_t clusters, int32_t restarts, uint64_t seed, const Monitor& monitor)
    : backend_(backend),
      orders_(orders),
      clusters_(clusters),
      all_orders_{.orders = orders.count()},
      basis_(backend, orders.width(), 2 * int64_t{clusters}),
      sums_(backend, orders.width(), 2 * int64_t{clusters}),
      centre_dots_(backend, orders.nodes(), clusters),
      labels_(backend, orders.nodes()),
      squares_(backend, orders.nodes()),
      totals_(Buffer<ops::ClusterTotals>::zeros(backend, clusters)),
      basis_squares_(backend, 2 * int64_t{clusters} + 1),
      embedding_(backend, orders.nodes(), orders.width()) {
  const int64_t nodes = orders.nodes();
  orders.mix(halting, embedding_);
  basis_.zero();
  backend.for_each(centres(),
                   ops::Transpose{starting_centres(backend, embedding_,
                                                   {.clusters = clusters, .restarts = restarts, .seed = seed}, monitor),
                                  centres()});

  if (orders.stored().rows > 0) {
    membership_ = MatrixBuffer(backend, nodes, 2 * int64_t{clusters});
    unit_weight_ = Buffer<float>(backend, std::vector{1.0F});
    single_orders_ = Buffer<int32_t>(backend, nodes);
    backend.for_each(nodes, ops::Fill<int32_t>{single_orders_.data(), 1});
  } else {
    embedding_ = {};
    grams_ = MatrixBuffer(backend, nodes * orders.count(), orders.count());
    grams_.zero();
    orders.for_each_slice([&](int64_t /*first*/, ConstMatrix stack) { backend.add_node_grams(stack, grams_); });
    overlaps_ = MatrixBuffer(backend, nodes, orders.count());
    projection_ = orders.projection(2 * int64_t{clusters}, orders.count(), Precision::full);
  }
  project_basis();
}

// One projection serves this epoch's gradient, through the means, and the next epoch's assignment.
void RunningPartition::project_basis() {
  backend_.reduce(basis_squares_.size(), basis_.view().rows, ops::BasisSquares{basis_, basis_squares_.data()});
  if (!forms_embedding()) projected_ = projection_->forward(basis_, all_orders_);
}

// With a single order, a node's overlap is its square.
void RunningPartition::assign(const ops::Halting& halting, Matrix membership) {
  const int64_t nodes = labels_.size();
  const ConstMatrix overlaps = forms_embedding() ? Matrix{squares_.data(), nodes, 1, 1} : overlaps_.view();
  backend_.for_each(nodes, ops::AssignByCosine{halting, overlaps, centre_dots_, basis_squares_.data() + clusters_,
                                               labels_.data(), squares_.data()});
  backend_.for_each(halting.weights.cols, nodes,
                    ops::SpreadMembership{halting, labels_.data(), squares_.data(), membership});
}

void RunningPartition::update(const ops::Halting& halting) {
  const int64_t nodes = labels_.size();
  if (forms_embedding()) {
    orders_.mix(halting, embedding_);
    backend_.reduce(nodes, orders_.width(), ops::RowSquares{embedding_, squares_.data()});
    backend_.multiply({.a = embedding_, .b = centres(), .out = centre_dots_});
    assign({{.data = unit_weight_.data(), .rows = nodes, .cols = 1, .stride = 0}, single_orders_.data()}, membership_);
    backend_.multiply({.a = embedding_, .b = membership_, .out = sums_, .transpose_a = true});
  } else {
    backend_.for_each(overlaps_, ops::OwnOverlaps{halting, grams_, overlaps_});
    backend_.for_each(centre_dots_, ops::MixLayers{halting, projected_.col_range(clusters_, clusters_), centre_dots_});
    assign(halting, projection_->gradient(all_orders_));
    projection_->backward(all_orders_, nullptr, sums_);
  }
  backend_.reduce(2 * int64_t{clusters_}, nodes, ops::SumClusters{labels_.data(), squares_.data(), totals_.data()});
  backend_.for_each(basis_.view().rows, clusters_, ops::UpdateBasis{sums_, totals_.data(), basis_});
  project_basis();
}

}  // namespace smoothcut
