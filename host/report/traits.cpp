#include "host/report/traits.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "host/features/kinds.hpp"
#include "host/nodes/validate.hpp"
#include "host/report/paging.hpp"

namespace smoothcut {
namespace {

using Measure = Trait::Measure;

constexpr int64_t kMostTraits = 8;
constexpr int64_t kCostOfRanking = 8;  // A value, against reading one.

std::vector<Block> blocks_for(const FeatureView& features, const Diagnosis* diagnosis) {
  std::vector<Block> blocks = description_of(features).blocks;
  if (blocks.empty() && diagnosis != nullptr) {
    for (const Influence::Column& column : diagnosis->influence.columns) blocks.push_back(column.block);
  }
  return blocks.empty() ? blocks_of(find_kinds(draw_sample(nullptr, features))) : blocks;
}

int64_t first_entry(const SparseView& matrix, int64_t row) { return matrix.offsets[row]; }
int64_t first_entry(const DenseView& matrix, int64_t row) { return row * matrix.cols; }

template <class Cell>
void read_row(const DenseView& matrix, int64_t row, std::vector<Cell>& cells) {
  const std::span values = matrix.values.subspan(row * matrix.cols, matrix.cols);
  // No branch, since counts are zero at random.
  cells.resize(values.size() - std::ranges::count(values, 0.0F) + 1);
  Cell* next = cells.data();
  for (int32_t col = 0; col < std::ssize(values); ++col) {
    *next = {col, values[col], values[col]};
    next += values[col] != 0 ? 1 : 0;
  }
  cells.pop_back();
}

template <class Cell>
void read_row(const SparseView& matrix, int64_t row, std::vector<Cell>& cells) {
  cells.resize(matrix.offsets[row + 1] - matrix.offsets[row]);
  for (int64_t e = matrix.offsets[row]; Cell& cell : cells) {
    cell = {matrix.indices[e], matrix.values[e], matrix.values[e]};
    ++e;
  }
  if (!std::ranges::is_sorted(cells, {}, &Cell::col)) std::ranges::stable_sort(cells, {}, &Cell::col);
  for (size_t at = 1; at < cells.size(); ++at) {
    if (cells[at].col != cells[at - 1].col) continue;
    const float earlier = std::exchange(cells[at - 1].value, 0);
    cells[at].score = cells[at].value = matrix.pattern ? std::max(cells[at].value, earlier) : cells[at].value + earlier;
  }
  std::erase_if(cells, [](const Cell& cell) { return cell.value == 0; });
}

bool has_depth(Kind kind) { return kind == Kind::count || kind == Kind::text; }

}  // namespace

void TraitFinder::Totals::add(std::span<const Cell> cells, double weight) {
  for (const Cell& cell : cells) {
    Sums& of_column = sums[cell.col];
    if (of_column.present == 0) touched.push_back(cell.col);
    of_column.scores.add(cell.score, weight);
    of_column.values += weight * cell.value;
    of_column.present += weight;
  }
}

void TraitFinder::Totals::clear() {
  for (const int32_t col : touched) sums[col] = {};
  touched.clear();
}

TraitFinder::TraitFinder(const FeatureView& features, const Diagnosis* diagnosis)
    : features_(features), blocks_(blocks_for(features, diagnosis)), depths_(blocks_.size()) {
  std::map<std::pair<std::string_view, Kind>, int32_t> wholes;
  std::vector<int64_t> widths(blocks_.size());
  for (int32_t index = 0; const Block& block : blocks_) {
    whole_of_.push_back(block.name.empty() ? index : wholes.try_emplace({block.name, block.kind}, index).first->second);
    widths[whole_of_.back()] += block.width;
    block_of_.insert(block_of_.end(), block.width, index++);
  }
  for (int32_t col = 0; col < std::ssize(block_of_); ++col) {
    const Kind kind = block_of(col).kind;
    const bool is_whole = kind == Kind::category || kind == Kind::text ||
                          ((kind == Kind::count || kind == Kind::vector) && widths[whole_of_[block_of_[col]]] > 1);
    place_of_.push_back(is_whole ? -1 : static_cast<int32_t>(lone_.size()));
    if (!is_whole) lone_.push_back(col);
  }
  all_.sums.resize(block_of_.size());
  inside_.sums.resize(block_of_.size());
}

int64_t TraitFinder::rows_for(int64_t values) const {
  const int64_t length = std::visit([](const auto& view) { return std::ssize(view.values) / view.rows; }, features_);
  return values / std::max<int64_t>(1, length + kCostOfRanking * std::ssize(lone_));
}

// The cells ascend, so those of a block lie side by side.
void TraitFinder::score_cells() {
  const auto for_each_block = [&](const auto& visit) {
    for (auto first = cells_.begin(), last = first; first != cells_.end(); first = last) {
      const int32_t index = block_of_[first->col];
      const Block& block = blocks_[index];
      last = std::ranges::lower_bound(first, first + std::min(block.width, cells_.end() - first),
                                      block.first + block.width, {}, &Cell::col);
      if (has_depth(block.kind)) visit(std::span(first, last), depths_[whole_of_[index]]);
    }
  };
  for_each_block([](std::span<Cell>, float& depth) { depth = 0; });
  for_each_block([](std::span<Cell> cells, float& depth) {
    depth += std::transform_reduce(cells.begin(), cells.end(), 0.0F, std::plus(),
                                   [](const Cell& cell) { return std::abs(cell.value); });
  });
  for_each_block([](std::span<Cell> cells, float depth) {
    for (Cell& cell : cells) cell.score = std::sqrt(std::abs(cell.value) / depth);
  });
}

// Calls `visit(row)` with `cells_` filled, for the rows that have features.
template <class Visit>
void TraitFinder::for_each_row(const Part& part, const Visit& visit) {
  std::visit(
      [&](const auto& matrix) {
        Paging paging(matrix);
        for (const int32_t row : part.rows) {
          if (std::ranges::binary_search(description_of(features_).absent_rows, row)) continue;
          paging.before_reading(first_entry(matrix, row));
          read_row(matrix, row, cells_);
          score_cells();
          visit(row);
        }
      },
      features_);
}

// Among many columns, only those that a part has more of say anything about it.
void TraitFinder::add_block_traits(std::vector<Trait>& traits, const Extent& inside, const Extent& all) const {
  for (const int32_t col : inside_.touched) {
    if (place_of_[col] >= 0) continue;
    const Sums& own = inside_.sums[col];
    const Sums& total = all_.sums[col];
    const double strength = strength_of(own.scores, inside, total.scores, all, std::ssize(block_of_));
    if (strength <= 0) continue;
    const Kind kind = block_of(col).kind;
    const Measure measure = kind == Kind::category ? Measure::share
                            : kind == Kind::text   ? Measure::presence
                                                   : Measure::mean;
    const auto sum = measure == Measure::mean ? &Sums::values : &Sums::present;
    const Trait trait{col, measure, own.*sum / inside.weight, (total.*sum - own.*sum) / (all.weight - inside.weight),
                      strength};
    if (trait.inside > trait.elsewhere) traits.push_back(trait);
  }
}

// No one block takes all the room.
void TraitFinder::trim(std::vector<Trait>& traits) const {
  std::ranges::sort(traits, {}, [](const Trait& trait) { return std::pair(-std::abs(trait.strength), trait.feature); });
  std::map<int32_t, int> taken;
  std::vector<Trait> kept;
  for (auto trait = traits.begin(); trait != traits.end() && std::ssize(kept) < kMostTraits; ++trait) {
    const int most = trait->measure == Measure::share ? 2 : 6;
    if (place_of_[trait->feature] >= 0 || ++taken[whole_of_[block_of_[trait->feature]]] <= most) kept.push_back(*trait);
  }
  traits = std::move(kept);
}

std::vector<std::vector<Trait>> TraitFinder::find(std::span<const Part> parts) {
  const int64_t cols = std::ssize(block_of_);
  const std::vector<int64_t>& missing = description_of(features_).missing_cells;
  std::vector<double> weights;
  std::vector<std::vector<RowValue>> lone_values(lone_.size());
  Extent all;
  all_.clear();
  for (const Part& part : parts) {
    const auto index = static_cast<int32_t>(weights.size());
    weights.push_back(static_cast<double>(part.size) / static_cast<double>(std::max<size_t>(1, part.rows.size())));
    for_each_row(part, [&](int64_t row) {
      all.add(weights.back());
      all_.add(cells_, weights.back());
      for (std::vector<RowValue>& values : lone_values) values.push_back({0, index});
      for (const Cell& cell : cells_) {
        if (place_of_[cell.col] >= 0) lone_values[place_of_[cell.col]].back().value = cell.value;
      }
      for (auto cell = std::ranges::lower_bound(missing, row * cols); cell != missing.end() && *cell / cols == row;
           ++cell) {
        if (const int32_t place = place_of_[*cell % cols]; place >= 0) lone_values[place].pop_back();
      }
    });
  }

  std::vector<std::vector<Trait>> traits(parts.size());
  for (size_t place = 0; place < lone_.size(); ++place) {
    const Kind kind = block_of(lone_[place]).kind;
    const Measure measure = kind == Kind::flag ? Measure::share : kind == Kind::date ? Measure::date : Measure::median;
    add_ranked_traits(std::move(lone_values[place]), weights, {lone_[place], measure}, cols, traits);
  }
  for (size_t index = 0; index < parts.size(); ++index) {
    if (std::ssize(lone_) < cols) {
      Extent inside;
      inside_.clear();
      for_each_row(parts[index], [&](int64_t) {
        inside.add(weights[index]);
        inside_.add(cells_, weights[index]);
      });
      add_block_traits(traits[index], inside, all);
    }
    trim(traits[index]);
  }
  return traits;
}

}  // namespace smoothcut
