// The sum over pairs, a panel at a time. First each thread takes a band of the panel's rows, turns their dot
// products into coefficients while they are in cache, and adds to those rows' sums; then each takes a band of
// columns. No two threads add to one row. Speed is bound by the multiply-add rate.
#include <algorithm>
#include <numeric>

#include "kernels/buffer.hpp"
#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/tile_product.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kWidth = 64;  // Of the strips in which right-hand factors are stored.
constexpr int64_t kBand = 96;

class PairSummer {
 public:
  PairSummer(Backend& backend, const Team& team, const PairSum& job)
      : team_(team),
        job_(job),
        count_(job.points.rows),
        columns_(backend, ceil_div(count_, kWidth) * job.points.cols, kWidth),
        carried_(backend, ceil_div(job.carried.cols, kWidth) * count_, kWidth),
        coefficients_(backend, job.most_rows(), round_up(job.most_cols(), kWidth) + kWidth + 16),
        squares_(backend, count_),
        values_(count_) {
    backend.reduce(count_, job.points.cols, ops::RowSquares{job.points, squares_.data()});
    team.run(ceil_div(count_, kWidth), [&](auto /*simd*/, int64_t strip) { pack(strip); });
  }

  template <class Function>
  double run(const Function& function) {
    for (const PairPanel& panel : job_.panels) {
      job_.between_panels();
      team_.run(ceil_div(panel.rows, kBand),
                [&](auto simd, int64_t band) { add_rows<decltype(simd)>(function, panel, band); });
      team_.run(ceil_div(panel.cols, kBand),
                [&](auto simd, int64_t band) { add_columns<decltype(simd), Function>(panel, band); });
    }
    return std::accumulate(values_.begin(), values_.end(), 0.0);
  }

 private:
  void pack(int64_t strip) {
    const Matrix columns = columns_.view().layer(strip, job_.points.cols);
    for (int64_t i = strip * kWidth; i < (strip + 1) * kWidth; ++i) {
      for (int64_t j = 0; j < columns.rows; ++j) columns(j, i % kWidth) = i < count_ ? job_.points(i, j) : 0;
      for (int64_t j = 0; i < count_ && j < round_up(job_.carried.cols, kWidth); ++j) {
        carried_.view()(j / kWidth * count_ + i, j % kWidth) = j < job_.carried.cols ? job_.carried(i, j) : 0;
      }
    }
  }

  // The panel's coefficients; its first strip starts a little before them.
  Matrix coefficients(const PairPanel& panel) const {
    return coefficients_.view().row_range(0, panel.rows).col_range(panel.first_col % kWidth, panel.cols);
  }

  // sums += left (the carried rows from `first` on)
  template <class S>
  void add_carried(LeftFactor left, int64_t first, int64_t depth, Matrix sums) const {
    constexpr int64_t kChunk = 448;  // So much of the left factor stays in cache for all strips.
    for (int64_t k = 0; k < depth; k += kChunk) {
      for (int64_t j = 0; j < sums.cols; j += kWidth) {
        add_product<S>({left.data + k * left.depth_step, left.row_step, left.depth_step},
                       carried_.view().row_range(j / kWidth * count_ + first + k, lesser(kChunk, depth - k)),
                       sums.col_range(j, lesser(kWidth, sums.cols - j)));
      }
    }
  }

  // Returns weight_j times the distance.
  float add_near(int64_t i, int64_t j) const {
    const float* own = job_.points.row(i);
    const float* other = job_.points.row(j);
    const int64_t width = job_.points.cols;
    float square = 0;
#pragma omp simd reduction(+ : square)
    for (int64_t k = 0; k < width; ++k) square += (own[k] - other[k]) * (own[k] - other[k]);
    if (square == 0) return 0;
    const float factor = job_.weights[j] / std::sqrt(square);
    float* sums = job_.sums.row(i);
#pragma omp simd
    for (int64_t k = 0; k < width; ++k) sums[k] -= factor * (own[k] - other[k]);
    return factor * square;
  }

