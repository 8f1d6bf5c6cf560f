#include "host/methods/hole/hole_loss.hpp"

#include "host/linalg/pair_tiles.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sums.hpp"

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

// `factor` times the sum of link(x_i . x_j) over all ordered pairs, for rows whose dot products lie in [0, 1].
class AllPairs {
 public:
  AllPairs(Backend& backend, ConstMatrix points, const Monitor& monitor)
      : backend_(backend),
        monitor_(monitor),
        points_(points),
        gram_(backend, points.cols, points.cols),
        mixer_(backend, points.cols, points.cols) {
    mixer_.zero();
  }

  double add(PairForm form, ops::Softplus link, double factor, Matrix gradient) {
    return factor * (form == PairForm::exact ? add_exact(link, factor, gradient)
                                             : add_linear(fit_parabola(link), factor, gradient));
  }

  double add_decorrelation() {
    const int64_t width = points_.cols;
    const Buffer<float> log_sums(backend_, width);
    const Buffer<float> pulls(backend_, width);
    const ops::Correlations correlations{gram(), log_sums.data(), pulls.data()};
    backend_.reduce(width, width, ops::CorrelationLogSums{correlations});
    backend_.reduce(width, width, ops::CorrelationPulls{correlations});
    backend_.for_each(mixer_, ops::AddDecorrelation{correlations, mixer_});
    return sum_of(backend_, log_sums.data(), width) / static_cast<double>(width) - 0.5;
  }

  // Every term that came from the Gram matrix has the gradient X M, so one product serves them all.
  void finish(Matrix gradient) const {
    if (has_gram_)
      backend_.multiply(
          {.a = points_, .b = mixer_, .out = gradient, .accumulate = true, .precision = Precision::tensor});
  }

 private:
  ConstMatrix gram() {
    if (!std::exchange(has_gram_, true))
      multiply_over_nodes(backend_, {.a = points_, .b = points_, .out = gram_, .precision = Precision::tensor});
    return gram_;
  }

  // The sum is n^2 constant + intercept |sum x|^2 + slope |X^T X|^2 / 2, in time linear in n.
  double add_linear(const Parabola& f, double factor, Matrix gradient) {
    const Buffer<float> total(backend_, points_.cols);
    reduce_nodes(backend_, points_.cols, points_.rows, ops::ColumnSums{points_, total.data()});
    backend_.for_each(gradient, ops::AddToRows{gradient, total.data(), static_cast<float>(2 * factor * f.intercept)});
    backend_.for_each(mixer_, ops::AddScaled{gram(), static_cast<float>(2 * factor * f.slope), mixer_});
    const auto n = static_cast<double>(points_.rows);
    return n * n * f.constant + f.intercept * sum_of_squares(backend_, {total.data(), 1, points_.cols, points_.cols}) +
           f.slope / 2 * sum_of_squares(backend_, gram_);
  }

  double add_exact(ops::Softplus link, double factor, Matrix gradient) const {
    const Buffer<float> weights(backend_, points_.rows);
    backend_.for_each(points_.rows, ops::Fill<float>{weights.data(), 1});
    const std::vector<int32_t> one_group(points_.rows);
    const PairTotals totals =
        sum_pairs(backend_, {points_, points_, weights.data(), one_group, Pairs::within_groups, link}, monitor_);
    const Buffer<float> own = squared_norms(backend_, points_);
    backend_.for_each(points_.rows, ops::OwnPair{link, own.data(), weights.data()});
    backend_.for_each(points_, ops::AddScaledRows{points_, weights.data(), totals.sums});
    backend_.for_each(gradient, ops::AddScaled{totals.sums, static_cast<float>(2 * factor), gradient});
    return 2 * totals.value + sum_of(backend_, own.data(), points_.rows);
  }

  Backend& backend_;
  const Monitor& monitor_;
  ConstMatrix points_;
  MatrixBuffer gram_;
  MatrixBuffer mixer_;
  bool has_gram_ = false;
};

}  // namespace

ReconstructionLoss::ReconstructionLoss(Backend& backend, const DeviceFilter& target, const Hole& options,
                                       const Monitor& monitor)
    : backend_(backend),
      target_(target),
      options_(options),
      monitor_(monitor),
      target_sum_(sum_of(backend, target.matrix.view().values, target.rows.size())),
      slopes_(backend, target.rows.size()),
      values_(backend, target.rows.size()) {}

