// Each row's nearest rows by Euclidean distance, and the graph that they make.
#pragma once

#include "host/core/monitor.hpp"
#include "host/graph/graph.hpp"
#include "host/graph/grouping.hpp"

namespace smoothcut {

struct NeighbourPlan {
  int32_t count = 15;
  uint64_t seed = 0;
  /// Up to so many rows, every pair is compared: about a tenth of a second for one core at 50 columns.
  int64_t exact_rows = 16'384;
  /// Beyond, the share of the true neighbours to find, as measured on a sample of the rows; 1 finds them all.
  /// The margin over 0.95 is at least four standard errors of that measure.
  double recall = 0.97;
};

/// How many neighbours a graph from features takes by default. A few rows would otherwise all be linked.
int32_t usual_neighbours(int64_t rows);

/// For each row the others, nearest first, and the lower of two that are equally near. Where there are too few
/// others, a list ends in row -1 at an infinite distance.
class Neighbours {
 public:
  Neighbours(Backend& backend, int64_t rows, int64_t count)
      : rows_(backend, rows * count), distances_(backend, rows * count), shape_{nullptr, rows, count, count} {}

  MatrixOf<int32_t> rows() const { return {rows_.data(), shape_.rows, shape_.cols, shape_.stride}; }
  Matrix distances() const { return {distances_.data(), shape_.rows, shape_.cols, shape_.stride}; }

 private:
  Buffer<int32_t> rows_;
  Buffer<float> distances_;
  Matrix shape_;
};

/// `points` are finite, have at least one row and column, and are aligned as in a MatrixBuffer. The result does not
/// depend on the number of threads.
Neighbours nearest_neighbours(Backend& backend, ConstMatrix points, const NeighbourPlan& plan, const Monitor& monitor);
/// The most that it holds at a time, with its result.
int64_t nearest_neighbours_bytes(const BackendTraits& traits, int64_t rows, int64_t cols, const NeighbourPlan& plan);

struct Cells {
  Neighbours nearest;  ///< Each row's centre.
  Grouping members;
};

/// Takes at least one step of k-means in every group of rows. The groups have equally many centres, in their order.
Cells move_centres(Backend& backend, ConstMatrix points, RowGroups groups, Matrix centres, int32_t steps,
                   const Monitor& monitor);

/// Joins two rows, without a weight, if either lists the other. Places that hold -1 are passed over.
Graph neighbour_graph(Backend& backend, MatrixOf<const int32_t> lists, InputCounts& counts);
/// The graph of each row's nearest rows. Where ranks share more rows than are searched exactly, the neighbours are
/// taken from an even sample of so many.
Graph neighbour_graph(const Share& share, ConstMatrix points, const NeighbourPlan& plan, const Monitor& monitor);
/// The most that either holds, beside the search.
int64_t neighbour_graph_bytes(int64_t rows, int64_t count);

}  // namespace smoothcut
