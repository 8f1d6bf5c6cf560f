// HoLe's losses on an encoding Z, whose rows are non-negative unit vectors. Each adds its value to an objective on the
// device, and gives the gradient up to multiples of a node's own row, which the encoder's backward pass removes anyway.
// In the linear form none allocates or waits, so an epoch can be recorded.
#pragma once

#include "host/core/monitor.hpp"
#include "host/methods/hole/edge_set.hpp"

namespace smoothcut {

/// Terms over all pairs of rows whose dot products lie in [0, 1]. A pass is `start`, any terms, and `finish`.
class AllPairs {
 public:
  AllPairs(Backend& backend, int64_t cols, const Monitor& monitor);

  void start(ConstMatrix points, Matrix gradient);
  /// `factor` times the sum of link(x_i . x_j) over all ordered pairs.
  void add(PairForm form, ops::Softplus link, double factor, double* loss);
  void add_decorrelation(double* loss);
  void finish() const;

 private:
  ConstMatrix gram();
  void add_linear(ops::Softplus link, double factor, double* loss);
  void add_exact(ops::Softplus link, double factor, double* loss) const;

  Backend& backend_;
  const Monitor& monitor_;
  ConstMatrix points_;
  Matrix gradient_;
  MatrixBuffer gram_;
  MatrixBuffer mixer_;
  MatrixBuffer by_column_;
  bool has_gram_ = false;
};

class ReconstructionLoss {
 public:
  ReconstructionLoss(Backend& backend, const DeviceFilter& target, const Hole& options, int64_t width,
                     const Monitor& monitor);

  /// The weighted cross-entropy of all pairs against the filter, and if asked the decorrelation of Z's columns.
  /// Overwrites `gradient`.
  void evaluate(ConstMatrix encoded, bool decorrelates, Matrix gradient, ops::HoleObjective* objective);

 private:
  Backend& backend_;
  const DeviceFilter& target_;
  const Hole& options_;
  AllPairs pairs_;
  double target_sum_;
  Buffer<float> slopes_;
  Buffer<float> values_;
};

/// Student-t self-training around centres that are parameters themselves.
class SelfTraining {
 public:
  SelfTraining(Backend& backend, int64_t nodes, ConstMatrix start, const Hole& options, const Monitor& monitor);

  /// Makes the sharpened target from this encoding.
  void refresh(ConstMatrix encoded);
  /// KL(target || assignments) / n, and the regulariser. Adds to `encoded_gradient`, and overwrites `gradient`.
  void evaluate(ConstMatrix encoded, Matrix encoded_gradient, ops::HoleObjective* objective);

  struct Assigned {
    std::vector<int32_t> labels;
    std::vector<float> confidence;
  };
  /// Of any number of nodes.
  Assigned assign(ConstMatrix encoded) const;

  Buffer<float> parameters;
  Buffer<float> gradient;

 private:
  void share_out(ConstMatrix encoded, Matrix kernel, Matrix shares) const;
  void regularise(ConstMatrix encoded, Matrix encoded_gradient, double* loss);

  Backend& backend_;
  const Hole& options_;
  AllPairs pairs_;
  Matrix centres_;
  MatrixBuffer kernel_;
  MatrixBuffer shares_;
  MatrixBuffer target_;
  MatrixBuffer share_gradient_;
  MatrixBuffer cross_;
  Buffer<float> by_centre_;
  Buffer<float> divergences_;
};

}  // namespace smoothcut
