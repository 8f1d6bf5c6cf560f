// Large inputs are cut into about sqrt(n) cells by k-means. Each row searches its own cell, and then the others by
// the distance of their centres, for as long as ops::Visits says. How long that must be depends on the data, so it is
// measured on a sample of rows whose neighbours are found exactly.
#include "host/graph/neighbours.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/resident.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

using Key = ops::NeighbourKey;
using Start = NearestSearch::Start;

constexpr int64_t kPage = 16;          // So many of a row's next centres are listed at a time.
constexpr int64_t kTrainingRows = 48;  // For each cell.
constexpr int32_t kTrainingSteps = 6;
constexpr float kExactSlack = 2.001F;  // With room for rounding.

int64_t cell_count(int64_t rows) { return static_cast<int64_t>(std::ceil(std::sqrt(rows))); }

// Rows are the independent draws when lists are long, and single neighbours when they are short.
int64_t sample_size(int64_t rows, const NeighbourPlan& plan) {
  return std::min(rows, std::max<int64_t>(512, 2048 / plan.count));
}

class Lists {
 public:
  Lists(Backend& backend, int64_t rows, int64_t length)
      : keys_(backend, rows * length), view_{keys_.data(), rows, length, length} {}
  MatrixOf<Key> view() const { return view_; }

 private:
  Buffer<Key> keys_;
  MatrixOf<Key> view_;
};

Neighbours unpack(Backend& backend, MatrixOf<const Key> lists) {
  Neighbours found(backend, lists.rows, lists.cols);
  backend.for_each(found.distances(), ops::UnpackNeighbours{lists, found.rows(), found.distances()});
  return found;
}

void search_all_rows(Backend& backend, ConstMatrix points, RowGroups queries, MatrixOf<Key> lists) {
  backend.find_nearest({points, queries, points, {points.rows}, lists, Start::empty, true});
}

MatrixBuffer train_centres(Backend& backend, ConstMatrix points, ops::Random random, const Monitor& monitor) {
  const int64_t cells = cell_count(points.rows);
  const int64_t count = std::min(points.rows, kTrainingRows * cells);
  const MatrixBuffer sample = gather_rows(backend, points, sample_rows(backend, points.rows, count, random.fork(0)));
  MatrixBuffer centres = gather_rows(backend, sample, sample_rows(backend, count, cells, random.fork(1)));
  move_centres(backend, sample, {count}, centres, kTrainingSteps, monitor);
  return centres;
}

class CellSearch {
 public:
  CellSearch(Backend& backend, ConstMatrix points, MatrixOf<Key> lists, const NeighbourPlan& plan,
             const Monitor& monitor)
      : backend_(backend),
        points_(points),
        lists_(lists),
        plan_(plan),
        monitor_(monitor),
        random_(plan.seed, ops::Purpose::neighbour_sample),
        centres_(train_centres(backend, points, random_, monitor)),
        cells_(centres_.view().rows),
        pages_(backend, points.rows, kPage),
        own_cells_(first_page()) {}

  void run() {
    const int64_t n = points_.rows;
    const float slack = plan_.recall < 1 ? measure_slack() : kExactSlack;
    const Grouping members(backend_, own_cells_.rows().data, n, cells_);
    const MatrixBuffer by_cell = gather_rows(backend_, points_, members.rows());
    backend_.find_nearest({points_, members.view(), by_cell, members.view(), lists_, Start::empty, true});

    const Buffer<int32_t> next_cells(backend_, n);
    Grouping visitors;
    RowGroups open{n, members.view().rows};
    // The last few rows, such as outliers, may want every cell, and get them in one step.
    for (int64_t rank = 1; open.places > std::min<int64_t>(n / 256, 512); ++rank) {
      monitor_.poll();
      if (rank % kPage == 0) backend_.find_nearest({points_, open, centres_, {cells_}, pages_.view(), Start::beyond});
      backend_.for_each(open.places, ops::ChooseCell{visits(), open.rows, pages_.view().col_range(rank % kPage, 1),
                                                     slack, static_cast<int32_t>(cells_), next_cells.data()});
      visitors = Grouping(backend_, next_cells.data(), open.places, cells_ + 1, open.rows);
      const RowGroups visiting = visitors.first_groups(cells_);
      backend_.find_nearest({points_, visiting, by_cell, members.view(), lists_, Start::kept, true});
      open = {visiting.places, visiting.rows};
    }
    search_all_rows(backend_, points_, open, lists_);
  }

 private:
  Neighbours first_page() {
    backend_.find_nearest({points_, {points_.rows}, centres_, {cells_}, pages_.view()});
    return unpack(backend_, pages_.view().col_range(0, 1));
  }

  ops::Visits visits() const { return {lists_, own_cells_.distances().data}; }

