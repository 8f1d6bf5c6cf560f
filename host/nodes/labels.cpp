#include "host/nodes/labels.hpp"

#include <algorithm>
#include <limits>

#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

// Contracted by two sets of labels, it gives their overlaps.
struct Identity {
  Identity(Backend& backend, int64_t nodes) : offsets(backend, nodes + 1), rows(singletons(backend, nodes)) {
    backend.for_each(nodes + 1, ops::Iota<int64_t>{offsets.data()});
  }
  Csr view() const { return {rows.size(), rows.size(), rows.size(), offsets.data(), rows.data()}; }

  Buffer<int64_t> offsets;
  Labels rows;
};

// Only the first `clusters` values are meant.
Buffer<int64_t> add_by_label(Backend& backend, const int32_t* labels, int64_t clusters, int64_t nodes,
                             const int64_t* amounts) {
  const int64_t rows = nodes > 8192 && clusters * 64 < nodes ? 16 : 1;
  const int64_t stride = round_up(clusters, 8);
  auto storage = Buffer<int64_t>::zeros(backend, rows * stride);
  const MatrixOf<int64_t> totals{storage.data(), rows, clusters, stride};
  backend.for_each(nodes, ops::AddByLabel{labels, amounts, totals});
  if (rows > 1) backend.for_each(clusters, ops::FoldRows{totals});
  return storage;
}

}  // namespace

Labels upload_labels(Backend& backend, std::span<const int32_t> labels) {
  return {{backend, labels}, int64_t{std::ranges::max(labels)} + 1};
}

Labels copy_of(Backend& backend, const Labels& labels) {
  Labels copy{{backend, labels.size()}, labels.count};
  backend.copy(copy.data(), labels.data(), labels.values.bytes());
  return copy;
}

Labels singletons(Backend& backend, int64_t nodes) {
  Labels labels{{backend, nodes}, nodes};
  backend.for_each(nodes, ops::Iota<int32_t>{labels.data()});
  return labels;
}

Labels look_up(Backend& backend, const Buffer<int32_t>& in, const Labels& table) {
  Labels found{{backend, in.size()}, table.count};
  backend.for_each(in.size(), ops::LookUp{in.data(), table.data(), found.data()});
  return found;
}

Buffer<int32_t> least_by_cluster(Backend& backend, const Labels& labels, const int32_t* values) {
  Buffer<int32_t> least(backend, labels.count);
  backend.for_each(labels.count, ops::Fill<int32_t>{least.data(), std::numeric_limits<int32_t>::max()});
  backend.for_each(labels.size(), ops::LeastByLabel{labels.data(), values, least.data()});
  return least;
}

Buffer<int64_t> cluster_totals(Backend& backend, const Labels& labels, int64_t nodes, const int64_t* amounts) {
  return add_by_label(backend, labels.data(), labels.count, nodes, amounts);
}

std::vector<int64_t> cluster_sizes(Backend& backend, const Labels& labels, int64_t nodes) {
  return cluster_totals(backend, labels, nodes < 0 ? labels.size() : nodes).download(0, labels.count);
}

std::vector<double> cluster_totals(const Share& share, const Labels& labels, const float* values) {
  constexpr double kUnit = 0x1p20;
  Backend& backend = share.backend();
  const Buffer<int64_t> amounts(backend, share.count());
  backend.for_each(share.count(), ops::ToFixedPoint{values, kUnit, amounts.data()});
  const Buffer<int64_t> sums =
      add_by_label(backend, labels.data() + share.first(), labels.count, share.count(), amounts.data());
  if (!share.is_whole()) backend.ranks()->all_reduce(sums.data(), labels.count);
  std::vector<double> totals;
  for (const int64_t total : sums.download(0, labels.count)) totals.push_back(static_cast<double>(total) / kUnit);
  return totals;
}

MatrixBuffer sum_rows_by_cluster(const Share& share, const Labels& labels, ConstMatrix rows) {
  Backend& backend = share.backend();
  // Sorting the nodes by cluster costs a GPU a dozen launches and two waits.
  if (labels.count <= 16 && !backend.traits().shares_host_memory)
    return cross_product(share, one_hot(share, labels.data(), labels.count), rows);
  const Identity identity(backend, rows.rows);
  const CsrBuffer members =
      backend.contract({identity.view(), labels.data() + share.first(), labels.count, identity.rows.data(), rows.rows});
  MatrixBuffer sums(backend, labels.count, rows.cols);
  backend.propagate({members.view(), rows, sums});
  share.sum(sums);
  return sums;
}

int64_t count_changes(Backend& backend, const Labels& before, const Labels& after) {
  const Buffer<double> changes(backend, 1);
  backend.reduce(1, before.size(), ops::CountChanges{before.data(), after.data(), changes.data()});
  return static_cast<int64_t>(changes.download().front());
}

