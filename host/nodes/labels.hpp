// Each node's cluster, on the device. The host sees only tables with a row for each cluster.
#pragma once

#include <numeric>

#include "host/nodes/share.hpp"
#include "smoothcut/data.hpp"

namespace smoothcut {

struct Labels {
  Buffer<int32_t> values;  ///< Below `count`, or -1 for a node that is in no cluster.
  int64_t count = 0;

  int32_t* data() const { return values.data(); }
  int64_t size() const { return values.size(); }
  std::vector<int32_t> download() const { return values.download(); }
};

Labels upload_labels(Backend& backend, std::span<const int32_t> labels);
Labels copy_of(Backend& backend, const Labels& labels);
/// Every node is a cluster of its own.
Labels singletons(Backend& backend, int64_t nodes);
/// table[in[i]]: the labels of the nodes that `in` lists, or new numbers for the clusters that it names.
Labels look_up(Backend& backend, const Buffer<int32_t>& in, const Labels& table);
/// For each cluster the least of its nodes' values, or without them its lowest node.
Buffer<int32_t> least_by_cluster(Backend& backend, const Labels& labels, const int32_t* values = nullptr);

/// Over the first `nodes`, each cluster's sum of the amounts, or its size. Only the first `count` values are meant.
Buffer<int64_t> cluster_totals(Backend& backend, const Labels& labels, int64_t nodes, const int64_t* amounts = nullptr);
std::vector<int64_t> cluster_sizes(Backend& backend, const Labels& labels, int64_t nodes = -1);
inline int64_t sum_of_sizes(std::span<const int64_t> sizes) { return std::reduce(sizes.begin(), sizes.end()); }
/// Of a value for each of the share's rows, below 2^20 in magnitude, to six decimals.
std::vector<double> cluster_totals(const Share& share, const Labels& labels, const float* values);
/// Each cluster's sum of its rows, in time that does not depend on the number of clusters.
MatrixBuffer sum_rows_by_cluster(const Share& share, const Labels& labels, ConstMatrix rows);
inline MatrixBuffer sum_rows_by_cluster(Backend& backend, const Labels& labels, ConstMatrix rows) {
  return sum_rows_by_cluster(Share(backend, rows.rows), labels, rows);
}
/// The labels of all nodes, from those of the share's rows.
inline Labels joined(const Share& share, Labels own) { return {share.joined(std::move(own.values)), own.count}; }
int64_t count_changes(Backend& backend, const Labels& before, const Labels& after);

/// Keeps, in their order and numbered from 0, the clusters with at least `least` of the first `nodes`. The nodes of
/// the others get -1.
void keep_clusters(Backend& backend, Labels& labels, int64_t least = 1, int64_t nodes = -1);
/// A cluster that would vanish takes its nodes back. That can empty another, which then does the same.
void keep_every_cluster(Backend& backend, const Labels& before, const Labels& after);
/// Numbers the clusters that have nodes from 0, largest first; of two equal ones, first that with the lowest node.
void number_largest_first(Backend& backend, Labels& labels);
/// Two nodes share a cluster if they do in both, which place every node.
Labels intersect(Backend& backend, const Labels& first, const Labels& second);

/// Entry (a, b) counts the nodes that are in cluster a of the first and in b of the second.
SparseMatrix overlaps(Backend& backend, const Labels& first, const Labels& second);
/// The adjusted Rand index of such a table.
double adjusted_rand(const SparseMatrix& overlaps);

/// The most that any of these holds at a time, beside its arguments.
double label_bytes(const Backend& backend, int64_t nodes);

}  // namespace smoothcut
