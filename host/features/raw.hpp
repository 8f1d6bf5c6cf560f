// The caller's features on the device, with repeats merged, and the passes that preparation makes over them.
#pragma once

#include "host/nodes/features.hpp"

namespace smoothcut {

/// For each column, over the nodes that have features.
struct Moments {
  std::vector<double> uses;  ///< The values that are not zero.
  std::vector<double> sums;
  std::vector<double> squares;

  double variance(int64_t col, double rows) const {
    return std::max(0.0, squares[col] / rows - sums[col] * sums[col] / (rows * rows));
  }
};

class RawFeatures {
 public:
  /// With `streamed`, dense features stay where they are, and must outlive what `mapped` gives.
  RawFeatures(Backend& backend, const FeatureView& features, bool streamed);

  const Share& share() const { return share_; }
  // These count what all ranks hold.
  int64_t nodes() const { return share_.total(); }
  int64_t cols() const { return cols_; }
  int64_t nonzeros() const { return nonzeros_; }
  int64_t empty_rows() const;
  int64_t repeats() const { return repeats_; }

  /// Settles which nodes have features, and how they are stored. A sparse matrix gets an entry in every such row for
  /// each of the `filled` columns. This comes before all that follows.
  void arrange(bool dense, bool empty_rows_are_absent, std::span<const int32_t> filled);

  /// 1 for a node that has features, and 0 for the others.
  const Buffer<float>& described() const { return described_; }
  double described_nodes() const;
  Buffer<float> take_described() { return std::move(described_); }
  /// Rows x groups, as ops::RowFactors says.
  Buffer<float> row_factors(std::span<const ops::Curve> curves) const;
  Moments moments(const ColumnMapping& mapping) const;
  /// Also gives the sums of a sparse result's rows, if asked.
  Features mapped(ColumnMapping mapping, std::vector<double>* sums) &&;

 private:
  int64_t rows() const { return share_.count(); }
  void make_dense();
  void make_sparse();
  ops::MapEntries entries(const ColumnMapping& mapping, bool transposed) const;

  Backend& backend_;
  Share share_;
  std::span<const int32_t> absent_;
  int64_t cols_;
  bool streamed_;
  int64_t nonzeros_ = 0;
  int64_t repeats_ = 0;
  std::vector<int64_t> offsets_;  // Of the rows' values that are not zero.
  Buffer<float> described_;
  std::optional<DenseView> dense_;
  Buffer<float> cells_;  // Those of `dense_`, if they are not the caller's.
  CsrBuffer sparse_;
  CsrBuffer transposed_;
};

}  // namespace smoothcut
