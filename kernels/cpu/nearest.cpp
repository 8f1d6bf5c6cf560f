// Distances and the selection of the nearest, fused. A tile's queries and their lists are transposed, so that the
// vectors run across queries: a candidate is compared with a whole vector's bounds at once, and enters all their
// lists by one chain of minima and maxima, without a branch for each. Speed is bound by the arithmetic.
#include <algorithm>
#include <bit>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/tile_product.hpp"

namespace smoothcut::cpu {
namespace {

using Key = ops::NeighbourKey;
constexpr int64_t kTile = NearestSearch::kTile;

template <class S>
bool any_within(typename S::Vector squares, typename S::Vector bounds) {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef std::int8_t Bytes __attribute__((vector_size(S::kLanes)));
  const Bytes within = __builtin_convertvector(squares <= bounds, Bytes);
  uint64_t words[2] = {};
  std::memcpy(words, &within, sizeof within);
  return (words[0] | words[1]) != 0;
}

class QueryTile {
 public:
  explicit QueryTile(const NearestSearch& search)
      : search_(search), columns_(search.queries.cols, kTile), ranks_(search.lists.cols) {}

  template <class S>
  void search(const NearestSearch::Tile& tile) {
    constexpr int kCandidates = 6;
    constexpr int kVectors = S::kLanes == 16 ? 4 : 2;
    constexpr int64_t kRun = int64_t{16} * kCandidates;  // They stay in the first-level cache for all queries.
    load(tile);
    for (int64_t run = tile.first_candidate; run < tile.end_candidate && is_open(); run += kRun) {
      const int64_t end = lesser(run + kRun, tile.end_candidate);
      for (int64_t lane = 0; lane < tile.queries; lane += kVectors * S::kLanes) {
        with_constant<kVectors>(ceil_div(tile.queries - lane, S::kLanes), [&](auto vectors) {
          for (int64_t first = run; first < end; first += kCandidates)
            compare<S, kCandidates, vectors>(lane, first, end);
        });
      }
    }
    for (int64_t i = 0; i < tile.queries; ++i) {
      for (int64_t rank = 0; rank < std::ssize(ranks_); ++rank) search_.lists(rows_[i], rank) = ranks_[rank].keys[i];
    }
  }

 private:
  struct alignas(64) Rank {
    Key keys[kTile];
  };

  void load(const NearestSearch::Tile& tile) {
    using Start = NearestSearch::Start;
    const ConstMatrix queries = search_.queries;
    const MatrixOf<Key> lists = search_.lists;
    for (int64_t i = 0; i < tile.queries; ++i) {
      rows_[i] = search_.query_groups.row(tile.first_query + i);
      for (int64_t j = 0; j < queries.cols; j += 16) __builtin_prefetch(&queries(rows_[i], j));
      for (int64_t rank = 0; rank < lists.cols; rank += 8) __builtin_prefetch(&lists(rows_[i], rank));
    }
    const Matrix columns = columns_.view();
    for (Rank& rank : ranks_) std::fill_n(rank.keys, kTile, 0);  // Which closes the lanes without a query.
    for (int64_t i = 0; i < tile.queries; ++i) {
      const float* query = queries.row(rows_[i]);
      const Key* list = lists.row(rows_[i]);
      for (int64_t j = 0; j < queries.cols; ++j) columns(j, i) = query[j];
      for (int64_t rank = 0; rank < lists.cols; ++rank)
        ranks_[rank].keys[i] = search_.start == Start::kept ? list[rank] : ops::kNoNeighbour;
      floors_[i] = search_.start == Start::beyond ? list[lists.cols - 1] : -1;
      skipped_[i] = search_.skip_own_row ? rows_[i] : -1;
    }
    for (int64_t i = 0; i < kTile; ++i) bounds_[i] = ops::admission_bound(ranks_.back().keys[i]);
  }

  bool is_open() const {
    return std::ranges::any_of(bounds_, [](float bound) { return bound > 0; });
  }

  // The candidates from `first` against the queries from `lane`. Any at or beyond `end` repeat the last, unheard.
  template <class S, int Candidates, int Vectors>
  void compare(int64_t lane, int64_t first, int64_t end) {
    using Vector = typename S::Vector;
    const ConstMatrix columns = columns_.view();
    const float* candidates[Candidates];
#pragma GCC unroll 8
    for (int c = 0; c < Candidates; ++c) candidates[c] = search_.candidates.row(lesser(first + c, end - 1));
    Vector squares[Candidates][Vectors] = {};
    for (int64_t j = 0; j < columns.rows; ++j) {
#pragma GCC unroll 8
      for (int c = 0; c < Candidates; ++c) {
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
          const Vector difference = S::at(&columns(j, lane + v * S::kLanes)) - candidates[c][j];
          squares[c][v] += difference * difference;
        }
      }
    }
    float kept[Vectors][Candidates][S::kLanes];
    unsigned hits = 0;
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      Vector least = squares[0][v];
#pragma GCC unroll 8
      for (int c = 0; c < Candidates; ++c) {
        least = squares[c][v] < least ? squares[c][v] : least;
        S::at(kept[v][c]) = squares[c][v];
      }
      hits |= (any_within<S>(least, S::at(bounds_ + lane + v * S::kLanes)) ? 1U : 0U) << v;
    }
    for (; hits != 0; hits &= hits - 1) {
      const int v = std::countr_zero(hits);
      const int64_t from = lane + v * S::kLanes;
      unsigned near = 0;
      for (int c = 0; c < Candidates; ++c)
        near |= (any_within<S>(S::at(kept[v][c]), S::at(bounds_ + from)) && first + c < end ? 1U : 0U) << c;
      for (; near != 0; near &= near - 1) {
        const int c = std::countr_zero(near);
        offer<S::kLanes>(from, kept[v][c], search_.candidate_groups.row(first + c));
      }
    }
  }

  template <int64_t Lanes>
  void offer(int64_t from, const float* squares, int32_t row) {
    Key carried[Lanes];
#pragma omp simd
    for (int64_t i = 0; i < Lanes; ++i) {
      const Key key = ops::neighbour_key(squares[i], row);
      const bool wanted = (squares[i] <= bounds_[from + i]) & (key > floors_[from + i]) & (row != skipped_[from + i]);
      carried[i] = wanted ? key : ops::kNoNeighbour;
    }
    for (Rank& rank : ranks_) {
#pragma omp simd
      for (int64_t i = 0; i < Lanes; ++i) {
        const Key held = rank.keys[from + i];
        rank.keys[from + i] = lesser(held, carried[i]);
        carried[i] = greater(held, carried[i]);
      }
    }
    const Key* last = ranks_.back().keys;
#pragma omp simd
    for (int64_t i = from; i < from + Lanes; ++i) bounds_[i] = ops::admission_bound(last[i]);
  }

  const NearestSearch& search_;
  Scratch columns_;  // Columns x tile.
  std::vector<Rank> ranks_;
  alignas(64) Key floors_[kTile] = {};
  alignas(64) float bounds_[kTile] = {};
  alignas(64) int32_t skipped_[kTile] = {};
  int32_t rows_[kTile] = {};
};

}  // namespace

void find_nearest(const Team& team, const NearestSearch& search) {
  std::vector<QueryTile> tiles(team.threads(), QueryTile(search));
  team.run_on_threads(search.tiles(), [&](auto simd, int thread, int64_t index) {
    const NearestSearch::Tile tile = search.tile(index);
    if (tile.queries > 0) tiles[thread].search<decltype(simd)>(tile);
  });
}

}  // namespace smoothcut::cpu
