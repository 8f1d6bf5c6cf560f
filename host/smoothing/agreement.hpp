// How much the features agree along the edges, and the say that follows for each part of them.
#pragma once

#include "host/features/reduction.hpp"
#include "host/linalg/eigenproblem.hpp"
#include "host/smoothing/signal.hpp"

namespace smoothcut {

/// Of centred features x. For a direction v, v^T along_edges v / v^T covariance v is the correlation of x . v between
/// the ends of an edge.
struct Agreement {
  SmallMatrix mean;  ///< One row.
  SmallMatrix covariance;
  SmallMatrix along_edges;
  double rows = 0;   ///< That the sums are over.
  double noise = 0;  ///< That correlation's standard deviation if the rows were shuffled.
};

/// The signal's filter must be symmetric. Rows that are not `described` are zeros, and are left out.
Agreement measure_agreement(const Signal& signal, const float* described);

struct SayOptions {
  /// Shuffled rows give w columns correlations of up to sqrt(2 w) deviations. A part must pass that by so many more,
  /// which one unrelated column in 10,000 does.
  double margin = 2.5;
  double least_share = 0.1;  ///< A part is set aside if its correlation is below this share of the best part's.
  int64_t width = 128;       ///< The most columns to keep.
};

/// What is kept of the features. If no part is related to the edges, all are.
struct Say {
  std::vector<double> parts;  ///< The correlation of each one's best direction; zero if it is set aside.
  /// Of the features as a whole against the edges, from 0 to 1: 1 - exp(-2 sum of the directions' correlations).
  double features = 0;
  double excess = 0;       ///< The largest correlation over what it had to pass.
  SmallMatrix kept;        ///< From the parts to the kept columns; empty if those are the same.
  SmallMatrix directions;  ///< From the kept columns to the principal components of what agrees along the edges.
  SmallMatrix shift;       ///< What centres those.
};

/// A part that is `pooled` and fails by itself is tested again together with the others, as many faint measurements
/// may tell what none does alone; it is also kept if it varies with those that are. One that is `forced` is kept,
/// whole, in any case.
Say weigh_parts(const Agreement& agreement, std::span<const Part> parts, const std::vector<bool>& pooled,
                const std::vector<bool>& forced, const SayOptions& options);

/// The most that `measure_agreement` holds.
double agreement_bytes(const Backend& backend, double nodes, double cols, bool packed);

}  // namespace smoothcut
