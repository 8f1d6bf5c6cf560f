// Runs the light operations. Work is cut into pieces by size alone, so sums do not depend on the thread count.
#include <algorithm>
#include <vector>

#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kPiece = 2048;  // The most items of one row or segment in a task.
constexpr int64_t kTask = 8192;   // About how many items a task has, when rows are short.

template <class Op>
void map(const Team& team, int64_t rows, int64_t cols, const Op& shared_op) {
  const int64_t pieces = ceil_div(cols, kPiece);
  const int64_t band = kTask / lesser(cols, kPiece);
  team.run(ceil_div(rows, band) * pieces, [&](auto /*simd*/, int64_t task) {
    const Op op = shared_op;  // A local copy cannot alias what the loop writes.
    const int64_t first_row = task / pieces * band;
    const int64_t last_row = lesser(rows, first_row + band);
    const int64_t begin = task % pieces * kPiece;
    const int64_t end = lesser(cols, begin + kPiece);
    for (int64_t row = first_row; row < last_row; ++row) {
#pragma omp simd
      for (int64_t col = begin; col < end; ++col) ops::apply(op, row, col);
    }
  });
}

// An item's loop over the orders would keep the columns from being vectorised.
void map(const Team& team, int64_t nodes, int64_t cols, const ops::MixLayers& op) {
  constexpr int64_t kNodes = 64;
  team.run(ceil_div(nodes, kNodes), [&](auto /*simd*/, int64_t task) {
    for (int64_t node = task * kNodes; node < lesser(nodes, (task + 1) * kNodes); ++node) {
      float* out = op.out.row(node);
      std::fill_n(out, cols, 0.0F);
      for (int64_t t = 0; t < op.halting.orders[node]; ++t) {
        const float weight = op.halting.weights(node, t);
        const float* in = op.stack.row(t * nodes + node);
#pragma omp simd
        for (int64_t j = 0; j < cols; ++j) out[j] += weight * in[j];
      }
    }
  });
}

// A task owns a row of the totals, and so needs no atomics, which cost several plain additions each.
void map(const Team& team, int64_t rows, int64_t nodes, const ops::AddByLabel& op) {
  constexpr int64_t kRun = 2048;
  if (team.threads() > 4 * op.totals.rows && nodes > 4 * kRun) return map<ops::AddByLabel>(team, rows, nodes, op);
  team.run(op.totals.rows, [&](auto /*simd*/, int64_t task) {
    const auto [labels, amounts, totals] = op;
    for (int64_t first = task * kRun; first < nodes; first += totals.rows * kRun) {
      for (int64_t i = first, end = lesser(nodes, first + kRun); i < end; ++i) {
        if (labels[i] >= 0) totals(task, labels[i]) += amounts == nullptr ? 1 : amounts[i];
      }
    }
  });
}

// OpenMP's own reduction would combine its lanes one by one, which takes longer than a short row does.
template <class Op>
ops::TermOf<Op> fold(const Op& op, int64_t segment, int64_t begin, int64_t end) {
  using Term = ops::TermOf<Op>;
  constexpr int64_t kLanes = 16;
  Term total = 0;
  if (end - begin >= kLanes) {
    Term all[kLanes] = {};
    for (; begin + kLanes <= end; begin += kLanes) {
#pragma omp simd
      for (int64_t lane = 0; lane < kLanes; ++lane) all[lane] = ops::combine(all[lane], op.term(segment, begin + lane));
    }
#pragma omp simd
    for (int64_t lane = 0; lane < 8; ++lane) all[lane] = ops::combine(all[lane], all[lane + 8]);
#pragma omp simd
    for (int64_t lane = 0; lane < 4; ++lane) all[lane] = ops::combine(all[lane], all[lane + 4]);
    total = ops::combine(ops::combine(all[0], all[2]), ops::combine(all[1], all[3]));
  }
  for (; begin < end; ++begin) total = ops::combine(total, op.term(segment, begin));
  return total;
}

template <class Op>
void reduce_segments(const Team& team, int64_t segments, int64_t length, const Op& shared_op) {
  const int64_t pieces = greater<int64_t>(1, ceil_div(length, kPiece));
  const int64_t band = kTask / lesser(greater<int64_t>(length, 1), kPiece);
  const int64_t bands = ceil_div(segments, band);
  std::vector<ops::TermOf<Op>> partials(pieces > 1 ? segments * pieces : 0);
  // All segments take a piece before any takes the next, so sums down a matrix's columns stay in cache.
  team.run(bands * pieces, [&](auto /*simd*/, int64_t task) {
    const Op op = shared_op;
    const int64_t piece = task / bands;
    const int64_t first = task % bands * band;
    for (int64_t segment = first; segment < lesser(segments, first + band); ++segment) {
      const auto total = fold(op, segment, piece * kPiece, lesser(length, (piece + 1) * kPiece));
      if (pieces == 1) {
        op.finish(segment, total);
      } else {
        partials[segment * pieces + piece] = total;
      }
    }
  });
  if (pieces == 1) return;
  for (int64_t segment = 0; segment < segments; ++segment) {
    ops::TermOf<Op> total = 0;
    for (int64_t piece = 0; piece < pieces; ++piece) total = ops::combine(total, partials[segment * pieces + piece]);
    shared_op.finish(segment, total);
  }
}

// Walking down one column at a time would fetch a cache line for every value.
void reduce_segments(const Team& team, int64_t columns, int64_t rows, const ops::ColumnSums& op) {
  const int64_t run = greater<int64_t>(256, ceil_div(rows, 256));
  std::vector<double> partials(ceil_div(rows, run) * columns);
  team.run(ceil_div(rows, run), [&](auto /*simd*/, int64_t task) {
    double* sums = partials.data() + task * columns;
    for (int64_t row = task * run; row < lesser(rows, (task + 1) * run); ++row) {
#pragma omp simd
      for (int64_t column = 0; column < columns; ++column) sums[column] += op.term(column, row);
    }
  });
  for (int64_t column = 0; column < columns; ++column) {
    double total = 0;
    for (int64_t at = column; at < std::ssize(partials); at += columns) total += partials[at];
    op.finish(column, total);
  }
}

}  // namespace

void for_each(const Team& team, int64_t rows, int64_t cols, const ops::Map& op) {
  if (cols > 0) std::visit([&](const auto& chosen) { map(team, rows, cols, chosen); }, op);
}

void reduce(const Team& team, int64_t segments, int64_t length, const ops::Reduction& op) {
  std::visit([&](const auto& chosen) { reduce_segments(team, segments, length, chosen); }, op);
}

}  // namespace smoothcut::cpu
