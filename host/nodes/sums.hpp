// Every sum over the nodes goes through these, so that no stage needs to know whether one process holds all the rows.
#pragma once

#include "kernels/backend.hpp"

namespace smoothcut {

/// A reduction whose terms belong to nodes, or to their edges.
inline void reduce_nodes(Backend& backend, int64_t segments, int64_t terms, const ops::Reduction& op) {
  backend.reduce(segments, terms, op);
}

/// out = a^T b, where both have a row for each node.
inline void multiply_over_nodes(Backend& backend, Product product) {
  product.transpose_a = true;
  backend.multiply(product);
}

/// out = matrix in, where the matrix has a column for each node and `in` a row.
inline void propagate_over_nodes(Backend& backend, const Csr& matrix, ConstMatrix in, Matrix out) {
  backend.propagate({matrix, in, out});
}

}  // namespace smoothcut
