// Distances and the selection of the nearest in one kernel.
//
// A block takes a tile of 64 queries through their group's candidates, 128 at a time, and both pass through shared
// memory 32 columns at a time. A warp owns 8 queries and a lane 4 candidates, so 12 loads feed 256 operations. The
// few candidates within a query's bound enter its list by shuffles, with a lane for each rank.
// Speed is bound by the float32 units: a subtraction and a multiply-add for each pair and column.
#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

using Key = ops::NeighbourKey;
constexpr int kQueries = NearestSearch::kTile;
constexpr int kWarpQueries = 8;
constexpr int kLaneCandidates = 4;
constexpr int kCandidates = kLaneCandidates * kWarp;
constexpr int kQuads = 8;           // Of four columns, staged at once.
constexpr int kPitch = kQuads + 1;  // Odd, so that eight adjacent rows meet all banks.

struct Staged {
  float4 quads[kQueries + kCandidates][kPitch];
  Key floors[kQueries];
  int32_t rows[kQueries];                    // -1 for none.
  int32_t is_open[kQueries / kWarpQueries];  // Whether any list of a warp can still change.
};

SMOOTHCUT_DEVICE float add_square(float total, float a, float b) { return fmaf(a - b, a - b, total); }

// Merges the lanes' keys into a list, and returns its last key. What drops out of 32 ranks is offered to the next 32.
SMOOTHCUT_DEVICE Key merge(Key* list, int32_t length, Key offered) {
  Key last = ops::kNoNeighbour;
  for (int32_t first = 0; first < length; first += kWarp) {
    const int32_t rank = first + lane_index();
    Key held = rank < length ? list[rank] : ops::kNoNeighbour;
    for (unsigned lanes = __ballot_sync(kAllLanes, offered != ops::kNoNeighbour); lanes != 0; lanes &= lanes - 1) {
      const int lane = __ffs(static_cast<int>(lanes)) - 1;
      const Key key = __shfl_sync(kAllLanes, offered, lane);
      const Key dropped = greater(key, __shfl_sync(kAllLanes, held, kWarp - 1));
      const Key before = __shfl_sync(kAllLanes, held, greater(lane_index() - 1, 0));
      if (key < held) held = lane_index() == 0 ? key : greater(key, before);
      if (lane_index() == lane) offered = dropped;
    }
    if (rank < length) list[rank] = held;
    last = __shfl_sync(kAllLanes, held, (length - 1) % kWarp);
  }
  return last;
}

struct NearestKernel {
  static constexpr int kThreads = kQueries / kWarpQueries * kWarp;
  static constexpr int kResidentBlocks = 2;
  NearestSearch search;

  // Readies one query's list, and returns its bound.
  SMOOTHCUT_DEVICE float open(Staged& staged, const NearestSearch::Tile& tile, int query) const {
    using Start = NearestSearch::Start;
    const int32_t row = query < tile.queries ? search.query_groups.row(tile.first_query + query) : -1;
    const Key last = row >= 0 && search.start != Start::empty ? search.lists(row, search.lists.cols - 1) : -1;
    __syncwarp();  // Every lane has read the last key before one overwrites it.
    if (lane_index() == 0) {
      staged.rows[query] = row;
      staged.floors[query] = search.start == Start::beyond ? last : -1;
    }
    if (row < 0) return -1;
    if (search.start == Start::kept) return ops::admission_bound(last);
    for (int64_t rank = lane_index(); rank < search.lists.cols; rank += kWarp)
      search.lists(row, rank) = ops::kNoNeighbour;
    return INFINITY;
  }

  // Rows that do not exist and the padding become zeros.
  SMOOTHCUT_DEVICE void stage(Staged& staged, int64_t first, int64_t end, int32_t first_column) const {
    const int quad = static_cast<int>(threadIdx.x % kQuads);
    const int32_t column = first_column + 4 * quad;
    const auto left = static_cast<int32_t>(search.queries.cols) - column;
#pragma unroll
    for (int base = 0; base < kQueries + kCandidates; base += kThreads / kQuads) {
      const int i = base + static_cast<int>(threadIdx.x / kQuads);
      const bool is_query = base < kQueries;
      const int64_t row = is_query ? staged.rows[i] : first + i - kQueries;
      float4 x{};
      if (left > 0 && (is_query ? row >= 0 : row < end))
        x = load<float4>(&(is_query ? search.queries : search.candidates)(row, column));
      staged.quads[i][quad] = {x.x, left > 1 ? x.y : 0, left > 2 ? x.z : 0, left > 3 ? x.w : 0};
    }
  }

