// HoLe's losses on an encoding Z, whose rows are non-negative unit vectors. Each returns its value, and the
// gradient up to multiples of a node's own row, which the encoder's backward pass removes anyway.
#pragma once

#include "host/core/monitor.hpp"
#include "host/methods/hole/edge_set.hpp"

namespace smoothcut {

class ReconstructionLoss {
 public:
  ReconstructionLoss(Backend& backend, const DeviceFilter& target, const Hole& options, const Monitor& monitor);

  struct Value {
    double reconstruction;
    double decorrelation;
  };
  /// The weighted cross-entropy of all pairs against the filter, and if asked the decorrelation of Z's columns.
  /// Overwrites `gradient`.
  Value evaluate(ConstMatrix encoded, bool decorrelates, Matrix gradient) const;

 private:
  Backend& backend_;
  const DeviceFilter& target_;
  const Hole& options_;
  const Monitor& monitor_;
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
  double evaluate(ConstMatrix encoded, Matrix encoded_gradient);

  struct Assigned {
    std::vector<int32_t> labels;
    std::vector<float> confidence;
  };
  Assigned assign(ConstMatrix encoded);

  Buffer<float> parameters;
  Buffer<float> gradient;

 private:
  void share_out(ConstMatrix encoded);
  double regularise(ConstMatrix encoded, Matrix encoded_gradient) const;

  Backend& backend_;
  const Hole& options_;
  const Monitor& monitor_;
  Matrix centres_;
  MatrixBuffer kernel_;
  MatrixBuffer shares_;
  MatrixBuffer target_;
  MatrixBuffer share_gradient_;
};

}  // namespace smoothcut
