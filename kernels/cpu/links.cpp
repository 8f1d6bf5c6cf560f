// Sums of edge weights by cluster. Rows go in batches. First the labels at the far ends of all their entries are
// gathered, with no branch that waits for one. Then a short row compares all pairs of its entries in vectors, and a
// long one fills a hash table that stays in the first cache. Speed is bound by the gathering.
#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {
namespace {

// Sums by cluster. Few clusters have a slot each; more share the slots by hashing.
class Tally {
 public:
  /// For at most `most` distinct ones of so many clusters.
  void open(int64_t most, int64_t clusters) {
    const int64_t hashed = greater<int64_t>(4 * most, 1024);
    is_direct_ = clusters <= greater<int64_t>(4 * hashed, 16'384);
    const uint64_t size = is_direct_ ? clusters + 1 : std::bit_ceil(static_cast<uint64_t>(hashed));
    if (sums_.size() < size) {
      sums_.resize(size);
      keys_.resize(size, -1);
      used_.resize(size);
    }
    shift_ = 32 - std::countr_zero(size);
  }

  /// `entry(i)` gives a cluster, or -1, and a weight. A weight of zero is passed over.
  template <class Entry>
  void add(int64_t entries, const Entry& entry) {
    int64_t* const sums = sums_.data();
    int32_t* const keys = keys_.data();
    uint32_t* const used = used_.data();
    const int shift = shift_;
    int64_t count = count_;
    const auto add_at = [&](uint32_t at, int64_t weight) {
      used[count] = at;
      count += static_cast<int>(sums[at] == 0) & static_cast<int>(weight != 0);
      sums[at] += weight;
    };
    for (int64_t i = 0; i < entries && is_direct_; ++i) {
      const auto [cluster, weight] = entry(i);
      add_at(greater(cluster, 0), cluster < 0 ? 0 : weight);
    }
    for (int64_t i = 0; i < entries && !is_direct_; ++i) {
      const auto [cluster, weight] = entry(i);
      if (cluster < 0 || weight == 0) continue;
      uint32_t at = static_cast<uint32_t>(cluster) * 0x9e3779b1U >> shift;
      // One test for both outcomes, since which of them it is cannot be predicted.
      while (lesser<uint32_t>(keys[at] ^ cluster, ~keys[at]) != 0) at = (at + 1) & (~0U >> shift);
      keys[at] = cluster;
      add_at(at, weight);
    }
    count_ = count;
  }

  int64_t count() const { return count_; }

  /// Calls `visit(cluster, sum)` in the order of first appearance, and empties the table.
  template <class Visit>
  void drain(const Visit& visit) {
    const bool is_direct = is_direct_;
    for (const uint32_t at : std::span(used_.data(), std::exchange(count_, 0)))
      visit(is_direct ? static_cast<int32_t>(at) : std::exchange(keys_[at], -1), std::exchange(sums_[at], 0));
  }

 private:
  std::vector<int64_t> sums_;
  std::vector<int32_t> keys_;
  std::vector<uint32_t> used_;
  int64_t count_ = 0;
  int shift_ = 0;
  bool is_direct_ = false;
};

// GCC takes a function that only prefetches for one without effect, and drops its calls unless it is inlined first.
[[gnu::always_inline]] inline void prefetch_row(const Csr& matrix, int64_t row) {
  const int64_t begin = matrix.offsets[lesser(row, matrix.rows - 1)];
  const int64_t last = matrix.offsets[lesser(row + 1, matrix.rows)] - 1;
#pragma GCC unroll 4
  for (int64_t line = 0; line < 4; ++line) {
    const int64_t e = greater(begin, lesser(begin + 16 * line, last));
    __builtin_prefetch(matrix.indices + e);
    if (matrix.values != nullptr) __builtin_prefetch(matrix.values + e);
  }
}

constexpr int64_t kBlock = 16;  // Entries are gathered in whole blocks.
constexpr int64_t kBatchEntries = 1024;

// The labels at the far ends of a batch of rows.
class alignas(64) Batch {
 public:
  void clear() { size_ = 0; }
  bool is_full() const { return size_ >= kBatchEntries; }
  const int32_t* labels(int64_t place) const { return labels_.data() + place; }

  /// Returns the row's place. Up to a whole block, it is followed by anything.
  int64_t gather(const Csr& matrix, int64_t row, const int32_t* labels) {
    const int64_t length = matrix.offsets[row + 1] - matrix.offsets[row];
    const int64_t place = std::exchange(size_, size_ + length);
    if (std::ssize(labels_) < size_ + kBlock) labels_.resize(size_ + kBlock);
    const int32_t* indices = matrix.indices + matrix.offsets[row];
    int32_t* out = labels_.data() + place;
    for (int64_t i = 0; i < length; i += 8) {
#pragma GCC unroll 8
      for (int64_t j = 0; j < 8; ++j) out[i + j] = labels[indices[lesser(i + j, length - 1)]];
    }
    return place;
  }

  Tally tally;