void keep_clusters(Backend& backend, Labels& labels, int64_t least, int64_t nodes) {
  const Buffer<int32_t> numbers(backend, labels.count);
  const Buffer<int32_t> kept(backend, labels.count + 1);
  backend.for_each(labels.count, ops::AtLeast{cluster_totals(backend, labels, nodes < 0 ? labels.size() : nodes).data(),
                                              least, numbers.data()});
  backend.select(labels.count, {numbers.data(), 0}, kept.data() + 1, kept.data());
  const int64_t count = kept.download(0, 1).front();
  if (count == labels.count) return;
  backend.for_each(count, ops::NumberListed{kept.data() + 1, numbers.data()});
  backend.for_each(labels.size(), ops::LookUp{labels.data(), numbers.data(), labels.data()});
  labels.count = count;
}

void keep_every_cluster(Backend& backend, const Labels& before, const Labels& after) {
  for (;;) {
    const Buffer<int64_t> sizes = cluster_totals(backend, after, after.size());
    if (std::ranges::min(sizes.download(0, after.count)) > 0) return;
    backend.for_each(after.size(), ops::RestoreEmptied{before.data(), sizes.data(), after.data()});
  }
}

void number_largest_first(Backend& backend, Labels& labels) {
  const std::vector<int64_t> sizes = cluster_sizes(backend, labels);
  const std::vector<int32_t> lowest = least_by_cluster(backend, labels).download();
  std::vector<int32_t> order(labels.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t c) { return std::pair(-sizes[c], lowest[c]); });
  std::vector<int32_t> numbers(labels.count, -1);
  int32_t count = 0;
  for (; count < labels.count && sizes[order[count]] > 0; ++count) numbers[order[count]] = count;
  labels = look_up(backend, labels.values, {{backend, numbers}, count});
}

Labels intersect(Backend& backend, const Labels& first, const Labels& second) {
  // Most nodes of a cluster of the second share one of the first, so the table of pairs is far shorter to sort.
  const Identity identity(backend, first.size());
  const CsrBuffer table = backend.contract({identity.view(), first.data(), first.count, second.data(), second.count});
  const Buffer<uint64_t> keys(backend, table.view().entries);
  backend.for_each(first.count, ops::EntryKeys{table.view(), keys.data()});
  Labels pairs{{backend, first.size()}, backend.sort_keys(keys.data(), keys.size())};
  backend.for_each(pairs.size(),
                   ops::FindPairs{first.data(), second.data(), table.view().offsets, keys.data(), pairs.data()});
  return pairs;
}

SparseMatrix overlaps(Backend& backend, const Labels& first, const Labels& second) {
  constexpr int64_t kFewPairs = 1 << 14;
  const int64_t nodes = lesser(first.size(), second.size());
  // A GPU then needs one launch and one wait. A processor's threads would queue for the same few counts.
  if (first.count * second.count <= kFewPairs && !backend.traits().shares_host_memory) {
    const auto storage = Buffer<int64_t>::zeros(backend, first.count * second.count);
    backend.for_each(
        nodes, ops::CountPairs{first.data(), second.data(), {storage.data(), first.count, second.count, second.count}});
    const std::vector<int64_t> counts = storage.download();
    SparseMatrix table{.cols = second.count};
    for (int64_t row = 0; row < first.count; ++row) {
      for (int32_t col = 0; col < table.cols; ++col) {
        if (counts[row * table.cols + col] == 0) continue;
        table.indices.push_back(col);
        table.values.push_back(static_cast<float>(counts[row * table.cols + col]));
      }
      table.offsets.push_back(std::ssize(table.indices));
    }
    return table;
  }
  const Identity identity(backend, nodes);
  return download(backend,
                  backend.contract({identity.view(), first.data(), first.count, second.data(), second.count}).view());
}

double adjusted_rand(const SparseMatrix& overlaps) {
  const auto pairs = [](double size) { return size * (size - 1) / 2; };
  std::vector<double> columns(overlaps.cols);
  double both = 0;
  double first = 0;
  for (int64_t row = 0; row < overlaps.rows(); ++row) {
    double size = 0;
    for (int64_t e = overlaps.offsets[row]; e < overlaps.offsets[row + 1]; ++e) {
      both += pairs(overlaps.values[e]);
      size += overlaps.values[e];
      columns[overlaps.indices[e]] += overlaps.values[e];
    }
    first += pairs(size);
  }
  const double second = std::transform_reduce(columns.begin(), columns.end(), 0.0, std::plus{}, pairs);
  const double chance = first * second / std::max(pairs(sum(columns)), 1.0);
  const double most = (first + second) / 2 - chance;
  return most > 0 ? (both - chance) / most : 1;
}

double label_bytes(const Backend& backend, int64_t nodes) {
  return 24.0 * static_cast<double>(nodes) + contraction_bytes(backend.traits(), nodes, nodes);
}

}  // namespace smoothcut
