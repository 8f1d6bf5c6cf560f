#include "host/features/sample.hpp"

#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/nodes/mapped.hpp"
#include "host/nodes/resident.hpp"
#include "host/nodes/share.hpp"
#include "host/nodes/sparse.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

struct Entry {
  int32_t col;
  int32_t place;
  float value;
};

// In the order of the rows.
std::vector<Entry> entries_of(Backend& reader, const FeatureView& features, std::span<const int32_t> rows) {
  const auto* dense = std::get_if<DenseView>(&features);
  ops::ChosenRows source{};
  if (dense != nullptr) {
    source.dense = {dense->values.data(), dense->rows, dense->cols, dense->cols};
  } else {
    source.sparse = ResidentCsr(reader, std::get<SparseView>(features)).view();  // The reader makes no copy.
  }
  // Each row of a mapped file brings its surroundings into memory.
  const int64_t step = dense != nullptr && dense->mapped ? 8 : std::ssize(rows);
  std::vector<Entry> entries;
  for (int64_t first = 0; first < std::ssize(rows); first += step) {
    const Buffer<int32_t> chosen(reader, rows.subspan(first, std::min(step, std::ssize(rows) - first)));
    source.rows = chosen.data();
    const SparseMatrix part = download(reader, build_rows(reader, chosen.size(), cols_of(features), source).view());
    for (int64_t row = 0; row < part.rows(); ++row) {
      for (int64_t e = part.offsets[row]; e < part.offsets[row + 1]; ++e)
        entries.push_back({part.indices[e], static_cast<int32_t>(first + row), part.values[e]});
    }
    if (dense != nullptr) release_pages(*dense);
  }
  return entries;
}

// A counting sort, which keeps the order within each column.
std::vector<Entry> by_column(const std::vector<Entry>& entries, int64_t cols) {
  std::vector<int64_t> next(cols + 1);
  for (const Entry& entry : entries) ++next[entry.col + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Entry> sorted(entries.size());
  for (const Entry& entry : entries) sorted[next[entry.col]++] = entry;
  return sorted;
}

}  // namespace

std::vector<int32_t> rows_to_sample(int64_t rows, std::span<const int32_t> absent, int64_t width) {
  constexpr int64_t kCells = int64_t{1} << 19;
  const int64_t described = rows - std::ssize(absent);
  std::vector<int32_t> chosen(
      std::min(described, std::clamp<int64_t>(kCells / std::max<int64_t>(1, width), 512, 4096)));
  const ops::SampleRows draw{{0, ops::Purpose::panel}, described, std::ssize(chosen), chosen.data()};
  auto passed = absent.begin();
  for (int64_t i = 0; i < draw.count; ++i) {
    draw(i);
    while (passed != absent.end() && *passed <= chosen[i] + (passed - absent.begin())) ++passed;
    chosen[i] += static_cast<int32_t>(passed - absent.begin());
  }
  return chosen;
}

RowSample draw_sample(Backend* device, const FeatureView& features) {
  const FeatureDescription& description = description_of(features);
  const int64_t cols = cols_of(features);
  int64_t width = cols;
  for (const Block& block : description.blocks)
    width -= block.kind == Kind::category || block.kind == Kind::text ? block.width : 0;
  const Readers readers(device);
  Backend* const reader =
      std::visit([](const auto& matrix) { return matrix.on_device; }, features) ? device : readers.of(false);
  if (reader == nullptr) refuse("the kinds of features on a GPU can be found only there");

  const Share share = Share::of_input(device == nullptr ? *reader : *device, rows_of(features));
  std::vector<int32_t> absent = description.absent_rows;
  for (int32_t& row : absent) row += static_cast<int32_t>(share.first());
  const std::vector<int32_t> nodes = rows_to_sample(share.total(), share.joined(std::move(absent)), width);
  const std::vector<int32_t> rows = share.own_rows(nodes);
  std::vector<Entry> entries = width > 0 ? entries_of(*reader, features, rows) : std::vector<Entry>();
  for (int32_t place = 0; place < std::ssize(rows); ++place) {
    const int64_t begin = rows[place] * cols;
    for (auto cell = std::ranges::lower_bound(description.missing_cells, begin);
         cell != description.missing_cells.end() && *cell < begin + cols; ++cell)
      entries.push_back({static_cast<int32_t>(*cell - begin), place, NAN});
  }
  const auto places_before = static_cast<int32_t>(std::ranges::lower_bound(nodes, share.first()) - nodes.begin());
  for (Entry& entry : entries) entry.place += places_before;
  if (!description.missing_cells.empty()) std::ranges::stable_sort(entries, {}, &Entry::place);
  entries = by_column(share.joined(std::move(entries)), cols);

  RowSample sample{{.cols = std::ssize(nodes)}, std::vector<int32_t>(cols)};
  for (const Entry& entry : entries) sample.missing[entry.col] += std::isnan(entry.value) ? 1 : 0;
  const auto* sparse = std::get_if<SparseView>(&features);
  const bool repeats_add = sparse == nullptr || !sparse->pattern;
  SparseMatrix& columns = sample.columns;
  for (auto entry = entries.begin(); columns.rows() < cols; columns.offsets.push_back(std::ssize(columns.values))) {
    while (entry != entries.end() && entry->col == columns.rows()) {
      const Entry first = *entry;
      double total = 0;
      for (; entry != entries.end() && entry->col == first.col && entry->place == first.place; ++entry)
        total = repeats_add || total == 0 ? total + entry->value : total;
      if (total == 0 || std::isnan(total)) continue;
      columns.indices.push_back(first.place);
      columns.values.push_back(ops::bounded(total));
    }
  }
  return sample;
}

}  // namespace smoothcut
