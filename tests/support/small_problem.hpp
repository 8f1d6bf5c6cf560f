#pragma once

#include "host/graph/graph.hpp"
#include "host/smoothing/signal.hpp"
#include "tests/oracle/matrix.hpp"

namespace smoothcut::testing {

inline SparseMatrix compress(const oracle::Matrix& dense) {
  SparseMatrix sparse{.cols = dense.cols};
  for (int64_t i = 0; i < dense.rows; ++i) {
    for (int32_t j = 0; j < dense.cols; ++j) {
      if (dense(i, j) == 0) continue;
      sparse.indices.push_back(j);
      sparse.values.push_back(static_cast<float>(dense(i, j)));
    }
    sparse.offsets.push_back(std::ssize(sparse.indices));
  }
  return sparse;
}

inline oracle::Matrix expand(const SparseMatrix& sparse) {
  oracle::Matrix dense(sparse.rows(), sparse.cols);
  for (int64_t i = 0; i < dense.rows; ++i) {
    for (int64_t e = sparse.offsets[i]; e < sparse.offsets[i + 1]; ++e) dense(i, sparse.indices[e]) += sparse.values[e];
  }
  return dense;
}

inline Graph graph_of(Backend& backend, const oracle::Matrix& adjacency) {
  InputCounts counts;
  return {backend, compress(adjacency).view(), Symmetrize::max, counts};
}

inline Features features_of(Backend& backend, const oracle::Matrix& values) {
  CsrBuffer sparse = upload(backend, compress(values));
  CsrBuffer transpose = transposed(backend, sparse.view());
  return {Share(backend, sparse.view().rows), std::move(sparse), std::move(transpose)};
}

/// A graph with features, both for the oracle and on a device.
struct SmallProblem {
  oracle::Matrix adjacency;
  oracle::Matrix features;
  Monitor monitor;
  Graph graph;
  CsrBuffer filter;
  Features device_features;
  Signal signal;

  SmallProblem(Backend& backend, oracle::Matrix edges, oracle::Matrix values)
      : adjacency(std::move(edges)),
        features(std::move(values)),
        graph(graph_of(backend, adjacency)),
        filter(graph.filter(EdgeWeights::stored, SelfLoops::keep)),
        device_features(features_of(backend, features)),
        signal{backend, monitor, filter.view(), device_features} {}
};

}  // namespace smoothcut::testing
