// Every light operation: a functor that both back ends run as it is.
#pragma once

#include <variant>

#include "kernels/ops/adam.hpp"
#include "kernels/ops/block_model.hpp"
#include "kernels/ops/blocks.hpp"
#include "kernels/ops/cell.hpp"
#include "kernels/ops/checks.hpp"
#include "kernels/ops/edges.hpp"
#include "kernels/ops/encoder.hpp"
#include "kernels/ops/graph.hpp"
#include "kernels/ops/hole_loss.hpp"
#include "kernels/ops/kmeans.hpp"
#include "kernels/ops/labels.hpp"
#include "kernels/ops/links.hpp"
#include "kernels/ops/matrix.hpp"
#include "kernels/ops/membership.hpp"
#include "kernels/ops/neighbours.hpp"
#include "kernels/ops/packing.hpp"
#include "kernels/ops/pairs.hpp"
#include "kernels/ops/partition.hpp"
#include "kernels/ops/places.hpp"
#include "kernels/ops/preparation.hpp"
#include "kernels/ops/smoothing.hpp"
#include "kernels/ops/sparse.hpp"
#include "kernels/ops/squared_loss.hpp"

namespace smoothcut::ops {

/// Called as `op(i)` or `op(row, col)`, once for each item and in no particular order.
using Map = std::variant<
    // matrix.hpp
    Fill<float>, Fill<int32_t>, FillMatrix, FillUniform, Copy, GatherRows, ScatterColumns, AddScaled, ScaleColumns,
    KeepRows, OneHot, Transpose, AddToRows, NormaliseRows, AddRows,
    // cell.hpp, smoothing.hpp and adam.hpp
    HaltingGradient, ZeroMaskedRows, Deviations, Broadcast, RelaxHorizons, AdamUpdate,
    // blocks.hpp
    MoveRows, OwnRows, RowLengths, SpacedOffsets, NumberLayers, BuildRows<JoinedLayers>,
    // kmeans.hpp
    SampleRows, TakeBestCandidate, ReviewRestart, MoveCentres,
    // partition.hpp, squared_loss.hpp and pairs.hpp
    OwnOverlaps, MixLayers, AssignByCosine, SpreadMembership, UpdateBasis, SquaredLoss, SquaredLossGradient,
    SquaredLossShares, WeighPoints, DistanceGradient, ScatterAdd,
    // neighbours.hpp
    UnpackNeighbours, MeanOfMembers, NeededSlack, ChooseCell, OneEntryEach, LookUpRows, BuildRows<ListedNeighbours>,
    // places.hpp
    KeyByValues, FindOriginals, PlaceInList, ListCopies, FromFirstPlace, BatchHeights, LocalSpacing, DropLongLinks,
    MeanWithinBatch, SpreadOverGroups, OneHotFrom, SubtractOffsets,
    // labels.hpp and links.hpp
    Iota<int32_t>, Iota<int64_t>, LookUp, LeastByLabel, AddByLabel, FoldRows, ToFixedPoint, AtLeast, NumberListed,
    KeepGroups, PlaceRest, RestoreEmptied, CountPairs, FindPairs, AddLinks, DescribedLinks, JoinEnds, JoinRoots,
    FindRoots, FollowMoves, EdgeDistances, WeighByLikeness, TakeBestOffers, GatherAmounts, WeighOffers,
    BuildRows<InsideEdges>,
    // block_model.hpp
    ShrinkCentres, GaussianLogits, WordWeights, BayesLogits, Margins, UpdateBeliefs, ExplainNodes, ScaleRows,
    // membership.hpp
    JointLogits, FindRivals, Reconsider, Softmax, MixBeliefs, DrawClusters, AddShares, ReadShares,
    BuildRows<LikelyClusters>, VoteOfPrototypes, DistanceToCentres, KeepByValue, DropPlaced, MarkInformed,
    KeepPlacedRows, DrawWitnesses, LostWitnesses,
    // encoder.hpp and hole_loss.hpp
    ScaleEncoded, EncodedGradient, EdgeTerms, OwnPair, AddScaledRows, AddDecorrelation, StudentAssignments,
    SharpenTarget, StudentGradient, LargestShare, KeepIfLowest, CloseEpoch, DrawPartners,
    // edges.hpp
    RankPairs, DropKnownRanks, ClearEnds, FlaggedEntries, EdgesOfRanks, ListEnds, CapEdges, DropKnownKeys,
    TakeRankedEdges, ListEntries, RowOffsets, UnpackEntries, InverseRootDegrees, NormaliseEntries,
    // sparse.hpp and graph.hpp
    BuildRows<Nonzeros>, BuildRows<ChosenRows>, BuildRows<DistinctEntries>, BuildRows<FilledColumns>,
    BuildRows<SampledNeighbours>, BuildRows<MergeDirections>, BuildRows<HigherNeighbours>, SumSparseRows, KeyByColumn,
    ReadColumnKeys, Degrees, InverseRoots, FilterValues, WeightInside, EntryKeys, SampleWeights,
    // preparation.hpp and packing.hpp
    MarkDescribed, RowFactors, BendColumns, MapColumns, MapEntries, AddMoments, EntryMoments, PackRows, UnpackRows>;

/// Combines `op.term(segment, i)` over i, and hands the result to `op.finish(segment, total)`. Terms of type
/// double, or float for short sums, are added; of terms of type uint64_t the largest is taken.
using Reduction =
    std::variant<Sum, ColumnSums, RowSquares, AddOverlaps, LayerOverlaps, AddToLoss, PoolColumns, PlanAdamStep,
                 DrawCandidates, RateCandidates, FindFarthest, FindExtent, CentreOffsets, SumInertia, SumClusters,
                 BasisSquares, NeighbourAgreement, FindRowMinimum, FindRowLength, SumEncodedGradient, EntryDots,
                 CorrelationLogSums, CorrelationPulls, RankUnlikeEdges, LinkLoneNodes, FindFirst<OutOfRange<float>>,
                 FindFirst<OutOfRange<int32_t>>, FindFirst<FallingOffset>, FindFirst<UnsortedRow>, CountZerosAndOnes,
                 CountMirrored, SumDoubleColumns, CountNonzeros, RowFactors, SumWeights, CountChanges, LargestSquare,
                 ScaleLinks>;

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

SMOOTHCUT_HD float combine(float a, float b) { return a + b; }
SMOOTHCUT_HD double combine(double a, double b) { return a + b; }
SMOOTHCUT_HD uint64_t combine(uint64_t a, uint64_t b) { return greater(a, b); }

}  // namespace smoothcut::ops
