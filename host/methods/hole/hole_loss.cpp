#include "host/methods/hole/hole_loss.hpp"

#include "host/linalg/pair_tiles.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// f(s) is about constant + intercept s + slope s^2 / 2 on [0, 1].
struct Parabola {
  double constant;
  double intercept;
  double slope;
};

// Its derivative is the least-squares line through f', which is within 0.01 of it for both links.
Parabola fit_parabola(ops::Softplus link) {
  constexpr int kPoints = 64;
  double value = 0;
  double mean = 0;
  double slope = 0;
  for (int i = 0; i < kPoints; ++i) {
    const float s = (static_cast<float>(i) + 0.5F) / kPoints;
    const ops::PairTerm term = link(s, 0);
    value += term.value / kPoints;
    mean += term.coefficient / kPoints;
    slope += 12 * (s - 0.5) * term.coefficient / kPoints;
  }
  const double intercept = mean - slope / 2;
  return {value - intercept / 2 - slope / 6, intercept, slope};
}

ConstMatrix as_row(const float* values, int64_t count) { return {values, 1, count, count}; }

void add_sum(Backend& backend, ConstMatrix values, double factor, double constant, double* loss) {
  backend.reduce(1, values.rows * values.cols, ops::AddToLoss{values, false, factor, constant, loss});
}

void add_squares(Backend& backend, ConstMatrix values, double factor, double constant, double* loss) {
  backend.reduce(1, values.rows * values.cols, ops::AddToLoss{values, true, factor, constant, loss});
}

}  // namespace

AllPairs::AllPairs(Backend& backend, int64_t cols, const Monitor& monitor)
    : backend_(backend),
      monitor_(monitor),
      gram_(backend, cols, cols),
      mixer_(backend, cols, cols),
      by_column_(backend, 2, cols) {}

void AllPairs::start(ConstMatrix points, Matrix gradient) {
  points_ = points;
  gradient_ = gradient;
  has_gram_ = false;
  mixer_.zero();
}

void AllPairs::add(PairForm form, ops::Softplus link, double factor, double* loss) {
  if (form == PairForm::exact) {
    add_exact(link, factor, loss);
  } else {
    add_linear(link, factor, loss);
  }
}

void AllPairs::add_decorrelation(double* loss) {
  const int64_t width = points_.cols;
  const ops::Correlations correlations{gram(), by_column_.view().row(0), by_column_.view().row(1)};
  backend_.reduce(width, width, ops::CorrelationLogSums{correlations});
  backend_.reduce(width, width, ops::CorrelationPulls{correlations});
  backend_.for_each(mixer_, ops::AddDecorrelation{correlations, mixer_});
  add_sum(backend_, as_row(correlations.log_sums, width), 1 / static_cast<double>(width), -0.5, loss);
}

// Every term that came from the Gram matrix has the gradient X M, so one product serves them all.
void AllPairs::finish() const {
  if (has_gram_)
    backend_.multiply(
        {.a = points_, .b = mixer_, .out = gradient_, .accumulate = true, .precision = Precision::tensor});
}

ConstMatrix AllPairs::gram() {
  if (!std::exchange(has_gram_, true))
    backend_.multiply({.a = points_, .b = points_, .out = gram_, .transpose_a = true, .precision = Precision::tensor});
  return gram_;
}

// The sum is n^2 constant + intercept |sum x|^2 + slope |X^T X|^2 / 2, in time linear in n.
void AllPairs::add_linear(ops::Softplus link, double factor, double* loss) {
  const Parabola f = fit_parabola(link);
  float* total = by_column_.view().data;
  backend_.reduce(points_.cols, points_.rows, ops::ColumnSums{points_, total});
  backend_.for_each(gradient_, ops::AddToRows{gradient_, total, static_cast<float>(2 * factor * f.intercept)});
  backend_.for_each(mixer_, ops::AddScaled{gram(), static_cast<float>(2 * factor * f.slope), mixer_});
  const auto n = static_cast<double>(points_.rows);
  add_squares(backend_, as_row(total, points_.cols), factor * f.intercept, factor * n * n * f.constant, loss);
  add_squares(backend_, gram_, factor * f.slope / 2, 0, loss);
}

void AllPairs::add_exact(ops::Softplus link, double factor, double* loss) const {
  const Buffer<float> weights(backend_, points_.rows);
  backend_.for_each(points_.rows, ops::Fill<float>{weights.data(), 1});
  const std::vector<int32_t> one_group(points_.rows);
  const PairTotals totals =
      sum_pairs(backend_, {points_, points_, weights.data(), one_group, Pairs::within_groups, link}, monitor_);
  const Buffer<float> own = squared_norms(backend_, points_);
  backend_.for_each(points_.rows, ops::OwnPair{link, own.data(), weights.data()});
  backend_.for_each(points_, ops::AddScaledRows{points_, weights.data(), totals.sums});
  backend_.for_each(gradient_, ops::AddScaled{totals.sums, static_cast<float>(2 * factor), gradient_});
  add_sum(backend_, as_row(own.data(), points_.rows), factor, 2 * factor * totals.value, loss);
}

ReconstructionLoss::ReconstructionLoss(Backend& backend, const DeviceFilter& target, const Hole& options, int64_t width,
                                       const Monitor& monitor)
    : backend_(backend),
      target_(target),
      options_(options),
      pairs_(backend, width, monitor),
      target_sum_(sum_of(backend, target.matrix.view().values, target.rows.size())),
      slopes_(backend, target.rows.size()),
      values_(backend, target.rows.size()) {}