 private:
  std::vector<int32_t> labels_;
  int64_t size_ = 0;
};

// Of a row whose entries' labels are at hand.
class Ranker {
 public:
  Ranker(const LinkRanking& job, int64_t row, const int32_t* labels)
      : job_(job),
        row_(row),
        own_(job.label(row)),
        begin_(job.graph.offsets[row]),
        length_(job.graph.offsets[row + 1] - begin_),
        labels_(labels) {}

  template <class S>
  BestOffers rank(Tally& tally) {
    const bool is_short = length_ <= 4 * S::kLanes && job_.degrees[job_.graph.node(row_)] < (1 << 30) &&
                          job_.graph.values != nullptr && begin_ + length_ + S::kLanes <= job_.graph.entries;
    if (!is_short) {
      by_table(tally);
    } else if (length_ > 0) {
      with_constant<4>(ceil_div(length_, S::kLanes), [&](auto vectors) { by_pairs<S, vectors>(); });
    } else {
      start(0, 0);
    }
    return best_;
  }

 private:
  // Returns whether some other cluster could have enough links to matter.
  bool start(int64_t own_links, int64_t other_links) {
    if (own_ >= 0) best_.first = job_.offer(row_, own_, own_links);
    return other_links >= least_links();
  }
  // No gain is above its links, and most clusters have too few to be worth fetching their volume.
  int64_t least_links() const {
    const double bar = (job_.offers == nullptr ? best_.first : best_.second).gain * kLinkUnit;
    return static_cast<int64_t>(greater(bar, 1.0));
  }

  void by_table(Tally& tally) {
    const Csr& graph = job_.graph;
    const auto weight = [&](int64_t i) {
      return graph.indices[begin_ + i] == graph.node(row_) ? 0 : fixed_weight(graph.value(begin_ + i));
    };
    int64_t inside = 0;
    int64_t total = 0;
#pragma omp simd reduction(+ : inside, total)
    for (int64_t i = 0; i < length_; ++i) {
      total += weight(i);
      inside += labels_[i] == own_ ? weight(i) : 0;
    }
    if (!start(inside, total - inside)) return;
    tally.open(length_, job_.clusters);
    tally.add(length_, [&](int64_t i) { return std::pair(labels_[i], weight(i)); });
    int64_t least = least_links();
    tally.drain([&](int32_t cluster, int64_t links) {
      if (links < least || cluster == own_) return;
      best_.consider(job_.offer(row_, cluster, links));
      least = least_links();
    });
  }

  template <class S, int Vectors>
  void by_pairs() {
    using Whole = S::Whole;
    constexpr int64_t kMost = Vectors * S::kLanes;
    alignas(64) int32_t weights[kMost];
    alignas(64) int32_t sums[kMost];
    const int32_t* indices = job_.graph.indices + begin_;
    const float* values = job_.graph.values + begin_;
    const auto length = static_cast<int32_t>(length_);
    const auto row = static_cast<int32_t>(job_.graph.node(row_));
    int32_t inside = 0;
    int32_t others = 0;
#pragma omp simd reduction(+ : inside, others)
    for (int32_t i = 0; i < kMost; ++i) {
      const float value = (i < length) & (indices[i] != row) & (labels_[i] >= 0) ? values[i] * kLinkUnit : 0;
      const int32_t weight = value > 0 ? greater(static_cast<int32_t>(value), 1) : 0;
      weights[i] = labels_[i] == own_ ? 0 : weight;
      inside += weight - weights[i];
      others += weights[i];
    }
    if (!start(inside, others)) return;

    Whole totals[Vectors] = {};
    for (int64_t i = 0; i < length_; i += 4) {
      for (int64_t j = i; j < i + 4; ++j) {
        for (int v = 0; v < Vectors; ++v)
          totals[v] = S::at(labels_ + v * S::kLanes) == labels_[j] ? totals[v] + weights[j] : totals[v];
      }
    }
    for (int v = 0; v < Vectors; ++v) S::at(sums + v * S::kLanes) = totals[v];

    // Listing the contenders first lets their volumes be fetched side by side.
    const int64_t least = least_links();
    int32_t listed[kMost + 1];
    int64_t count = 0;
    for (int32_t i = 0; i < length; ++i) {
      listed[count] = i;
      count += sums[i] >= least ? 1 : 0;
    }
    Offer offers[kMost];
    for (int64_t i = 0; i < count; ++i) offers[i] = job_.offer(row_, labels_[listed[i]], sums[listed[i]]);
    for (const Offer& offer : std::span(offers, count)) {
      if (offer.cluster != best_.first.cluster) best_.consider(offer);
    }
  }

