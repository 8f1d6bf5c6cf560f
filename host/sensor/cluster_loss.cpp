#include "host/sensor/cluster_loss.hpp"

#include <array>

#include "host/sensor/pairwise_loss.hpp"

namespace smoothcut {
namespace {

ops::Objective initial_objective(const SensorOptions& options) {
  if (options.lambda_sep) return {.tightness_weight = options.lambda_tig, .separation_weight = *options.lambda_sep};
  const auto* balance = std::get_if<double>(&options.balance);
  return {.tightness_weight = options.lambda_tig, .balance = balance != nullptr ? *balance : 1};
}

}  // namespace

ClusterLoss::ClusterLoss(Backend& backend, const Orders& orders, const RunningPartition& partition,
                         const SensorOptions& options, uint64_t seed, const Monitor& monitor)
    : backend_(backend),
      orders_(orders),
      partition_(partition),
      monitor_(monitor),
      kind_(options.loss),
      pair_sample_(options.pair_sample),
      random_(seed, ops::Purpose::pair_sample),
      objective_(backend, std::array{initial_objective(options)}),
      occupied_(backend, 1),
      weight_gradient_(backend, orders.nodes(), orders.count()) {
  if (kind_ != Loss::squared || !partition.forms_embedding()) return;
  own_shares_ = Buffer<float>(backend, orders.nodes());
  shares_ = MatrixBuffer(backend, orders.nodes(), partition.clusters());
  gradient_ = MatrixBuffer(backend, orders.nodes(), orders.width());
}

ConstMatrix ClusterLoss::evaluate(const ops::Halting& halting) {
  if (kind_ == Loss::squared) {
    evaluate_squared(halting);
  } else {
    evaluate_euclidean(halting);
  }
  return weight_gradient_;
}

void ClusterLoss::evaluate_squared(const ops::Halting& halting) {
  backend_.for_each(1, ops::SquaredLoss{partition_.totals(), partition_.basis_squares(), partition_.clusters(),
                                        objective_.data(), occupied_.data()});
  if (partition_.forms_embedding()) {
    backend_.for_each(shares_,
                      ops::SquaredLossShares{partition_.labels().data(), partition_.totals(), objective_.data(),
                                             occupied_.data(), own_shares_.data(), shares_});
    backend_.multiply({.a = shares_, .b = partition_.means(), .out = gradient_, .transpose_b = true});
    backend_.for_each(gradient_, ops::AddScaledRows{partition_.embedding(), own_shares_.data(), gradient_});
    orders_.overlaps(halting.orders, gradient_, weight_gradient_);
    return;
  }
  backend_.for_each(orders_.count(), orders_.nodes(),
                    ops::SquaredLossGradient{halting.orders, partition_.labels().data(), partition_.overlaps(),
                                             partition_.mean_dots(), partition_.totals(), objective_.data(),
                                             occupied_.data(), weight_gradient_});
}

void ClusterLoss::evaluate_euclidean(const ops::Halting& halting) {
  const MatrixBuffer embedding(backend_, orders_.nodes(), orders_.width());
  const MatrixBuffer gradient(backend_, orders_.nodes(), orders_.width());
  orders_.mix(halting, embedding);
  ops::Objective now = objective();
  pairwise_loss(backend_, embedding, partition_.labels().download(), pair_sample_, random_.fork(evaluations_++), now,
                gradient, monitor_);
  objective_.upload(std::array{now});
  orders_.overlaps(halting.orders, gradient, weight_gradient_);
}

}  // namespace smoothcut
