#include "host/smoothing/agreement.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {
namespace {

int64_t sampled_rows(const Backend& backend, int64_t nodes, int64_t cols) {
  const int64_t values = std::min(int64_t{1} << 23, backend.memory_limit() / 64);
  return std::min(nodes, values / round_up(cols, 16) + 1);
}

SmallMatrix to_host(Backend& backend, ConstMatrix matrix) {
  return {matrix.rows, matrix.cols, download(backend, matrix)};
}

// Columns of the identity, each times its part's scale.
SmallMatrix choosing(int64_t side, std::span<const Part> parts, std::span<const double> scales) {
  std::vector<std::pair<int64_t, double>> columns;
  for (size_t p = 0; p < parts.size(); ++p) {
    for (int64_t j = 0; scales[p] > 0 && j < parts[p].width; ++j) columns.emplace_back(parts[p].first + j, scales[p]);
  }
  SmallMatrix matrix(side, std::ssize(columns));
  for (int64_t j = 0; j < matrix.cols; ++j) matrix(columns[j].first, j) = columns[j].second;
  return matrix;
}

SmallMatrix diagonal_block(const SmallMatrix& matrix, const Part& part) {
  SmallMatrix block(part.width, part.width);
  for (int64_t i = 0; i < part.width; ++i) {
    for (int64_t j = 0; j < part.width; ++j) block(i, j) = matrix(part.first + i, part.first + j);
  }
  return block;
}

SmallMatrix in_basis(const SmallMatrix& form, const SmallMatrix& basis) { return transpose(basis) * form * basis; }

struct Correlations {
  Correlations(const SmallMatrix& along_edges, const SmallMatrix& covariance, double noise, double margin)
      : system(solve_generalised(along_edges, covariance)) {
    const auto count = static_cast<double>(system.values.size());
    if (count == 0) return;
    bar = noise * (std::sqrt(2 * count) + margin);
    best = std::max(system.values.front(), -system.values.back());
    // Directions that are each too faint may still show in their mean.
    excess = std::max(best / bar, std::abs(sum(system.values)) / (std::sqrt(count) * noise * (std::sqrt(2) + margin)));
  }

  Eigensystem system;
  double bar = INFINITY;
  double best = 0;
  double excess = 0;
};

// Whether some direction of the part correlates with the columns of `basis` more than chance allows.
bool varies_with(const Agreement& agreement, const Part& part, const SmallMatrix& basis, double margin) {
  const SmallMatrix among = in_basis(agreement.covariance, basis);
  const SmallMatrix own = choosing(basis.rows, {&part, 1}, std::vector{1.0});
  const SmallMatrix cross = transpose(own) * agreement.covariance * basis * solve_generalised(among, among).vectors;
  const std::vector<double> squares =
      solve_generalised(cross * transpose(cross), in_basis(agreement.covariance, own)).values;
  const double bar = std::sqrt(part.width) + std::sqrt(cross.cols) + margin;
  return !squares.empty() && squares.front() * agreement.rows > bar * bar;
}

// The regression of the features on the variates that pass, turned to its principal axes.
void keep_directions(const Agreement& agreement, const SayOptions& options, Say& say) {
  const Correlations all(agreement.along_edges, agreement.covariance, agreement.noise, options.margin);
  std::vector<int64_t> passed;
  double total = 0;
  for (int64_t j = 0; j < std::ssize(all.system.values); ++j) {
    const double correlation = all.system.values[j];
    if (all.best > all.bar ? std::abs(correlation) <= all.bar : correlation * sum(all.system.values) <= 0) continue;
    passed.push_back(j);
    total += std::abs(correlation);
  }
  if (passed.empty()) return;
  say.features = 1 - std::exp(-2 * total);
  const SmallMatrix variates = columns_of(all.system.vectors, passed);
  const SmallMatrix loadings = agreement.covariance * variates;
  Eigensystem axes = solve_symmetric(transpose(loadings) * loadings);
  for (int64_t i = 0; i < axes.vectors.rows; ++i) {
    for (int64_t j = 0; j < axes.vectors.cols; ++j) axes.vectors(i, j) *= std::sqrt(std::max(axes.values[j], 0.0));
  }
  say.directions = variates * axes.vectors;
  say.shift = agreement.mean * say.directions;
}

}  // namespace