  SMOOTHCUT_DEVICE static void add_squares(const Staged& staged, int quads,
                                           float (&squares)[kWarpQueries][kLaneCandidates]) {
    for (int quad = 0; quad < quads; ++quad) {
      float4 y[kLaneCandidates];
#pragma unroll
      for (int c = 0; c < kLaneCandidates; ++c) y[c] = staged.quads[kQueries + c * kWarp + lane_index()][quad];
#pragma unroll
      for (int q = 0; q < kWarpQueries; ++q) {
        const float4 x = staged.quads[warp_index() * kWarpQueries + q][quad];
#pragma unroll
        for (int c = 0; c < kLaneCandidates; ++c) {
          const float front = add_square(add_square(squares[q][c], x.x, y[c].x), x.y, y[c].y);
          squares[q][c] = add_square(add_square(front, x.z, y[c].z), x.w, y[c].w);
        }
      }
    }
  }

  // `rows` are those of the lane's candidates, or -1.
  SMOOTHCUT_DEVICE void offer(const Staged& staged, int query, const float (&squares)[kLaneCandidates],
                              const int32_t (&rows)[kLaneCandidates], float& bound) const {
    const float least = lesser(lesser(squares[0], squares[1]), lesser(squares[2], squares[3]));
    if (__ballot_sync(kAllLanes, least <= bound) == 0) return;
    const int32_t own = staged.rows[query];
#pragma unroll
    for (int c = 0; c < kLaneCandidates; ++c) {
      const Key key = ops::neighbour_key(squares[c], rows[c]);
      const bool wanted =
          rows[c] >= 0 && squares[c] <= bound && key > staged.floors[query] && !(search.skip_own_row && rows[c] == own);
      if (__ballot_sync(kAllLanes, wanted) == 0) continue;
      bound = ops::admission_bound(
          merge(search.lists.row(own), static_cast<int32_t>(search.lists.cols), wanted ? key : ops::kNoNeighbour));
    }
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const NearestSearch::Tile tile = search.tile(blockIdx.x);
    if (tile.queries <= 0) return;
    Staged& staged = *shared_memory<Staged>();
    const int first_query = warp_index() * kWarpQueries;
    const auto columns = static_cast<int32_t>(search.queries.cols);
    float bounds[kWarpQueries];
#pragma unroll
    for (int q = 0; q < kWarpQueries; ++q) bounds[q] = open(staged, tile, first_query + q);

    for (int64_t first = tile.first_candidate; first < tile.end_candidate; first += kCandidates) {
      bool is_open = false;
#pragma unroll
      for (int q = 0; q < kWarpQueries; ++q) is_open |= bounds[q] > 0;
      if (lane_index() == 0) staged.is_open[warp_index()] = is_open ? 1 : 0;
      __syncthreads();  // The quads are free again, too.
      if (__ballot_sync(kAllLanes, staged.is_open[lane_index() % (kThreads / kWarp)] != 0) == 0) return;

      float squares[kWarpQueries][kLaneCandidates] = {};
      for (int32_t column = 0; column < columns; column += 4 * kQuads) {
        if (column > 0) __syncthreads();
        stage(staged, first, tile.end_candidate, column);
        __syncthreads();
        if (is_open) add_squares(staged, lesser(int{kQuads}, (columns - column + 3) / 4), squares);
      }
      int32_t rows[kLaneCandidates];
#pragma unroll
      for (int c = 0; c < kLaneCandidates; ++c) {
        const int64_t place = first + c * kWarp + lane_index();
        rows[c] = place < tile.end_candidate ? search.candidate_groups.row(place) : -1;
      }
#pragma unroll
      for (int q = 0; q < kWarpQueries; ++q) offer(staged, first_query + q, squares[q], rows, bounds[q]);
    }
  }
};

}  // namespace

void find_nearest(Context& context, const NearestSearch& search) {
  launch(context, {.blocks = search.tiles(), .threads = NearestKernel::kThreads, .shared_bytes = sizeof(Staged)},
         NearestKernel{search});
}

}  // namespace smoothcut::gpu