  const LinkRanking& job_;
  int64_t row_;
  int32_t own_;
  int64_t begin_;
  int64_t length_;
  const int32_t* labels_;
  BestOffers best_;
};

}  // namespace

void rank_links(const Team& team, const LinkRanking& shared_job) {
  constexpr int64_t kBatchRows = 64;
  const Csr& graph = shared_job.graph;
  const int64_t runs = shared_job.turn.runs(graph.rows);
  const int64_t band = greater<int64_t>(1, 8192 * graph.rows / (graph.entries + graph.rows + 1));
  std::vector<Batch> batches(team.threads());
  team.run_on_threads(ceil_div(runs, band), [&](auto simd, int thread, int64_t task) {
    const LinkRanking job = shared_job;
    Batch& batch = batches[thread];
    const int64_t end = lesser(runs, (task + 1) * band);
    for (int64_t run = task * band; run < end;) {
      struct {
        int64_t run, row, place;
      } taken[kBatchRows];
      int64_t count = 0;
      for (batch.clear(); run < end && count < kBatchRows && !batch.is_full(); ++run) {
        const int64_t row = job.turn.row(run);
        if (!job.takes(row)) {
          job.put(run, {});
          continue;
        }
        prefetch_row(graph, job.turn.row(run + 8));
        __builtin_prefetch(job.volumes + job.label(row));
        taken[count++] = {run, row, batch.gather(graph, row, job.labels)};
      }
      for (const auto& [at, row, place] : std::span(taken, count))
        job.put(at, Ranker(job, row, batch.labels(place)).template rank<decltype(simd)>(batch.tally));
    }
  });
}

// A task takes whole groups of rows, and writes its entries where there is room for the most that they could be. The
// gaps are closed afterwards.
CsrBuffer contract(Backend& backend, const Team& team, const Contraction& job) {
  const Csr& in = job.matrix;
  std::vector<int32_t> starts(job.rows + 2);
  std::vector<int64_t> room(job.rows + 1);
  for (int64_t row = 0; row < in.rows; ++row) {
    if (job.row_labels[row] < 0) continue;
    ++starts[job.row_labels[row] + 2];
    room[job.row_labels[row] + 1] += in.offsets[row + 1] - in.offsets[row];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (int64_t group = 0; group < job.rows; ++group) room[group + 1] = room[group] + lesser(room[group + 1], job.cols);
  const Buffer<int32_t> storage(backend, in.rows);
  int32_t* const members = storage.data();
  for (int32_t row = 0; row < in.rows; ++row) {
    if (job.row_labels[row] >= 0) members[starts[job.row_labels[row] + 1]++] = row;
  }
  const int64_t listed = starts[job.rows];

  const int64_t tasks = std::clamp<int64_t>(in.entries / 32'768, 1, team.threads() == 1 ? 1 : 16 * team.threads());
  const auto first_group = [&](int64_t task) {
    return task == tasks ? job.rows
                         : std::lower_bound(&starts[0], &starts[job.rows], listed * task / tasks) - &starts[0];
  };
  Buffer<int32_t> indices(backend, room.back());
  Buffer<float> values(backend, room.back());
  std::vector<int64_t> offsets(job.rows + 1);
  std::vector<Batch> batches(team.threads());
  team.run_on_threads(tasks, [&](auto /*simd*/, int thread, int64_t task) {
    Batch& batch = batches[thread];
    const int64_t last = first_group(task + 1);
    int64_t group = first_group(task);
    int32_t* out_indices = indices.data() + room[group];
    float* out_values = values.data() + room[group];
    int64_t gathered = starts[group];
    const int32_t* labels = nullptr;
    const auto gather = [&] {
      for (batch.clear(); gathered < starts[last] && !batch.is_full(); ++gathered) {
        __builtin_prefetch(in.offsets + members[lesser(gathered + 24, listed - 1)]);
        prefetch_row(in, members[lesser(gathered + 12, listed - 1)]);
        batch.gather(in, members[gathered], job.col_labels);
      }
      labels = batch.labels(0);
    };
    for (; group < last; ++group) {
      batch.tally.open(room[group + 1] - room[group], job.cols);
      for (int64_t at = starts[group]; at < starts[group + 1]; ++at) {
        if (at == gathered) gather();
        const int64_t begin = in.offsets[members[at]];
        const int64_t length = in.offsets[members[at] + 1] - begin;
        batch.tally.add(length, [&](int64_t i) { return std::pair(labels[i], fixed_weight(in.value(begin + i))); });
        labels += length;
      }
      offsets[group + 1] = batch.tally.count();
      batch.tally.drain([&](int32_t col, int64_t sum) {
        *out_indices++ = col;
        *out_values++ = static_cast<float>(sum) / kLinkUnit;
      });
    }
  });

  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const auto close_gaps = [&](auto* entries) {
    for (int64_t task = 1; task < tasks; ++task) {
      const int64_t first = first_group(task);
      const int64_t count = offsets[first_group(task + 1)] - offsets[first];
      if (count > 0) std::memmove(entries + offsets[first], entries + room[first], count * sizeof(*entries));
    }
  };
  if (tasks > 1)
    team.run(2,
             [&](auto /*simd*/, int64_t task) { task == 0 ? close_gaps(indices.data()) : close_gaps(values.data()); });
  return {backend, job.cols, offsets, std::move(indices), std::move(values)};
}

}  // namespace smoothcut::cpu