// With r = B described, and the mean weighted by r: covariance = sum r_i x_i x_i^T, and along_edges = X^T B X. Centring
// one factor of each is enough.
Agreement measure_agreement(const Signal& signal, const float* described) {
  Backend& backend = signal.backend;
  const Share& share = signal.share();
  const int64_t nodes = share.total();
  const int64_t cols = signal.width();
  const Buffer<int32_t> rows =
      sample_rows(backend, nodes, sampled_rows(backend, nodes, cols), {3, ops::Purpose::panel});
  // Each rank keeps the sampled rows that it holds.
  const std::vector<int32_t> held = share.own_rows(rows.download());
  const Buffer<int32_t> listed(backend, held);
  const MatrixBuffer own = signal.features.gather_own(held);
  const MatrixBuffer around(backend, listed.size(), cols);
  {
    Walk walk(signal);
    const Buffer<int32_t> wanted(backend, share.count());
    backend.for_each(wanted.size(), ops::Fill<int32_t>{wanted.data(), -1});
    backend.for_each(listed.size(), ops::NumberListed{listed.data(), wanted.data()});
    walk.step({.computed = {wanted.data(), 0}});
    walk.gather(listed.data(), around);
  }
  const Buffer<float> weights(backend, listed.size());
  const Buffer<float> squares(backend, listed.size());
  const Buffer<float> present(backend, listed.size());
  backend.for_each(listed.size(),
                   ops::DescribedLinks{signal.filter, listed.data(), share.joined(described, share.count()).data(),
                                       present.data(), weights.data(), squares.data()});
  const double total = share.sum(sum_of(backend, weights.data(), listed.size()));
  Agreement agreement{SmallMatrix(1, cols), SmallMatrix(cols, cols), SmallMatrix(cols, cols),
                      static_cast<double>(rows.size()), INFINITY};
  if (total <= 0) return agreement;

  const MatrixBuffer weighted = copy_of(backend, own, static_cast<float>(1 / total));
  backend.for_each(weighted, ops::ScaleRows{weighted, weights.data()});
  const Buffer<float> mean(backend, cols);
  backend.reduce(cols, listed.size(), ops::ColumnSums{weighted, mean.data()});
  share.sum({mean.data(), 1, cols, cols});
  backend.for_each(own, ops::AddToRows{own, mean.data(), -1});
  backend.for_each(own, ops::ScaleRows{own, present.data()});
  agreement.mean = to_host(backend, {mean.data(), 1, cols, cols});
  agreement.covariance = to_host(backend, cross_product(share, own, weighted));
  agreement.along_edges = to_host(backend, cross_product(share, own, around));
  for (int64_t i = 0; i < cols; ++i) {
    for (int64_t j = 0; j <= i; ++j)
      agreement.along_edges(i, j) = agreement.along_edges(j, i) =
          (agreement.along_edges(i, j) + agreement.along_edges(j, i)) / (2 * total);
  }
  // An edge counts twice if both its ends are in the sample.
  const double twice = static_cast<double>(rows.size()) / static_cast<double>(nodes);
  agreement.noise = std::sqrt((1 + twice) * share.sum(sum_of(backend, squares.data(), listed.size()))) / total;
  return agreement;
}

