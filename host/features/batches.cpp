// Each batch is summed up in a few landmarks by k-means, and match_domains tells which are the same. With a domain for
// each row,  x = mean of its domain + offset of its batch  is then fitted by least squares, in all columns.
#include "host/features/batches.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/features/alignment.hpp"
#include "host/graph/grouping.hpp"
#include "host/graph/neighbours.hpp"
#include "host/linalg/axes.hpp"
#include "host/linalg/eigenproblem.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// These were tuned on planted slides, and on halves of three real tissues with offsets added. With 2 to 4 hops and 16
// to 64 columns, the mean ARI moved by 0.04.
constexpr int64_t kLandmarks = 12;  // For each batch.
constexpr int32_t kLandmarkSteps = 8;
constexpr int32_t kHops = 4;
constexpr int64_t kSummedAtOnce = 32;

// Each batch's offset takes a direction of its own. More than these would add mostly noise.
int64_t compared_columns(int64_t rows, int64_t cols, int64_t batches) {
  return std::min({rows, cols, kComparedColumns, kComparedColumns / 2 + batches});
}

// A small matrix on the host.
class Tally {
 public:
  Tally(int64_t rows, int64_t cols) : rows(rows), cols(cols), values_(rows * cols) {}
  double& operator()(int64_t i, int64_t j) { return values_[i * cols + j]; }
  double operator()(int64_t i, int64_t j) const { return values_[i * cols + j]; }
  /// Row i += factor times a row of the other.
  void add_row(int64_t i, double factor, const Tally& other, int64_t row) {
    for (int64_t j = 0; factor != 0 && j < cols; ++j) (*this)(i, j) += factor * other(row, j);
  }
  std::vector<float> floats() const { return {values_.begin(), values_.end()}; }

  int64_t rows;
  int64_t cols;

 private:
  std::vector<double> values_;
};

struct Landmarks {
  Buffer<int32_t> of_row;
  std::vector<int64_t> offsets;  // Of each one's rows.
  std::vector<float> places;
  double noise = 0;
};

// k-means in all batches at once.
Landmarks find_landmarks(Backend& backend, ConstMatrix points, const int32_t* batches, int64_t count,
                         const Monitor& monitor) {
  const Grouping members(backend, batches, points.rows, count);
  const Buffer<int32_t> seeds(backend, count * kLandmarks);
  backend.for_each(count, kLandmarks,
                   ops::SpreadOverGroups{members.view().offsets, members.view().rows, kLandmarks, seeds.data()});
  const MatrixBuffer centres = gather_rows(backend, points, seeds);
  const Cells cells = move_centres(backend, points, members.view(), centres, kLandmarkSteps, monitor);
  Landmarks found{Buffer<int32_t>(backend, points.rows),
                  download(backend, cells.members.view().offsets, seeds.size() + 1), download(backend, centres)};
  backend.copy(found.of_row.data(), cells.nearest.rows().data, found.of_row.bytes());
  // Where rows take only a few values there is no noise, but there is rounding.
  found.noise = (sum_of_squares(backend, cells.nearest.distances()) + 1e-6 * sum_of_squares(backend, points)) /
                    static_cast<double>(points.rows) +
                1e-30;
  return found;
}

// Replaces each row's landmark by its domain, and returns the rows of each batch in each domain.
Tally assign_domains(Backend& backend, Landmarks& landmarks, int64_t count) {
  const int64_t width = std::ssize(landmarks.places) / (count * kLandmarks);
  const auto size = [&](int64_t i) { return static_cast<double>(landmarks.offsets[i + 1] - landmarks.offsets[i]); };
  std::vector<std::vector<Landmark>> listed(count);
  for (int64_t i = 0; i < count * kLandmarks; ++i) {
    const auto place = landmarks.places.begin() + i * width;
    if (size(i) > 0) listed[i / kLandmarks].push_back({{place, place + width}, size(i)});
  }
  const std::vector<std::vector<int32_t>> matched = match_domains(listed, 2 * landmarks.noise);

  std::vector<int32_t> domains(count * kLandmarks);
  std::vector<size_t> next(count);
  for (int64_t i = 0; i < count * kLandmarks; ++i) {
    if (size(i) > 0) domains[i] = matched[i / kLandmarks][next[i / kLandmarks]++];
  }
  Tally sizes(count, std::ranges::max(domains) + 1);
  for (int64_t i = 0; i < count * kLandmarks; ++i) sizes(i / kLandmarks, domains[i]) += size(i);
  backend.for_each(landmarks.of_row.size(),
                   ops::LookUpRows{Buffer<int32_t>(backend, domains).data(), landmarks.of_row.data()});
  return sizes;
}

// Of the rows with each label.
Tally sums_by_label(Backend& backend, const Features& features, const int32_t* labels, int64_t count,
                    const Monitor& monitor) {
  Tally sums(count, features.cols());
  for (int64_t first = 0; first < count; first += kSummedAtOnce) {
    monitor.poll();
    const int64_t width = std::min(kSummedAtOnce, count - first);
    const MatrixBuffer members(backend, features.rows(), width);
    const MatrixBuffer product(backend, features.cols(), width);
    backend.for_each(members, ops::OneHotFrom{labels, first, members});
    features.multiply_transposed(members, product);
    const std::vector<float> values = download(backend, product);
    for (int64_t at = 0; at < std::ssize(values); ++at) sums(first + at % width, at / width) = values[at];
  }
  return sums;
}

