// From a model's logits to moves, and to probabilities that mean what they say.
#pragma once

#include "host/clustering/odds.hpp"
#include "host/core/monitor.hpp"

namespace smoothcut {

/// Fits a model to a partition, and gives its logits.
using Weigher = std::function<Odds(const Labels&)>;

/// For each of the share's rows, as ops::FindRivals says.
struct Rivals {
  Rivals(const Share& share, const Odds& logits, const Labels& labels);

  Buffer<int32_t> clusters;
  Buffer<float> leads;
};

/// Statistics::doubts, of all nodes. None is above its ceiling, if those are given.
std::vector<uint8_t> doubts_of(const Share& share, const Rivals& rivals, std::span<const uint8_t> ceilings);

/// Each node's best cluster, or -1 if none is listed.
Labels likeliest(const Share& share, const Odds& logits, int64_t clusters);

/// Where nodes belong unless the evidence against it is strong.
struct Homes {
  const Labels& labels;           ///< -1 for a node that is free.
  const float* doubts = nullptr;  ///< For each node, the nats against its home that were accepted before.
  float margin = INFINITY;        ///< So many more move it.
};

/// Moves nodes to likelier clusters for at most so many rounds, or until a round moves few. No cluster vanishes.
void settle(const Share& share, const Weigher& weigh, const Homes& homes, int rounds, Labels& labels);

struct CalibrationOptions {
  // A partition that was made to suit the data seems surer than it is. These were chosen on 39 planted graphs, none of
  // which bench/growth.py uses. A tenth more or less sharpness, or one draw, moved the error by about 0.02.
  float sharpness = 0.65F;    ///< The factor on the logits of one model.
  double least_doubt = 0.02;  ///< If the mean probability is further than this from 1,
  int draws = 4;              ///< so many partitions are drawn, and their models are averaged.
};

/// Clusters that columns without structure decided, beside edges without any, are no likelier than others.
inline CalibrationOptions calibration_for(const Structure& structure, bool edges_are_set_aside) {
  if (edges_are_set_aside && !structure.exists()) return {.sharpness = 0.01F, .least_doubt = 1};
  return {};
}

/// Turns logits into probabilities. With `weigh`, which gave them, it may also draw partitions from the posterior.
void calibrate(const Share& share, Odds& odds, const Labels& labels, const CalibrationOptions& options,
               const Weigher& weigh = {});

/// -1 for each node that has neither edges nor features. `degrees` are those of all nodes, and either may be null.
Labels informed_nodes(const Share& share, const int64_t* degrees, const float* described);

/// Fills in the confidence, the second-best clusters and perhaps the memberships. Nothing is likely for a node with -1
/// in `informed`.
void describe_nodes(const Share& share, const Odds& shares, const Labels& labels, Rivals rivals, const Tree& tree,
                    const Labels& informed, bool keep_memberships, Diagnosis& diagnosis);

}  // namespace smoothcut