ReconstructionLoss::Value ReconstructionLoss::evaluate(ConstMatrix encoded, bool decorrelates, Matrix gradient) const {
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

  AllPairs pairs(backend_, encoded, monitor_);
  const double all = pairs.add(options_.pairs, link, factor, gradient);
  const double decorrelation = decorrelates ? pairs.add_decorrelation() : 0;
  pairs.finish(gradient);
  return {all + factor * sum_of(backend_, values_.data(), slopes.entries), decorrelation};
}

SelfTraining::SelfTraining(Backend& backend, int64_t nodes, ConstMatrix start, const Hole& options,
                           const Monitor& monitor)
    : parameters(Buffer<float>::zeros(backend, start.rows * start.stride)),
      gradient(Buffer<float>::zeros(backend, parameters.size())),
      backend_(backend),
      options_(options),
      monitor_(monitor),
      centres_{parameters.data(), start.rows, start.cols, start.stride},
      kernel_(backend, nodes, start.rows),
      shares_(backend, nodes, start.rows),
      target_(backend, nodes, start.rows),
      share_gradient_(backend, nodes, start.rows) {
  backend.for_each(start, ops::Copy{start, centres_});
}

void SelfTraining::share_out(ConstMatrix encoded) {
  const Buffer<float> squares = squared_norms(backend_, centres_);
  backend_.multiply({.a = encoded, .b = centres_, .out = kernel_, .transpose_b = true});
  backend_.for_each(encoded.rows, ops::StudentAssignments{squares.data(), kernel_, shares_});
}

void SelfTraining::refresh(ConstMatrix encoded) {
  share_out(encoded);
  const Buffer<float> totals(backend_, centres_.rows);
  reduce_nodes(backend_, centres_.rows, encoded.rows, ops::ColumnSums{shares_, totals.data()});
  backend_.for_each(encoded.rows, ops::SharpenTarget{shares_, totals.data(), target_});
}

// The mean cross-entropy of the logit q_i . q_j against z_i . z_j is (sum softplus(q_i . q_j) - |Q^T Z|^2) / n^2.
double SelfTraining::regularise(ConstMatrix encoded, Matrix encoded_gradient) const {
  const double factor = 1 / (static_cast<double>(encoded.rows) * static_cast<double>(encoded.rows));
  AllPairs pairs(backend_, shares_, monitor_);
  const double all = pairs.add(options_.pairs, {}, factor, share_gradient_);
  pairs.finish(share_gradient_);
  const MatrixBuffer cross = cross_product(backend_, shares_, encoded);
  const MatrixBuffer slope = copy_of(backend_, cross, static_cast<float>(-2 * factor));
  backend_.multiply({.a = encoded, .b = slope, .out = share_gradient_, .transpose_b = true, .accumulate = true});
  backend_.multiply({.a = shares_, .b = slope, .out = encoded_gradient, .accumulate = true});
  return all - factor * sum_of_squares(backend_, cross);
}

// With A = -2 dL/d|z - centre|^2:  dL/dZ = A centres,  dL/dcentres = A^T Z - (A's column sums) centres.
double SelfTraining::evaluate(ConstMatrix encoded, Matrix encoded_gradient) {
  share_out(encoded);
  share_gradient_.zero();
  const double regulariser = options_.regularised ? regularise(encoded, encoded_gradient) : 0;
  const Buffer<float> divergences(backend_, encoded.rows);
  backend_.for_each(encoded.rows, ops::StudentGradient{kernel_, shares_, target_, share_gradient_, divergences.data()});
  backend_.multiply({.a = share_gradient_, .b = centres_, .out = encoded_gradient, .accumulate = true});

  const Matrix centre_gradient{gradient.data(), centres_.rows, centres_.cols, centres_.stride};
  const Buffer<float> sums(backend_, centres_.rows);
  multiply_over_nodes(backend_, {.a = share_gradient_, .b = encoded, .out = centre_gradient});
  reduce_nodes(backend_, centres_.rows, encoded.rows, ops::ColumnSums{share_gradient_, sums.data(), -1});
  backend_.for_each(centres_, ops::AddScaledRows{centres_, sums.data(), centre_gradient});
  return regulariser + sum_of(backend_, divergences.data(), encoded.rows) / static_cast<double>(encoded.rows);
}

SelfTraining::Assigned SelfTraining::assign(ConstMatrix encoded) {
  share_out(encoded);
  const Buffer<int32_t> labels(backend_, encoded.rows);
  const Buffer<float> largest(backend_, encoded.rows);
  backend_.for_each(encoded.rows, ops::LargestShare{shares_, labels.data(), largest.data()});
  return {labels.download(), largest.download()};
}

}  // namespace smoothcut