Say weigh_parts(const Agreement& agreement, std::span<const Part> parts, const std::vector<bool>& pooled,
                const std::vector<bool>& forced, const SayOptions& options) {
  const int64_t side = agreement.covariance.rows;
  Say say{.parts = std::vector<double>(parts.size())};
  std::vector<double> best(parts.size());
  std::vector<double> units(parts.size());
  std::vector<double> pool(parts.size());
  for (size_t p = 0; p < parts.size(); ++p) {
    const SmallMatrix covariance = diagonal_block(agreement.covariance, parts[p]);
    const Correlations found(diagonal_block(agreement.along_edges, parts[p]), covariance, agreement.noise,
                             options.margin);
    best[p] = found.best;
    units[p] = found.system.values.empty() ? 0
               : parts.size() == 1         ? 1
                                           : 1 / std::sqrt(solve_symmetric(covariance).values[0]);
    say.parts[p] = found.excess > 1 ? found.best : 0;
    pool[p] = found.excess <= 1 && pooled[p] ? units[p] : 0;
    say.excess = std::max(say.excess, found.excess);
  }
  if (std::ranges::count_if(pool, [](double unit) { return unit > 0; }) > 1) {
    const SmallMatrix basis = choosing(side, parts, pool);
    const Correlations found(in_basis(agreement.along_edges, basis), in_basis(agreement.covariance, basis),
                             agreement.noise, options.margin);
    for (size_t p = 0; p < parts.size() && found.excess > 1; ++p) say.parts[p] = pool[p] > 0 ? best[p] : say.parts[p];
    say.excess = std::max(say.excess, found.excess);
  }

  const double highest = std::ranges::max(say.parts);
  if (highest > 0 && std::ranges::min(say.parts) == 0) {
    std::vector<double> related(parts.size());
    for (size_t p = 0; p < parts.size(); ++p) related[p] = say.parts[p] > 0 ? units[p] : 0;
    const SmallMatrix basis = choosing(side, parts, related);
    for (size_t p = 0; p < parts.size(); ++p) {
      if (say.parts[p] == 0 && pooled[p] && varies_with(agreement, parts[p], basis, options.margin))
        say.parts[p] = best[p];
    }
  }
  const bool any_forced = std::ranges::count(forced, true) > 0;
  std::vector<double> scales(parts.size());
  for (size_t p = 0; p < parts.size(); ++p) {
    if (say.parts[p] < options.least_share * highest && !pooled[p]) say.parts[p] = 0;
    if (forced[p]) say.parts[p] = 1;
    // A part's leading variance becomes its share of the best correlation, as far as they can be told apart.
    const double doubt = options.margin * agreement.noise;
    const double share = forced[p] ? 1 : say.parts[p] == 0 ? 0 : std::min(1.0, (say.parts[p] + doubt) / highest);
    scales[p] = highest == 0 && !any_forced ? 1 : units[p] * std::sqrt(share);
  }
  if (std::ranges::max(scales) == 0) return say;
  Agreement kept = agreement;
  if (parts.size() > 1 && (highest > 0 || any_forced || side > options.width)) {
    say.kept = choosing(side, parts, scales);
    if (say.kept.cols > options.width) {
      std::vector<int64_t> leading(options.width);
      std::iota(leading.begin(), leading.end(), 0);
      say.kept = say.kept * columns_of(solve_symmetric(in_basis(agreement.covariance, say.kept)).vectors, leading);
    }
    kept = {agreement.mean * say.kept, in_basis(agreement.covariance, say.kept),
            in_basis(agreement.along_edges, say.kept), agreement.rows, agreement.noise};
  }
  if (any_forced) {
    say.features = 1;
  } else if (highest > 0) {
    keep_directions(kept, options, say);
  }
  return say;
}

double agreement_bytes(const Backend& backend, double nodes, double cols, bool packed) {
  const double rows =
      matrix_bytes(backend, static_cast<double>(sampled_rows(backend, whole(nodes), whole(cols))), cols);
  return 2 * rows + std::max(rows, walk_bytes(backend, nodes, cols, packed)) + 20 * nodes;
}

}  // namespace smoothcut
