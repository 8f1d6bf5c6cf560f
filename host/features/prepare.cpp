#include "host/features/prepare.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

// The root-mean-square length of a row after scaling. It makes the sensor's initial weights, which shrink with
// the number of features, give inputs in the gates' responsive range.
constexpr double kRowLength = 4;

// Standard scores are clipped here, so that outliers do not take clusters.
constexpr double kOutlier = 5;

using Numbers = std::vector<double>;

struct Moments {
  double rows;
  Numbers sums;  // For each column.
  Numbers squares;

  Numbers variances() const {
    Numbers values(sums.size());
    for (size_t col = 0; col < sums.size(); ++col)
      values[col] = std::max(0.0, squares[col] / rows - std::pow(sums[col] / rows, 2));
    return values;
  }

  /// Scales the moments as the factor that it returns will scale the values.
  double scale_to_row_length() {
    const double length = std::sqrt(sum(squares) / rows);
    const double factor = length > 0 ? kRowLength / length : 1;
    for (double& value : sums) value *= factor;
    for (double& value : squares) value *= factor * factor;
    return factor;
  }
};

Numbers inverse_roots(Numbers values) {
  for (double& value : values) value = value > 0 ? 1 / std::sqrt(value) : 0;
  return values;
}

Moments moments_of(Backend& backend, const DenseView& matrix, const ops::ColumnMap& map) {
  const int64_t cols = matrix.cols;
  const int64_t runs = ceil_div(std::min(matrix.rows, block_rows(backend, cols)), ops::AddMoments::kRun);
  const auto storage = Buffer<double>::zeros(backend, runs * 2 * cols);
  const MatrixOf<double> partial{storage.data(), runs, 2 * cols, 2 * cols};
  for_each_block(backend, matrix, [&](int64_t /*first*/, ConstMatrix block) {
    backend.for_each(ceil_div(block.rows, ops::AddMoments::kRun), cols, ops::AddMoments{map, block, partial});
  });
  const Buffer<double> totals(backend, 2 * cols);
  backend.reduce(2 * cols, runs, ops::SumDoubleColumns{partial, totals.data()});
  return {static_cast<double>(matrix.rows), totals.download(0, cols), totals.download(cols, cols)};
}

ColumnMapping standardising(Backend& backend, const DenseView& matrix) {
  // Sums of differences from the first row lose nothing to a large offset.
  const std::span first_row = matrix.values.first(matrix.cols);
  const std::vector<float> origin =
      download(backend, Resident(backend, first_row, matrix.on_device).data(), matrix.cols);
  Numbers means(origin.begin(), origin.end());
  const Moments moments = moments_of(backend, matrix, ColumnMapping(backend, means, Numbers(matrix.cols, 1)).map);
  for (int64_t col = 0; col < matrix.cols; ++col) means[col] += moments.sums[col] / moments.rows;
  ColumnMapping mapping(backend, means, inverse_roots(moments.variances()));
  mapping.map.bound = kOutlier;
  return mapping;
}

PreparedFeatures prepare_dense(Backend& backend, const DenseView& matrix, Preparation how, bool streamed) {
  ColumnMapping mapping = how == Preparation::full
                              ? standardising(backend, matrix)
                              : ColumnMapping(backend, Numbers(matrix.cols), Numbers(matrix.cols, 1));
  mapping.map.binary = how == Preparation::binary;
  FeatureStatistics statistics;
  if (how == Preparation::scale || how == Preparation::full) {
    Moments moments = moments_of(backend, matrix, mapping.map);
    mapping.map.factor = moments.scale_to_row_length();
    statistics = {.sums = moments.sums, .variances = moments.variances()};
  }
  const double unit = how == Preparation::scale ? 1 / mapping.map.factor : 1;
  return {Features(backend, matrix, std::move(mapping), streamed), unit, std::move(statistics)};
}

// A sparse matrix and its transpose, changed together.
class SparsePair {
 public:
  using Function = ops::MapEntries::Function;

  SparsePair(Backend& backend, CsrBuffer matrix)
      : rows(std::move(matrix)), columns(transposed(backend, rows.view())), backend_(backend) {}

  void map(Function function, const Numbers& row_factors = {}, const Numbers& column_factors = {},
           double bound = kLargestFloat) const {
    const Buffer<double> across(backend_, row_factors);
    const Buffer<double> down(backend_, column_factors);
    backend_.for_each(rows.view().rows,
                      ops::MapEntries{rows.view(), rows.values(), function, across.data(), down.data(), bound});
    backend_.for_each(rows.view().cols,
                      ops::MapEntries{columns.view(), columns.values(), function, down.data(), across.data(), bound});
  }

  Moments moments() const {
    return {static_cast<double>(rows.view().rows), row_sums(backend_, columns.view()),
            row_squares(backend_, columns.view())};
  }

  Numbers uses() const {
    const std::vector<int64_t> offsets = download(backend_, columns.view().offsets, rows.view().cols + 1);
    Numbers counts(rows.view().cols);
    for (size_t col = 0; col < counts.size(); ++col) counts[col] = static_cast<double>(offsets[col + 1] - offsets[col]);
    return counts;
  }

  // A word's mean value where it occurs is its unit, or an earlier idf.
  void weigh_words(const Numbers& uses) const {
    map(Function::root);  // Tames large counts.
    Numbers weights = row_sums(backend_, columns.view());
    for (size_t col = 0; col < weights.size(); ++col) {
      const double idf = 1 + std::log((1.0 + static_cast<double>(rows.view().rows)) / (1 + uses[col]));
      weights[col] = uses[col] > 0 ? idf * uses[col] / weights[col] : 0;
    }
    map(Function::identity, {}, weights);
    map(Function::identity, inverse_roots(row_squares(backend_, rows.view())));
  }