void ReconstructionLoss::evaluate(ConstMatrix encoded, bool decorrelates, Matrix gradient,
                                  ops::HoleObjective* objective) {
  // Positives weigh (n^2 - S) / S, and the mean over pairs is scaled by n^2 / (2 (n^2 - S)).
  const double negatives = static_cast<double>(encoded.rows) * static_cast<double>(encoded.rows) - target_sum_;
  const double factor = 1 / (2 * negatives);
  const ops::Softplus link{options_.logit == Logit::sigmoid};
  Csr slopes = target_.matrix.view();
  backend_.reduce(slopes.entries, encoded.cols,
                  ops::EntryDots{target_.rows.data(), slopes.indices, encoded, values_.data()});
  backend_.for_each(slopes.entries, ops::EdgeTerms{slopes.values, link, static_cast<float>(negatives / target_sum_),
                                                   static_cast<float>(2 * factor), slopes_.data(), values_.data()});
  slopes.values = slopes_.data();
  backend_.propagate({slopes, encoded, gradient});
  add_sum(backend_, as_row(values_.data(), slopes.entries), factor, 0, &objective->reconstruction);

  pairs_.start(encoded, gradient);
  pairs_.add(options_.pairs, link, factor, &objective->reconstruction);
  if (decorrelates) pairs_.add_decorrelation(&objective->others);
  pairs_.finish();
}

SelfTraining::SelfTraining(Backend& backend, int64_t nodes, ConstMatrix start, const Hole& options,
                           const Monitor& monitor)
    : parameters(Buffer<float>::zeros(backend, start.rows * start.stride)),
      gradient(Buffer<float>::zeros(backend, parameters.size())),
      backend_(backend),
      options_(options),
      pairs_(backend, start.rows, monitor),
      centres_{parameters.data(), start.rows, start.cols, start.stride},
      kernel_(backend, nodes, start.rows),
      shares_(backend, nodes, start.rows),
      target_(backend, nodes, start.rows),
      share_gradient_(backend, nodes, start.rows),
      cross_(backend, start.rows, start.cols),
      by_centre_(backend, start.rows),
      divergences_(backend, nodes) {
  backend.for_each(start, ops::Copy{start, centres_});
}

void SelfTraining::share_out(ConstMatrix encoded, Matrix kernel, Matrix shares) const {
  backend_.reduce(centres_.rows, centres_.cols, ops::RowSquares{centres_, by_centre_.data()});
  backend_.multiply({.a = encoded, .b = centres_, .out = kernel, .transpose_b = true});
  backend_.for_each(encoded.rows, ops::StudentAssignments{by_centre_.data(), kernel, shares});
}

void SelfTraining::refresh(ConstMatrix encoded) {
  share_out(encoded, kernel_, shares_);
  backend_.reduce(centres_.rows, encoded.rows, ops::ColumnSums{shares_, by_centre_.data()});
  backend_.for_each(encoded.rows, ops::SharpenTarget{shares_, by_centre_.data(), target_});
}

// The mean cross-entropy of the logit q_i . q_j against z_i . z_j is (sum softplus(q_i . q_j) - |Q^T Z|^2) / n^2.
void SelfTraining::regularise(ConstMatrix encoded, Matrix encoded_gradient, double* loss) {
  const double factor = 1 / (static_cast<double>(encoded.rows) * static_cast<double>(encoded.rows));
  pairs_.start(shares_, share_gradient_);
  pairs_.add(options_.pairs, {}, factor, loss);
  pairs_.finish();
  backend_.multiply({.a = shares_, .b = encoded, .out = cross_, .transpose_a = true});
  add_squares(backend_, cross_, -factor, 0, loss);
  backend_.for_each(cross_, ops::Copy{cross_, cross_, static_cast<float>(-2 * factor)});
  backend_.multiply({.a = encoded, .b = cross_, .out = share_gradient_, .transpose_b = true, .accumulate = true});
  backend_.multiply({.a = shares_, .b = cross_, .out = encoded_gradient, .accumulate = true});
}

// With A = -2 dL/d|z - centre|^2:  dL/dZ = A centres,  dL/dcentres = A^T Z - (A's column sums) centres.
void SelfTraining::evaluate(ConstMatrix encoded, Matrix encoded_gradient, ops::HoleObjective* objective) {
  share_out(encoded, kernel_, shares_);
  share_gradient_.zero();
  if (options_.regularised) regularise(encoded, encoded_gradient, &objective->others);
  backend_.for_each(encoded.rows,
                    ops::StudentGradient{kernel_, shares_, target_, share_gradient_, divergences_.data()});
  add_sum(backend_, as_row(divergences_.data(), encoded.rows), 1 / static_cast<double>(encoded.rows), 0,
          &objective->others);
  backend_.multiply({.a = share_gradient_, .b = centres_, .out = encoded_gradient, .accumulate = true});

  const Matrix centre_gradient{gradient.data(), centres_.rows, centres_.cols, centres_.stride};
  backend_.multiply({.a = share_gradient_, .b = encoded, .out = centre_gradient, .transpose_a = true});
  backend_.reduce(centres_.rows, encoded.rows, ops::ColumnSums{share_gradient_, by_centre_.data(), -1});
  backend_.for_each(centres_, ops::AddScaledRows{centres_, by_centre_.data(), centre_gradient});
}

SelfTraining::Assigned SelfTraining::assign(ConstMatrix encoded) const {
  const MatrixBuffer shares(backend_, encoded.rows, centres_.rows);
  share_out(encoded, shares, shares);
  const Buffer<int32_t> labels(backend_, encoded.rows);
  const Buffer<float> largest(backend_, encoded.rows);
  backend_.for_each(encoded.rows, ops::LargestShare{shares, labels.data(), largest.data()});
  return {labels.download(), largest.download()};
}

}  // namespace smoothcut
