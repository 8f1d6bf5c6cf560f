#pragma once

#include "host/sensor/running_partition.hpp"
#include "smoothcut/options.hpp"

namespace smoothcut {

/// lambda_tig tightness + lambda_sep / separation of the embedding that halting weights give, with the partition
/// held constant in the gradient.
class ClusterLoss {
 public:
  ClusterLoss(Backend& backend, const Orders& orders, const RunningPartition& partition, const SensorOptions& options,
              uint64_t seed, const Monitor& monitor);

  /// The partition must have been updated with the same weights. Returns dL/dq, zero after each halting order.
  ConstMatrix evaluate(const ops::Halting& halting);

  /// The Euclidean loss sorts the nodes by cluster on the host.
  bool can_be_recorded() const { return kind_ == Loss::squared; }
  /// The last evaluation. Waits for the device.
  ops::Objective objective() const { return objective_.download().front(); }

 private:
  void evaluate_squared(const ops::Halting& halting);
  void evaluate_euclidean(const ops::Halting& halting);

  Backend& backend_;
  const Orders& orders_;
  const RunningPartition& partition_;
  const Monitor& monitor_;
  Loss kind_;
  int64_t pair_sample_;
  ops::Random random_;
  int64_t evaluations_ = 0;
  Buffer<ops::Objective> objective_;
  Buffer<int32_t> occupied_;
  MatrixBuffer weight_gradient_;
  // Only for the squared loss of an embedding that is formed.
  Buffer<float> own_shares_;
  MatrixBuffer shares_;
  MatrixBuffer gradient_;
};

}  // namespace smoothcut