// With N the sizes, R and C their sums by batch and by domain, and B and A the rows' sums likewise:
//   (C - N^T R^-1 N) means = A - N^T R^-1 B,    offsets = R^-1 (B - N means).
// R is raised by a thousandth. That settles what is left open: batches that share domains have a mean offset of zero.
DenseMatrix least_squares_offsets(const Tally& sizes, Tally by_batch, Tally by_domain) {
  const int64_t domains = sizes.cols;
  std::vector<double> inverses(sizes.rows);
  std::vector<double> scales(domains);
  Tally system(domains, domains);
  for (int64_t batch = 0; batch < sizes.rows; ++batch) {
    double rows = 0;
    for (int64_t d = 0; d < domains; ++d) rows += sizes(batch, d);
    inverses[batch] = rows > 0 ? 1 / (1.001 * rows) : 0;
    for (int64_t d = 0; d < domains; ++d) {
      scales[d] += sizes(batch, d);
      system(d, d) += sizes(batch, d);
      system.add_row(d, -sizes(batch, d) * inverses[batch], sizes, batch);
      by_domain.add_row(d, -sizes(batch, d) * inverses[batch], by_batch, batch);
    }
  }
  // Scaled by C^-1/2 on both sides, its eigenvalues lie between a thousandth and 1.
  for (double& scale : scales) scale = 1 / std::sqrt(scale);
  for (int64_t at = 0; at < domains * domains; ++at)
    system(at / domains, at % domains) *= scales[at / domains] * scales[at % domains];
  const Eigensystem solved = solve_symmetric({domains, domains, system.floats()});
  Tally means(domains, by_domain.cols);
  for (int64_t d = 0; d < domains; ++d) {
    for (int64_t e = 0; e < domains; ++e) {
      double inverse = 0;
      for (int64_t j = 0; j < domains; ++j) inverse += solved.vectors(d, j) * solved.vectors(e, j) / solved.values[j];
      means.add_row(d, inverse * scales[d] * scales[e], by_domain, e);
    }
  }
  for (int64_t batch = 0; batch < sizes.rows; ++batch) {
    for (int64_t d = 0; d < domains; ++d) by_batch.add_row(batch, -sizes(batch, d), means, d);
    for (int64_t j = 0; j < by_batch.cols; ++j) by_batch(batch, j) *= inverses[batch];
  }
  return {by_batch.rows, by_batch.cols, by_batch.floats()};
}

MatrixBuffer averaged(Backend& backend, MatrixBuffer rows, const int32_t* batches, const Graph* graph) {
  for (int32_t hop = 0; graph != nullptr && hop < kHops; ++hop) {
    MatrixBuffer next(backend, rows.view().rows, rows.view().cols);
    backend.for_each(next, ops::MeanWithinBatch{graph->structure(), batches, rows, next});
    rows = std::move(next);
  }
  return rows;
}

}  // namespace

DenseMatrix fit_batch_offsets(Backend& backend, const Features& features, const int32_t* given, int64_t given_count,
                              const Graph* graph, const Monitor& monitor) {
  // The rows without a batch make one more, whose offset goes unused.
  const int64_t count = given_count + 1;
  std::vector<int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), -1);
  numbers.front() = static_cast<int32_t>(given_count);
  const Buffer<int32_t> renumbered(backend, features.rows());
  int32_t* const batches = renumbered.data();
  backend.copy(batches, given, renumbered.bytes());
  backend.for_each(features.rows(), ops::LookUpRows{Buffer<int32_t>(backend, numbers).data() + 1, batches});

  Landmarks landmarks = find_landmarks(
      backend,
      averaged(backend,
               reduce_columns(backend, features, compared_columns(features.rows(), features.cols(), count), monitor),
               batches, graph),
      batches, count, monitor);
  const Tally sizes = assign_domains(backend, landmarks, count);
  DenseMatrix offsets =
      least_squares_offsets(sizes, sums_by_label(backend, features, batches, count, monitor),
                            sums_by_label(backend, features, landmarks.of_row.data(), sizes.cols, monitor));
  offsets.values.resize(--offsets.rows * offsets.cols);
  return offsets;
}

int64_t batch_offsets_bytes(const BackendTraits& traits, int64_t rows, int64_t cols, int64_t count) {
  const int64_t row_bytes = 4 * round_up(compared_columns(rows, cols, count), traits.row_alignment);
  const int64_t comparing =
      (2 * rows + count * kLandmarks) * row_bytes + 32 * rows + 2 * Grouping::peak_bytes(rows, count * kLandmarks);
  return 8 * rows + std::max(comparing, 4 * (rows + cols) * kSummedAtOnce);
}

}  // namespace smoothcut
