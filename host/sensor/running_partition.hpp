#pragma once

#include "host/smoothing/orders.hpp"

namespace smoothcut {

/// The partition during training; kernels/ops/partition.hpp has its mathematics. Its centres move slowly, which
/// trains far better than clustering afresh in each epoch.
class RunningPartition {
 public:
  /// Starts from a k-means of the directions of the embedding that `halting` gives.
  RunningPartition(Backend& backend, const Orders& orders, const ops::Halting& halting, int32_t clusters,
                   int32_t restarts, uint64_t seed, const Monitor& monitor);

  /// Assigns every node, and moves the centres.
  void update(const ops::Halting& halting);

  int32_t clusters() const { return clusters_; }
  const Buffer<int32_t>& labels() const { return labels_; }
  const ops::ClusterTotals* totals() const { return totals_.data(); }
  /// As ops::BasisSquares writes them.
  const double* basis_squares() const { return basis_squares_.data(); }

  /// From stored orders, mixing the embedding costs less than multiplying every order by the centres.
  bool forms_embedding() const { return projection_ == nullptr; }
  // If it does:
  ConstMatrix embedding() const { return embedding_; }
  ConstMatrix means() const { return basis_.view().col_range(0, clusters_); }  ///< Features x clusters.
  // If it does not:
  ConstMatrix overlaps() const { return overlaps_; }  ///< Nodes x orders: x_i . Y_t[i]
  /// A layer for each order: mean_j . Y_t[i]
  ConstMatrix mean_dots() const { return projected_.col_range(0, clusters_); }

 private:
  Matrix centres() const { return basis_.view().col_range(clusters_, clusters_); }
  void project_basis();
  void assign(const ops::Halting& halting, Matrix membership);

  Backend& backend_;
  const Orders& orders_;
  int32_t clusters_;
  Stage all_orders_;
  MatrixBuffer basis_;  // Features x [means | centres].
  MatrixBuffer sums_;
  MatrixBuffer centre_dots_;
  Buffer<int32_t> labels_;
  Buffer<float> squares_;
  Buffer<ops::ClusterTotals> totals_;
  Buffer<double> basis_squares_;

  MatrixBuffer embedding_;
  MatrixBuffer membership_;
  Buffer<float> unit_weight_;
  Buffer<int32_t> single_orders_;

  MatrixBuffer grams_;
  MatrixBuffer overlaps_;
  std::unique_ptr<Projection> projection_;
  ConstMatrix projected_;
};

}  // namespace smoothcut