  template <class Visit>
  static void for_each_near(const float* coefficients, int64_t count, const Visit& visit) {
    const auto is_near = [&](int64_t j) { return ops::bits_of(coefficients[j]) == ops::bits_of(ops::kNearPair); };
    int32_t found = 0;
#pragma omp simd reduction(+ : found)
    for (int64_t j = 0; j < count; ++j) found += is_near(j) ? 1 : 0;
    for (int64_t j = 0; found > 0 && j < count; ++j) {
      if (is_near(j)) visit(j);
    }
  }

  template <class S, class Function>
  void add_rows(const Function& function, const PairPanel& panel, int64_t band) {
    const int64_t first = panel.first_row + band * kBand;
    const int64_t rows = lesser(kBand, panel.rows - band * kBand);
    const int64_t origin = panel.first_col / kWidth * kWidth;
    const PairSet pairs = job_.pairs;
    const float* squares = squares_.data();
    const float* weights = job_.weights;
    for (int64_t strip = origin; strip < panel.first_col + panel.cols; strip += kWidth) {
      const Matrix dots = coefficients_.view().row_range(band * kBand, rows).col_range(strip - origin, kWidth);
      for (int64_t r = 0; r < rows; ++r) std::fill_n(dots.row(r), kWidth, 0.0F);
      if (strip + kWidth <= first) continue;
      add_product<S>(plain(job_.points.row_range(first, rows)), columns_.view().layer(strip / kWidth, job_.points.cols),
                     dots);
      const int64_t begin = greater(strip, panel.first_col);
      const int64_t end = lesser(strip + kWidth, panel.first_col + panel.cols);
      for (int64_t i = first; i < first + rows; ++i) {
        float* row = dots.row(i - first);
        const float square = squares[i];
        const int32_t group = pairs.groups[i];
        float total = 0;
#pragma omp simd reduction(+ : total)
        for (int64_t j = begin; j < end; ++j) {
          const ops::PairTerm term = function(row[j - strip], square + squares[j]);
          const float value = weights[j] * term.value;
          const bool counted = pairs(i, group, j, pairs.groups[j]);
          row[j - strip] = counted ? term.coefficient : 0;
          total += counted ? value : 0;
        }
        values_[i] += weights[i] * total;
      }
    }
    const Matrix own = coefficients(panel).row_range(band * kBand, rows);
    const int64_t skipped = std::clamp<int64_t>(first - panel.first_col, 0, panel.cols);
    add_carried<S>(plain(own.col_range(skipped, 0)), panel.first_col + skipped, panel.cols - skipped,
                   job_.sums.row_range(first, rows));
    for (int64_t r = 0; Function::kMarksNearPairs && r < rows; ++r) {
      for_each_near(own.row(r), panel.cols, [&](int64_t j) {
        values_[first + r] += weights[first + r] * add_near(first + r, panel.first_col + j);
      });
    }
  }

  template <class S, class Function>
  void add_columns(const PairPanel& panel, int64_t band) const {
    const int64_t first = panel.first_col + band * kBand;
    const Matrix own = coefficients(panel).col_range(band * kBand, lesser(kBand, panel.cols - band * kBand));
    const int64_t rows = std::clamp<int64_t>(first + own.cols - panel.first_row, 0, panel.rows);
    add_carried<S>(transposed(own), panel.first_row, rows, job_.sums.row_range(first, own.cols));
    for (int64_t r = 0; Function::kMarksNearPairs && r < rows; ++r) {
      for_each_near(own.row(r), own.cols, [&](int64_t j) { add_near(first + j, panel.first_row + r); });
    }
  }

  const Team& team_;
  const PairSum& job_;
  int64_t count_;
  MatrixBuffer columns_;  // The points, transposed, in strips.
  MatrixBuffer carried_;
  MatrixBuffer coefficients_;
  Buffer<float> squares_;
  std::vector<double> values_;
};

}  // namespace

int64_t pair_scratch(const PairShape& shape) {
  return 4 * (round_up(shape.points, kWidth) * (shape.cols + round_up(shape.carried_cols, kWidth) + 1) +
              shape.panel_rows * (round_up(shape.panel_cols, kWidth) + kWidth + 16));
}

double sum_pairs(Backend& backend, const Team& team, const PairSum& job) {
  PairSummer summer(backend, team, job);
  return std::visit([&](const auto& function) { return summer.run(function); }, job.function);
}

}  // namespace smoothcut::cpu
