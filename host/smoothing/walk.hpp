#pragma once

#include "host/smoothing/signal.hpp"

namespace smoothcut {

/// Y_0, Y_1, ... of a signal for all nodes, one order at a time, packed if the signal says so.
class Walk {
 public:
  explicit Walk(const Signal& signal);

  /// To the next order. It fills in the matrices of `fused`. If it only mixes, the order stays.
  void step(Propagation fused = {}, bool only_mixes = false);

  void set_schedule(const int32_t* rows) { signal_.filter.schedule = rows; }

  /// The present order as it is stored.
  ConstMatrix stored() const { return current_; }
  /// out = the listed rows, or without a list the first ones; as many columns as `out` has. Row -1 is zeros.
  void gather(const int32_t* rows, Matrix out) const;
  /// The same for nodes, on every rank.
  void gather_nodes(const Buffer<int32_t>& nodes, Matrix out) const;
  void for_each_block(const BlockVisitor& visit) const;
  /// out = Y_t weights
  void multiply(ConstMatrix weights, Matrix out, Gate gate) const;

 private:
  Signal signal_;
  MatrixBuffer current_;
  MatrixBuffer spare_;
};

MatrixBuffer pack(Backend& backend, ConstMatrix rows);
/// As Walk::gather.
void unpack(Backend& backend, ConstMatrix words, const int32_t* rows, Matrix out);

/// The mean of Y_0 ... Y_last, which is what an untrained sensor gives whose halting unit is always 1 / (last + 1).
MatrixBuffer mean_of_orders(const Signal& signal, int32_t last);

/// What a Walk holds.
double walk_bytes(const Backend& backend, double nodes, double cols, bool packed);

}  // namespace smoothcut
