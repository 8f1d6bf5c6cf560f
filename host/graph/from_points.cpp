#include "host/graph/from_points.hpp"

#include <bit>

#include "host/graph/grouping.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// On a grid, the spot beyond a missing one is 2 spacings away, and the second ring of a square or hexagonal grid 1.41
// or 1.73. Of single cells strewn at random, this drops about a tenth of the links, and a few cells in a thousand lose
// all.
constexpr float kReach = 1.95F;

// Places are scaled to lie within 1 of the first on each axis, so within this of each other, and batches farther apart.
constexpr float kWithinBatch = 4;
constexpr float kBatchGap = 8;

class DistinctRows {
 public:
  DistinctRows(Backend& backend, ConstMatrix points) : backend_(backend), of_row_(backend, points.rows), view_(points) {
    const int64_t n = points.rows;
    const Buffer<uint64_t> keys(backend, n);
    backend.for_each(n, ops::KeyByValues{points, random_, keys.data()});
    backend.sort_keys(keys.data(), n);
    const Buffer<int32_t> is_original(backend, n);
    backend.for_each(n, ops::FindOriginals{points, keys.data(), of_row_.data(), is_original.data()});
    const Buffer<int32_t> originals(backend, n + 1);
    backend.select(n, {is_original.data(), 1}, originals.data(), originals.data() + n);
    const int64_t count = originals.download(n, 1).front();
    if (count == n) return;
    backend.for_each(n, ops::PlaceInList{originals.data(), count, of_row_.data()});
    gathered_ = MatrixBuffer(backend, count, points.cols);
    backend.for_each(gathered_, ops::GatherRows{points, originals.data(), gathered_});
    view_ = gathered_;
  }

  ConstMatrix view() const { return view_; }

  /// Of all rows, from the lists of the distinct ones.
  Graph graph(MatrixOf<const int32_t> lists, InputCounts& counts) const {
    const int64_t n = of_row_.size();
    if (lists.rows == n) return neighbour_graph(backend_, lists, counts);
    const Buffer<int32_t> storage(backend_, n * lists.cols);
    const MatrixOf<int32_t> all{storage.data(), n, lists.cols, lists.cols};
    const Grouping copies(backend_, of_row_.data(), n, lists.rows);
    backend_.for_each(n,
                      ops::ListCopies{lists, of_row_.data(), copies.view().offsets, copies.view().rows, random_, all});
    return neighbour_graph(backend_, all, counts);
  }

 private:
  Backend& backend_;
  ops::Random random_{1, ops::Purpose::neighbour_sample};
  Buffer<int32_t> of_row_;
  MatrixBuffer gathered_;
  ConstMatrix view_;
};

MatrixBuffer stacked_places(Backend& backend, MatrixOf<const double> coordinates, const int32_t* batches) {
  const Buffer<uint64_t> bits(backend, 1);
  backend.reduce(1, coordinates.rows, ops::FindExtent{coordinates, bits.data()});
  const auto extent = std::bit_cast<double>(bits.download().front());
  // A power of two, so that equal distances on a grid stay equal.
  const double scale = std::isnormal(extent) ? std::ldexp(1.0, -1 - std::ilogb(extent)) : 1;
  MatrixBuffer places(backend, coordinates.rows, coordinates.cols + (batches == nullptr ? 0 : 1));
  backend.for_each(coordinates.rows, coordinates.cols, ops::FromFirstPlace{coordinates, scale, places});
  if (batches != nullptr)
    backend.for_each(coordinates.rows,
                     ops::BatchHeights{batches, kBatchGap, places.view().col_range(coordinates.cols, 1)});
  return places;
}

}  // namespace

Graph graph_of_points(Backend& backend, ConstMatrix points, const NeighbourPlan& plan, const Monitor& monitor,
                      InputCounts& counts) {
  const DistinctRows distinct(backend, points);
  return distinct.graph(nearest_neighbours(backend, distinct.view(), plan, monitor).rows(), counts);
}

Graph graph_of_places(Backend& backend, MatrixOf<const double> coordinates, const int32_t* batches, int32_t count,
                      const Monitor& monitor, InputCounts& counts) {
  const MatrixBuffer places = stacked_places(backend, coordinates, batches);
  const DistinctRows distinct(backend, places);
  const Neighbours found = nearest_neighbours(backend, distinct.view(), {.count = count, .recall = 1}, monitor);
  const Buffer<float> spacings(backend, distinct.view().rows);
  backend.for_each(spacings.size(), ops::LocalSpacing{found.rows(), found.distances(), kWithinBatch, spacings.data()});
  backend.for_each(found.distances(),
                   ops::DropLongLinks{found.rows(), found.distances(), spacings.data(), kReach, kWithinBatch});
  return distinct.graph(found.rows(), counts);
}

int64_t graph_of_points_bytes(const BackendTraits& traits, int64_t rows, int64_t cols, int32_t count) {
  const int64_t copies = 4 * rows * (2 * round_up(cols, traits.row_alignment) + 2);
  const int64_t lists = 12 * rows * count + Grouping::held_bytes(rows, rows);
  return copies + std::max(nearest_neighbours_bytes(traits, rows, cols, {.count = count}),
                           lists + neighbour_graph_bytes(rows, count));
}

}  // namespace smoothcut
