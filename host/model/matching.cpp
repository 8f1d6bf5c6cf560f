// Which nodes of an input are a model's.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "host/core/refuse.hpp"
#include "host/model/matching.hpp"
#include "host/model/statistics.hpp"
#include "host/nodes/mapped.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kEvenRows = 240;
constexpr int64_t kLastRows = 16;

// MurmurHash3's finaliser. Files hold what it gives, so it cannot change as the generator of random numbers may.
uint64_t mixed(uint64_t value) {
  for (const uint64_t factor : {0xff51afd7ed558ccdULL, 0xc4ceb9fe1a85ec53ULL})
    value = (value ^ (value >> 33U)) * factor;
  return value ^ (value >> 33U);
}

// The rows that a model remembers: an even sample, and then the last ones, which any row that is put in or taken out
// shifts.
std::vector<int64_t> remembered_rows(int64_t nodes) {
  const int64_t last = std::min(nodes / 2, kLastRows);
  const int64_t even = std::min(nodes - last, kEvenRows);
  std::vector<int64_t> rows;
  rows.reserve(even + last);
  for (int64_t i = 0; i < even; ++i) rows.push_back(i * (nodes - last) / even);
  for (int64_t i = nodes - last; i < nodes; ++i) rows.push_back(i);
  return rows;
}

// Reads single rows of arrays that may be on a device, and that have not been validated.
class RowReader {
 public:
  explicit RowReader(Device* device) : device_(device) {}

  std::vector<int32_t> columns(const SparseView& matrix, int64_t row) const {
    const auto [begin, end] = bounds(matrix, row);
    std::vector<int32_t> found = part(matrix.indices, begin, end, matrix.on_device);
    release_pages(matrix);
    return found;
  }

  // It is the same for sparse and dense rows, and for entries in any order.
  uint64_t hash(const FeatureView& features, int64_t row, std::span<const uint64_t> names) const {
    std::vector<int32_t> cols;
    std::vector<float> values;
    if (const auto* sparse = std::get_if<SparseView>(&features)) {
      const auto [begin, end] = bounds(*sparse, row);
      cols = columns(*sparse, row);
      values = part(sparse->values, begin, end, sparse->on_device);
      values.resize(cols.size(), 1);
    } else {
      const auto& dense = std::get<DenseView>(features);
      values = part(dense.values, row * dense.cols, (row + 1) * dense.cols, dense.on_device);
      cols.resize(values.size());
      std::iota(cols.begin(), cols.end(), 0);
    }
    std::visit([](const auto& matrix) { release_pages(matrix); }, features);
    uint64_t total = 0;
    for (size_t e = 0; e < cols.size(); ++e) {
      const auto col = static_cast<uint32_t>(cols[e]);
      if (values[e] != 0)
        total += mixed(mixed(col < names.size() ? names[col] : col) + std::bit_cast<uint32_t>(values[e]));
    }
    return total;
  }

 private:
  template <class T>
  std::vector<T> part(std::span<const T> all, int64_t begin, int64_t end, bool on_device) const {
    if (begin < 0 || end <= begin || end > std::ssize(all)) return {};
    if (on_device && device_ == nullptr) refuse("the arrays are on a device, which was not given");
    if (on_device) return download(device_->backend(), all.data() + begin, end - begin);
    return {all.begin() + begin, all.begin() + end};
  }
  std::pair<int64_t, int64_t> bounds(const SparseView& matrix, int64_t row) const {
    const std::vector<int64_t> ends = part(matrix.offsets, row, row + 2, matrix.on_device);
    return ends.empty() ? std::pair<int64_t, int64_t>() : std::pair(ends[0], ends[1]);
  }

  Device* device_;
};

// Counts the trials that a row passes.
struct Score {
  double passed = 0;
  double trials = 0;

  void add(bool passes) {
    passed += passes ? 1 : 0;
    ++trials;
  }
  double share() const { return passed / std::max(trials, 1.0); }
};

// Of a model without statistics: whether its clusters hold at least half as well on the input's edges as they did.
bool clusters_hold(const RowReader& reader, const Model& model, const SparseView& adjacency) {
  constexpr int64_t kRows = 4096;
  const std::vector<int32_t> clusters = level_of(model.tree, model.tree.chosen);
  const int64_t count = std::min(model.nodes(), kRows);
  std::vector<double> ends(model.numbers.size());
  Score inner;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = i * model.nodes() / count;
    for (const int32_t other : reader.columns(adjacency, row)) {
      if (other < 0 || other >= model.nodes() || other == row) continue;
      inner.add(clusters[other] == clusters[row]);
      ++ends[clusters[other]];
      ++ends[clusters[row]];
    }
  }
  double modularity = inner.share();
  for (const double part : ends) modularity -= std::pow(part / std::max(2 * inner.trials, 1.0), 2);
  const double before = model.tree.levels[model.tree.chosen].modularity;
  return before > 0.05 && modularity > before / 2;
}

