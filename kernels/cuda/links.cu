// Sums of edge weights by cluster, in hash tables that threads fill together with integer atomics.
//
// Ranking gives a warp to each row, with a table in shared memory, and a block to each hub, with one in global memory.
// Contraction gives a thread to each entry, and has one table for all pairs of labels, whose keys are then sorted.
// Speed is bound by gathering the neighbours' labels, and in contraction by the atomics in L2.
#include <algorithm>

#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

using Word = unsigned long long;  // NOLINT(google-runtime-int): what CUDA's atomics take.

// An empty slot is all zeros.
struct Slot {
  Word key;
  Word sum;
};

struct Table {
  Slot* slots;
  uint64_t size;

  /// The key's slot, which it takes if it has none.
  SMOOTHCUT_DEVICE Slot& find(Word key) const {
    for (uint64_t at = __umul64hi(key * 0x9e3779b97f4a7c15ULL, size);; at = at + 1 == size ? 0 : at + 1) {
      const Word held = atomicCAS(&slots[at].key, Word{0}, key);
      if (held == 0 || held == key) return slots[at];
    }
  }
  SMOOTHCUT_DEVICE void add(Word key, int64_t weight) const { atomicAdd(&find(key).sum, static_cast<Word>(weight)); }
};

SMOOTHCUT_HD int64_t slots_for(int64_t keys) { return keys + keys / 2 + 1; }

SMOOTHCUT_DEVICE Offer best_of_warp(Offer offer) {
  for (int step = kWarp / 2; step > 0; step /= 2) {
    const Offer other{__shfl_xor_sync(kAllLanes, offer.gain, step), __shfl_xor_sync(kAllLanes, offer.links, step),
                      __shfl_xor_sync(kAllLanes, offer.cluster, step)};
    offer = other.beats(offer) ? other : offer;
  }
  return offer;
}

// `Team` threads, a warp or the whole block, fill the table; their first warp reads it.
template <int Team>
SMOOTHCUT_DEVICE void rank_row(const LinkRanking& job, int64_t row, Slot* slots) {
  const auto wait = [] { Team == kWarp ? __syncwarp() : __syncthreads(); };
  const int member = static_cast<int>(threadIdx.x % Team);
  const int64_t begin = job.graph.offsets[row];
  const int64_t end = job.graph.offsets[row + 1];
  const int64_t size = slots_for(lesser(end - begin + 1, job.clusters));
  const Table table{slots, static_cast<uint64_t>(size)};
  for (int64_t at = member; at < size; at += Team) slots[at] = {};
  wait();
  if (member == 0 && job.label(row) >= 0) table.add(job.label(row) + 1, 0);
  for (int64_t e = begin + member; e < end; e += Team) {
    if (const int32_t cluster = job.target(row, e); cluster >= 0 && job.graph.value(e) > 0)
      table.add(cluster + 1, fixed_weight(job.graph.value(e)));
  }
  wait();
  if (member < kWarp) {
    BestOffers own;
    for (int64_t at = member; at < size; at += kWarp) {
      const Slot slot = slots[at];
      if (slot.key != 0)
        own.consider(job.offer(row, static_cast<int32_t>(slot.key - 1), static_cast<int64_t>(slot.sum)));
    }
    const Offer first = best_of_warp(own.first);
    const Offer second =
        job.offers == nullptr ? Offer{} : best_of_warp(own.first.cluster == first.cluster ? own.second : own.first);
    if (member == 0) job.put(row / job.turn.turns, {first, second});
  }
  wait();
}

// No row that is longer than this is missing from Csr::segments.
constexpr int64_t kLongestForAWarp = 256;

SMOOTHCUT_DEVICE bool is_hub(const Csr& graph, int64_t row) {
  return graph.offsets[row + 1] - graph.offsets[row] > kLongestForAWarp;
}

struct RankKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 8;
  LinkRanking job;
  int64_t slots;  // For each warp.

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t run = item_index() / kWarp;
    if (run >= job.turn.runs(job.graph.rows)) return;
    const int64_t row = job.turn.row(run);
    if (!job.takes(row)) {
      if (lane_index() == 0) job.put(run, {});
    } else if (!is_hub(job.graph, row)) {
      rank_row<kWarp>(job, row, shared_memory<Slot>() + warp_index() * slots);
    }
  }
};