  // It errs on the safe side: until a list is complete, its last neighbour is farther than here.
  float measure_slack() {
    const int64_t count = sample_size(points_.rows, plan_);
    const Buffer<int32_t> sample = sample_rows(backend_, points_.rows, count, random_.fork(2));
    search_all_rows(backend_, points_, {count, sample.data()}, lists_);
    const MatrixBuffer needed(backend_, count, lists_.cols);
    backend_.for_each(needed,
                      ops::NeededSlack{visits(), sample.data(), points_, centres_, own_cells_.rows().data, needed});
    std::vector<float> slacks = download(backend_, needed);
    const auto enough = slacks.begin() + static_cast<int64_t>(plan_.recall * static_cast<double>(slacks.size()));
    std::ranges::nth_element(slacks, enough);
    // Ties are many where the values are whole numbers, and a slack of zero would not fill the lists of a small cell.
    return std::clamp(*enough * 1.001F, 1e-3F, kExactSlack);
  }

  Backend& backend_;
  ConstMatrix points_;
  MatrixOf<Key> lists_;
  const NeighbourPlan& plan_;
  const Monitor& monitor_;
  ops::Random random_;
  MatrixBuffer centres_;
  int64_t cells_;
  Lists pages_;
  Neighbours own_cells_;  // Each row's nearest centre.
};

}  // namespace

Neighbours nearest_neighbours(Backend& backend, ConstMatrix points, const NeighbourPlan& plan, const Monitor& monitor) {
  const Lists lists(backend, points.rows, plan.count);
  if (points.rows <= plan.exact_rows) {
    search_all_rows(backend, points, {points.rows}, lists.view());
  } else {
    CellSearch(backend, points, lists.view(), plan, monitor).run();
  }
  return unpack(backend, lists.view());
}

int64_t nearest_neighbours_bytes(const BackendTraits& traits, int64_t rows, int64_t cols, const NeighbourPlan& plan) {
  const int64_t lists = 8 * rows * plan.count;
  if (rows <= plan.exact_rows) return 2 * lists;
  const int64_t cells = cell_count(rows);
  const int64_t by_cell_and_centres = 4 * (rows + cells) * round_up(cols, traits.row_alignment);
  const int64_t pages_and_cells = rows * (8 * kPage + 12);
  const int64_t slacks = 4 * sample_size(rows, plan) * round_up(plan.count, traits.row_alignment);
  return lists + std::max(lists, by_cell_and_centres + pages_and_cells + slacks +
                                     2 * Grouping::held_bytes(rows, cells + 1) + Grouping::peak_bytes(rows, cells + 1));
}

Cells move_centres(Backend& backend, ConstMatrix points, RowGroups groups, Matrix centres, int32_t steps,
                   const Monitor& monitor) {
  const Lists lists(backend, points.rows, 1);
  for (int32_t step = 1;; ++step) {
    monitor.poll();
    backend.find_nearest({points, groups, centres, {.places = centres.rows, .groups = groups.groups}, lists.view()});
    Neighbours nearest = unpack(backend, lists.view());
    Grouping members(backend, nearest.rows().data, points.rows, centres.rows);
    backend.for_each(centres, ops::MeanOfMembers{points, members.view().offsets, members.view().rows, centres});
    if (step >= steps) return {std::move(nearest), std::move(members)};
  }
}

int32_t usual_neighbours(int64_t rows) {
  return static_cast<int32_t>(std::min<double>(NeighbourPlan{}.count, std::sqrt(rows)));
}

Graph neighbour_graph(Backend& backend, MatrixOf<const int32_t> lists, InputCounts& counts) {
  const CsrBuffer listed = build_rows(backend, lists.rows, lists.rows, ops::ListedNeighbours{lists}, false);
  return {backend, view_on_device(listed.view()), Symmetrize::max, counts};
}

Graph neighbour_graph(const Share& share, ConstMatrix points, const NeighbourPlan& plan, const Monitor& monitor) {
  Backend& backend = share.backend();
  InputCounts ignored;
  if (share.is_whole())
    return neighbour_graph(backend, nearest_neighbours(backend, points, plan, monitor).rows(), ignored);
  const Buffer<int32_t> anchors = sample_rows(backend, share.total(), std::min(share.total(), plan.exact_rows),
                                              {plan.seed, ops::Purpose::neighbour_sample});
  const MatrixBuffer candidates = share.gather(points, anchors);
  const Lists lists(backend, points.rows, plan.count + 1);  // An anchor finds itself too.
  for_each_block(backend, points, [&](int64_t first, ConstMatrix block) {
    monitor.poll();
    backend.find_nearest(
        {block, {block.rows}, candidates, {anchors.size(), anchors.data()}, lists.view().row_range(first, block.rows)});
  });
  const CsrBuffer listed = build_rows(backend, points.rows, share.total(),
                                      ops::ListedNeighbours{unpack(backend, lists.view()).rows()}, false);
  return {backend, view_on_device(listed.view()), Symmetrize::max, ignored};
}

// The entries, their transpose, their sorted copy, and either the keys of a GPU's sort or both directions.
int64_t neighbour_graph_bytes(int64_t rows, int64_t count) { return rows * (32 * count + 64) + (int64_t{1} << 16); }

}  // namespace smoothcut
