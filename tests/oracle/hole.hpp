// HoLe with every n x n matrix written out.
#pragma once

#include <utility>

#include "tests/oracle/matrix.hpp"

namespace oracle {

/// I - (2/3) (I - D^-1/2 (A + I) D^-1/2)
Matrix hole_filter(const Matrix& adjacency);

/// The last row of `weights` is the bias.
Matrix encode(const Matrix& smoothed, const Matrix& weights);

double reconstruction(const Matrix& encoded, const Matrix& filter, bool sigmoid_logit);
double decorrelation(const Matrix& encoded);

Matrix student(const Matrix& encoded, const Matrix& centres);
Matrix sharpen(const Matrix& shares);
double self_training(const Matrix& encoded, const Matrix& centres, const Matrix& target, bool regularised);

using Pair = std::pair<std::int32_t, std::int32_t>;
/// All pairs of the ascending `nodes` that are no edges, most similar first, and on ties in their own order.
std::vector<Pair> ranked_pairs(const Matrix& points, const std::vector<std::int32_t>& nodes, const Matrix& adjacency);

}  // namespace oracle