struct RankHubsKernel {
  static constexpr int kThreads = 256;
  static constexpr int kResidentBlocks = 2;
  LinkRanking job;
  MatrixOf<Slot> tables;  // One for each block.

  SMOOTHCUT_DEVICE void operator()() const {
    for (int64_t at = blockIdx.x; at < job.graph.segment_count; at += gridDim.x) {
      const int64_t row = job.graph.segments[at].row;
      if (job.graph.segments[at].first == at && is_hub(job.graph, row) && job.turn.row(row / job.turn.turns) == row &&
          job.takes(row))
        rank_row<kThreads>(job, row, tables.row(blockIdx.x));
    }
  }
};

struct ContractKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 8;
  Contraction job;
  Table table;

  SMOOTHCUT_DEVICE void operator()() const {
    const Csr& in = job.matrix;
    const int64_t e = item_index();
    if (e >= in.entries) return;
    const int64_t row = ops::count_below(in.offsets, in.rows + 1, e + 1) - 1;
    const int32_t from = job.row_labels[row];
    const int32_t to = job.col_labels[in.indices[e]];
    if (from >= 0 && to >= 0 && in.value(e) > 0) table.add(ops::entry_key(from, to), fixed_weight(in.value(e)));
  }
};

struct ListKeysKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 8;
  Table table;
  uint64_t* keys;

  SMOOTHCUT_DEVICE void operator()() const {
    if (item_index() < static_cast<int64_t>(table.size)) keys[item_index()] = table.slots[item_index()].key;
  }
};

struct ReadSumsKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 8;
  Table table;
  ops::SortedKeys keys;
  int32_t* indices;
  float* values;

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t e = item_index();
    if (e >= keys.size) return;
    indices[e] = ops::col_of_key(keys.data[e]);
    values[e] = static_cast<float>(table.find(keys.data[e]).sum) / kLinkUnit;
  }
};

}  // namespace

void rank_links(Context& context, const LinkRanking& job) {
  const Csr& graph = job.graph;
  const int64_t slots = slots_for(std::min({graph.longest_row, kLongestForAWarp, job.clusters}) + 1);
  constexpr int64_t kWarps = RankKernel::kThreads / kWarp;
  launch(context,
         {.blocks = ceil_div(job.turn.runs(graph.rows), kWarps),
          .threads = RankKernel::kThreads,
          .shared_bytes = kWarps * slots * int64_t{sizeof(Slot)}},
         RankKernel{job, slots});
  if (graph.longest_row <= kLongestForAWarp) return;

  // The tables together have no more slots than the graph has entries.
  const int64_t size = slots_for(std::min(graph.longest_row + 1, job.clusters));
  const int64_t blocks =
      std::clamp<int64_t>(graph.entries / 4 / size, 1,
                          std::min<int64_t>(graph.segment_count, 2 * context.runtime().properties().multiprocessors));
  const Buffer<Slot> tables(context.backend(), blocks * size);
  launch(context, {.blocks = blocks, .threads = RankHubsKernel::kThreads},
         RankHubsKernel{job, {tables.data(), blocks, size, size}});
}

CsrBuffer contract(Context& context, const Contraction& job) {
  Backend& backend = context.backend();
  const auto slots = Buffer<Slot>::zeros(backend, slots_for(std::min(job.matrix.entries, job.rows * job.cols)));
  const Table table{slots.data(), static_cast<uint64_t>(slots.size())};
  launch_items(context, job.matrix.entries, ContractKernel{job, table});
  const Buffer<uint64_t> keys(backend, slots.size());
  launch_items(context, keys.size(), ListKeysKernel{table, keys.data()});
  const ops::SortedKeys sorted{keys.data(), backend.sort_keys(keys.data(), keys.size())};

  const Buffer<int64_t> offsets(backend, job.rows + 1);
  Buffer<int32_t> indices(backend, sorted.size);
  Buffer<float> values(backend, sorted.size);
  backend.for_each(offsets.size(), ops::RowOffsets{sorted, offsets.data()});
  launch_items(context, sorted.size, ReadSumsKernel{table, sorted, indices.data(), values.data()});
  return {backend, job.cols, offsets.download(), std::move(indices), std::move(values)};
}

}  // namespace smoothcut::gpu