  CsrBuffer rows;
  CsrBuffer columns;

 private:
  Backend& backend_;
};

PreparedFeatures prepare_sparse(Backend& backend, CsrBuffer matrix, Preparation how) {
  using Function = SparsePair::Function;
  SparsePair pair(backend, std::move(matrix));
  const Csr view = pair.rows.view();
  FeatureStatistics statistics;
  double factor = 1;
  if (how == Preparation::binary) pair.map(Function::one);
  if (how == Preparation::full) {
    statistics.are_words = view.entries > 0 &&
                           find_first(backend, view.entries, ops::OutOfRange<float>{view.values, 0, kLargestFloat}) < 0;
    if (statistics.are_words) {
      statistics.uses = pair.uses();
      pair.weigh_words(statistics.uses);
    } else {  // Centring would fill the matrix, and zero is its typical value already.
      pair.map(Function::identity, {}, inverse_roots(pair.moments().variances()), kOutlier);
    }
  }
  if (how == Preparation::scale || how == Preparation::full) {
    Moments moments = pair.moments();
    factor = moments.scale_to_row_length();
    pair.map(Function::identity, Numbers(view.rows, factor));
    statistics.sums = moments.sums;
    statistics.variances = moments.variances();
  }
  if (statistics.are_words) statistics.row_sums = row_sums(backend, view);
  return {Features(backend, std::move(pair.rows), std::move(pair.columns)), how == Preparation::scale ? 1 / factor : 1,
          std::move(statistics)};
}

// Each of these two leaves the offsets of the rows' nonzero values in `offsets`.
PreparedFeatures prepare_stored(Backend& backend, DenseView matrix, Preparation how, bool streamed,
                                std::vector<int64_t>& offsets) {
  auto lengths = Buffer<int64_t>::zeros(backend, matrix.rows + 1);
  for_each_block(backend, matrix, [&](int64_t first, ConstMatrix block) {
    backend.reduce(block.rows, block.cols, ops::CountNonzeros{block, lengths.data() + 1 + first});
  });
  offsets = lengths.download();
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (!is_mostly_zero(offsets.back(), matrix.rows, matrix.cols)) {
    if (streamed || backend.traits().shares_host_memory) return prepare_dense(backend, matrix, how, streamed);
    const Resident once(backend, matrix.values, matrix.on_device);
    return prepare_dense(backend, {matrix.rows, matrix.cols, {once.data(), matrix.values.size()}, true}, how, false);
  }

  lengths.upload(offsets);
  Buffer<int32_t> indices(backend, offsets.back());
  Buffer<float> values(backend, offsets.back());
  for_each_block(backend, matrix, [&](int64_t first, ConstMatrix block) {
    if (indices.size() == 0) return;
    backend.for_each(block.rows,
                     ops::BuildRows<ops::Nonzeros>{{block}, lengths.data() + first, indices.data(), values.data()});
  });
  return prepare_sparse(backend, {backend, matrix.cols, offsets, std::move(indices), std::move(values)}, how);
}

PreparedFeatures prepare_stored(Backend& backend, const SparseView& stored, Preparation how, InputCounts& counts,
                                std::vector<int64_t>& offsets) {
  CsrBuffer matrix;
  {
    const ResidentCsr resident(backend, stored);
    std::optional<BothWays> both;
    if (find_first(backend, stored.rows, ops::UnsortedRow{resident.view()}) >= 0)
      both.emplace(backend, resident.view());
    const Buffer<float> repeats(backend, stored.rows);
    matrix = build_rows(backend, stored.rows, stored.cols,
                        ops::DistinctEntries{both ? both->sorted : resident.view(), repeats.data()});
    counts.repeated_feature_entries = static_cast<int64_t>(sum_of(backend, repeats.data(), stored.rows));
  }
  offsets = download(backend, matrix.view().offsets, stored.rows + 1);
  if (is_mostly_zero(offsets.back(), stored.rows, stored.cols)) return prepare_sparse(backend, std::move(matrix), how);

  const auto cells = Buffer<float>::zeros(backend, stored.rows * stored.cols);
  backend.for_each(stored.rows,
                   ops::ScatterColumns{matrix.view(), 0, {cells.data(), stored.rows, stored.cols, stored.cols}});
  matrix = {};
  return prepare_dense(backend, {stored.rows, stored.cols, {cells.data(), static_cast<size_t>(cells.size())}, true},
                       how, false);
}

}  // namespace

PreparedFeatures prepare(Backend& backend, const FeatureView& features, Preparation preparation, InputCounts& counts,
                         bool streamed) {
  std::vector<int64_t> offsets;
  const auto* dense = std::get_if<DenseView>(&features);
  PreparedFeatures prepared =
      dense != nullptr ? prepare_stored(backend, *dense, preparation, streamed, offsets)
                       : prepare_stored(backend, std::get<SparseView>(features), preparation, counts, offsets);
  std::vector<bool>& described = prepared.statistics.described;
  for (size_t row = 1; row < offsets.size(); ++row) described.push_back(offsets[row] > offsets[row - 1]);
  counts.features = prepared.matrix.cols();
  counts.empty_feature_rows = std::ranges::count(described, false);
  return prepared;
}

}  // namespace smoothcut
