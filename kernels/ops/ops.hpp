// Every light operation: a functor that both back ends run as it is.
#pragma once

#include <variant>

#include "kernels/ops/adam.hpp"
#include "kernels/ops/block_model.hpp"
#include "kernels/ops/cell.hpp"
#include "kernels/ops/kmeans.hpp"
#include "kernels/ops/matrix.hpp"
#include "kernels/ops/pairs.hpp"
#include "kernels/ops/partition.hpp"
#include "kernels/ops/smoothing.hpp"
#include "kernels/ops/squared_loss.hpp"

namespace smoothcut::ops {

/// Called as `op(i)` or `op(row, col)`, once for each item and in no particular order.
using Map =
    std::variant<Fill<float>, Fill<int32_t>, FillMatrix, FillUniform, Copy, GatherRows, ScatterColumns, Transpose,
                 AddToRows, Deviations, Broadcast, NormaliseRows, AddRows, HaltingGradient, ZeroMaskedRows,
                 RelaxHorizons, AdamUpdate, SampleRows, TakeBestCandidate, ReviewRestart, MoveCentres, OwnOverlaps,
                 MixLayers, AssignByCosine, SpreadMembership, UpdateBasis, SquaredLoss, SquaredLossGradient,
                 WeighPoints, DistanceGradient, ScatterAdd, OneHot, AddScaled, ScaleColumns, KeepRows, ShrinkCentres,
                 GaussianLogits, WordWeights, BayesLogits, Margins, UpdateBeliefs, HearWitnesses>;

/// Combines `op.term(segment, i)` over i, and hands the result to `op.finish(segment, total)`. Terms of type
/// double are added; of terms of type uint64_t the largest is taken.
using Reduction =
    std::variant<ColumnSums, RowSquares, AddOverlaps, PoolColumns, PlanAdamStep, DrawCandidates, RateCandidates,
                 FindFarthest, CentreOffsets, SumInertia, SumClusters, BasisSquares, NeighbourAgreement>;

template <class Op>
SMOOTHCUT_HD void apply(const Op& op, int64_t row, int64_t col) {
  if constexpr (std::is_invocable_v<Op, int64_t, int64_t>) {
    op(row, col);
  } else {
    op(col);
  }
}

template <class Op>
using TermOf = decltype(std::declval<Op>().term(0, 0));

SMOOTHCUT_HD double combine(double a, double b) { return a + b; }
SMOOTHCUT_HD uint64_t combine(uint64_t a, uint64_t b) { return greater(a, b); }

}  // namespace smoothcut::ops
