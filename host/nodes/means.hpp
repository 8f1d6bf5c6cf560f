#pragma once

#include "host/nodes/labels.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {

/// Each cluster's mean row; zero for one that is empty.
inline MatrixBuffer cluster_means(const Share& share, const Labels& labels, ConstMatrix rows) {
  Backend& backend = share.backend();
  std::vector<double> factors;
  for (const int64_t size : cluster_sizes(backend, labels))
    factors.push_back(1 / static_cast<double>(greater<int64_t>(size, 1)));
  MatrixBuffer means = sum_rows_by_cluster(share, labels, rows);
  backend.for_each(means, ops::ScaleRows{means, as_floats(backend, factors).data()});
  return means;
}

}  // namespace smoothcut
