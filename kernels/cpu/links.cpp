// Sums of edge weights by cluster. Each thread has a hash table, of which a row uses only as much as its length calls
// for, so that it stays in the first cache. Speed is bound by gathering the neighbours' labels.
#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kLookAhead = 24;

class alignas(64) Tally {
 public:
  /// For at most so many distinct clusters.
  void open(int64_t most) {
    const uint64_t size = std::bit_ceil(static_cast<uint64_t>(greater<int64_t>(2 * most, 512)));
    if (slots_.size() < size) {
      slots_.resize(size);
      used_.resize(size);
    }
    shift_ = 32 - std::countr_zero(size);
  }

  void add(int32_t cluster, int64_t weight) {
    uint32_t at = static_cast<uint32_t>(cluster) * 0x9e3779b1U >> shift_;
    // One test for both outcomes, since which of them it is cannot be predicted.
    while (lesser<uint32_t>(slots_[at].cluster ^ cluster, ~slots_[at].cluster) != 0) at = (at + 1) & (~0U >> shift_);
    used_[count_] = at;
    count_ += slots_[at].cluster < 0 ? 1 : 0;
    slots_[at] = {cluster, slots_[at].sum + weight};
  }

  /// Calls `visit(cluster, sum)` in the order of first appearance, and empties the table.
  template <class Visit>
  void drain(const Visit& visit) {
    for (uint32_t i = 0; i < count_; ++i) {
      const Slot slot = std::exchange(slots_[used_[i]], {});
      visit(slot.cluster, slot.sum);
    }
    count_ = 0;
  }

 private:
  struct Slot {
    int32_t cluster = -1;
    int64_t sum = 0;
  };
  std::vector<Slot> slots_;
  std::vector<uint32_t> used_;
  uint32_t count_ = 0;
  int shift_ = 0;
};

void prefetch_row(const Csr& matrix, int64_t row) {
  if (row >= matrix.rows) return;
  __builtin_prefetch(matrix.indices + matrix.offsets[row]);
  if (matrix.values != nullptr) __builtin_prefetch(matrix.values + matrix.offsets[row]);
}

void prefetch_labels(const Csr& matrix, int64_t row, const int32_t* labels) {
  if (row >= matrix.rows) return;
  for (int64_t e = matrix.offsets[row]; e < lesser(matrix.offsets[row + 1], matrix.offsets[row] + kLookAhead); ++e)
    __builtin_prefetch(labels + matrix.indices[e]);
}

// Labels that fit the second cache need no prefetching.
bool is_far(const Csr& matrix) { return matrix.cols > 131'072; }

}  // namespace

void rank_links(const Team& team, const LinkRanking& shared_job) {
  const Csr& graph = shared_job.graph;
  const int64_t runs = shared_job.turn.runs(graph.rows);
  const int64_t band = greater<int64_t>(1, 8192 * graph.rows / (graph.entries + graph.rows + 1));
  std::vector<Tally> tallies(team.threads());
  team.run_on_threads(ceil_div(runs, band), [&](auto /*simd*/, int thread, int64_t task) {
    const LinkRanking job = shared_job;
    Tally& tally = tallies[thread];
    for (int64_t run = task * band; run < lesser(runs, (task + 1) * band); ++run) {
      const int64_t row = job.turn.row(run);
      BestOffers best;
      if (job.takes(row)) {
        if (is_far(graph)) {
          prefetch_row(graph, job.turn.row(run + 4));
          prefetch_labels(graph, job.turn.row(run + 1), job.labels);
        }
        const int64_t end = graph.offsets[row + 1];
        tally.open(lesser(end - graph.offsets[row] + 1, job.clusters));
        if (job.label(row) >= 0) tally.add(job.label(row), 0);
        for (int64_t e = graph.offsets[row]; e < end; ++e) {
          if (const int32_t cluster = job.target(row, e); cluster >= 0)
            tally.add(cluster, fixed_weight(graph.value(e)));
        }
        tally.drain([&](int32_t cluster, int64_t links) {
          // No gain is above its links, and most clusters have too few to be worth fetching their volume.
          if (static_cast<double>(links + 1) >= best.second.gain * kLinkUnit)
            best.consider(job.offer(row, cluster, links));
        });
      }
      job.offers[run] = best;
    }
  });
}

// A task takes whole groups of rows, and keeps its entries apart until all lengths are known.
CsrBuffer contract(Backend& backend, const Team& team, const Contraction& job) {
  const Csr& in = job.matrix;
  std::vector<int64_t> starts(job.rows + 2);
  for (int64_t row = 0; row < in.rows; ++row) starts[job.row_labels[row] + 2] += job.row_labels[row] < 0 ? 0 : 1;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Buffer<int32_t> members(backend, in.rows);
  for (int32_t row = 0; row < in.rows; ++row) {
    if (job.row_labels[row] >= 0) members.data()[starts[job.row_labels[row] + 1]++] = row;
  }
  const int64_t listed = starts[job.rows];

  const int64_t tasks = std::clamp<int64_t>(in.entries / 32'768, 1, 64 * int64_t{team.threads()});
  const auto first_group = [&](int64_t task) {
    return task == tasks ? job.rows
                         : std::lower_bound(&starts[0], &starts[job.rows], listed * task / tasks) - &starts[0];
  };
  std::vector<std::vector<std::pair<int32_t, float>>> found(tasks);
  std::vector<int64_t> offsets(job.rows + 1);
  std::vector<Tally> tallies(team.threads());
  team.run_on_threads(tasks, [&](auto /*simd*/, int thread, int64_t task) {
    Tally& tally = tallies[thread];
    std::vector<std::pair<int32_t, float>> entries;
    for (int64_t group = first_group(task), last = first_group(task + 1); group < last; ++group) {
      int64_t length = 0;
      for (int64_t at = starts[group]; at < starts[group + 1] && length < job.cols; ++at)
        length += in.offsets[members.data()[at] + 1] - in.offsets[members.data()[at]];
      tally.open(lesser(length, job.cols));
      for (int64_t at = starts[group]; at < starts[group + 1]; ++at) {
        const int64_t row = members.data()[at];
        __builtin_prefetch(in.offsets + members.data()[lesser(at + 8, listed - 1)]);
        prefetch_row(in, members.data()[lesser(at + 4, listed - 1)]);
        if (is_far(in)) prefetch_labels(in, members.data()[lesser(at + 1, listed - 1)], job.col_labels);
        for (int64_t e = in.offsets[row], end = in.offsets[row + 1]; e < end; ++e) {
          if (const int32_t col = job.target(row, e); col >= 0) tally.add(col, fixed_weight(in.value(e)));
        }
      }
      const int64_t before = std::ssize(entries);
      tally.drain([&](int32_t col, int64_t sum) {
        if (sum > 0) entries.emplace_back(col, static_cast<float>(sum) / kLinkUnit);
      });
      offsets[group + 1] = std::ssize(entries) - before;
    }
    found[task] = std::move(entries);
  });

  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Buffer<int32_t> indices(backend, offsets.back());
  Buffer<float> values(backend, offsets.back());
  team.run(tasks, [&](auto /*simd*/, int64_t task) {
    int64_t at = offsets[first_group(task)];
    for (const auto& [col, value] : std::exchange(found[task], {})) {
      indices.data()[at] = col;
      values.data()[at++] = value;
    }
  });
  return {backend, job.cols, offsets, std::move(indices), std::move(values)};
}

}  // namespace smoothcut::cpu