// The features decide if they tell rows apart, since other samples may have the same grid of edges.
bool extends(Device* device, const Model& model, const Layout& layout, const FeatureView& features,
             std::span<const std::string> names) {
  if (rows_of(features) < model.nodes()) return false;
  const RowReader reader(device);
  if (!model.statistics) return layout.adjacency && clusters_hold(reader, model, *layout.adjacency);

  const std::vector<int64_t> rows = remembered_rows(model.nodes());
  const std::span<const std::string> fitted = model.names.features;
  if (names.empty() || fitted.empty()) names = fitted;
  const std::vector<uint64_t> hashes = hash_rows(device, model.nodes(), layout, features, names);
  if (model.row_hashes.size() != rows.size()) return false;
  const bool has_edges = layout.adjacency && model.statistics->uses_edges;
  const auto links = [&](int64_t from, int64_t to) {
    return std::ranges::count(reader.columns(*layout.adjacency, from), to) > 0;
  };
  Score equal;
  Score linked;
  Score last;
  for (size_t at = 0; at < rows.size(); ++at) {
    const bool is_telling =
        10 * std::ranges::count(model.row_hashes, model.row_hashes[at]) <= std::max<int64_t>(10, std::ssize(rows));
    const int32_t witness = has_edges ? model.statistics->witnesses[rows[at]] : -1;
    const bool is_equal = hashes[at] == model.row_hashes[at];
    const bool is_linked = witness >= 0 && (links(rows[at], witness) || links(witness, rows[at]));
    if (is_telling || !has_edges) equal.add(is_equal);
    if (witness >= 0) linked.add(is_linked);
    if (at + kLastRows >= rows.size() && (is_telling || witness >= 0)) last.add((is_telling && is_equal) || is_linked);
  }
  const bool same_columns = cols_of(features) == model.columns && std::ranges::equal(names, fitted);
  const bool features_tell = 2 * equal.trials >= static_cast<double>(rows.size()) && (same_columns || !has_edges);
  return (features_tell ? equal : linked).share() > 0.5 && (last.trials == 0 || last.share() >= 0.25);
}

std::vector<int32_t> by_ids(const Model& model, const Names& names, int64_t nodes) {
  std::vector<int32_t> rows(nodes, -1);
  if (model.id_hashes.empty() && names.nodes.empty()) {
    for (int64_t node = 0; node < nodes; ++node) {
      const uint64_t row =
          static_cast<uint64_t>(names.first_node) + node - static_cast<uint64_t>(model.names.first_node);
      if (row < static_cast<uint64_t>(model.nodes())) rows[node] = static_cast<int32_t>(row);
    }
    return rows;
  }
  const std::vector<uint64_t> numbered =
      model.id_hashes.empty() ? hash_ids(model.names, model.nodes()) : std::vector<uint64_t>();
  const std::vector<uint64_t>& before = model.id_hashes.empty() ? numbered : model.id_hashes;
  // Open addressing.
  const uint64_t mask = std::bit_ceil(2 * before.size()) - 1;
  std::vector<int32_t> slots(mask + 1, -1);
  const auto slot_of = [&](uint64_t hash) -> int32_t& {
    uint64_t at = mixed(hash) & mask;
    while (slots[at] >= 0 && before[slots[at]] != hash) at = (at + 1) & mask;
    return slots[at];
  };
  for (int32_t row = 0; row < std::ssize(before); ++row) slot_of(before[row]) = row;
  std::vector<bool> taken(before.size());
  std::ranges::transform(hash_ids(names, nodes), rows.begin(), [&](uint64_t hash) {
    const int32_t row = slot_of(hash);
    if (row < 0 || taken[row]) return -1;
    taken[row] = true;
    return row;
  });
  return rows;
}

}  // namespace

// FNV-1a over the bytes. Files hold these, so it can never change.
std::vector<uint64_t> hash_ids(const Names& names, int64_t nodes) {
  std::vector<uint64_t> hashes(nodes, 0xcbf29ce484222325ULL);
  for (int64_t node = 0; node < nodes; ++node) {
    for (const char byte : names.node(node))
      hashes[node] = (hashes[node] ^ static_cast<uint8_t>(byte)) * 0x100000001b3ULL;
  }
  return hashes;
}

std::vector<uint64_t> hash_rows(Device* device, int64_t nodes, const Layout& layout, const FeatureView& features,
                                std::span<const std::string> names) {
  const RowReader reader(device);
  const std::vector<uint64_t> columns = hash_ids({.nodes = {names.begin(), names.end()}}, std::ssize(names));
  const int64_t axes = std::ssize(layout.coordinates) / std::max<int64_t>(rows_of(features), 1);
  std::vector<uint64_t> hashes;
  for (const int64_t row : remembered_rows(nodes)) {
    uint64_t hash = reader.hash(features, row, columns);
    for (const double place : layout.coordinates.subspan(row * axes, axes))
      hash = mixed(hash ^ std::bit_cast<uint64_t>(place));
    hashes.push_back(hash);
  }
  return hashes;
}

std::optional<std::vector<int32_t>> match_nodes(const Model& model, const Layout& layout, const FeatureView& features,
                                                const Names& names, Known known, Device* device) {
  validate(model);
  const int64_t nodes = rows_of(features);
  if (nodes < 0 || nodes > kMaxExtent) refuse("there are {} nodes, and must be from 0 to {}", nodes, kMaxExtent);
  if (!names.nodes.empty() && std::ssize(names.nodes) != nodes)
    refuse("there are {} names for {} nodes", names.nodes.size(), nodes);
  const bool have_ids =
      (!model.id_hashes.empty() || model.names.numbers_are_ids) && (!names.nodes.empty() || names.numbers_are_ids);
  if (known == Known::automatic && have_ids) return by_ids(model, names, nodes);
  if (known == Known::automatic && !extends(device, model, layout, features, names.features)) return {};
  std::vector<int32_t> rows(nodes, -1);
  if (known != Known::none) std::iota(rows.begin(), rows.begin() + std::min(nodes, model.nodes()), 0);
  return rows;
}

}  // namespace smoothcut
