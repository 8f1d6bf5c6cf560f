#include "host/features/distribution.hpp"

#include <algorithm>

namespace smoothcut {
namespace {

// 99, -999, 9999.9 and so on.
bool is_nines(float value) {
  const double above = std::floor(std::abs(value)) + 1;
  return above >= 100 && above == std::pow(10, std::round(std::log10(above)));
}

double variance_of(std::span<const double> values) {
  double mean = 0;
  double squares = 0;
  for (const double value : values) mean += value / static_cast<double>(values.size());
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<double>(values.size());
}

}  // namespace

Distribution::Distribution(const RowSample& sample, int64_t col)
    : nonzeros_(sample.columns.values.begin() + sample.columns.offsets[col],
                sample.columns.values.begin() + sample.columns.offsets[col + 1]),
      zeros_(sample.size() - sample.missing[col] - std::ssize(nonzeros_)) {
  if (!std::ranges::is_sorted(nonzeros_)) std::ranges::sort(nonzeros_);
  negatives_ = std::ranges::lower_bound(nonzeros_, 0.0F) - nonzeros_.begin();
  peel_codes(true);
  peel_codes(false);
  plain_.stand_in = median();
}

float Distribution::at(int64_t rank) const {
  if (size() == 0 || (rank >= negatives_ && rank < negatives_ + zeros_)) return 0;
  return nonzeros_[rank < negatives_ ? rank : rank - zeros_];
}

// Codes are the last one to three distinct values at one end, if each is repeated or all nines, and they lie far from
// values that vary. Zero is never one.
void Distribution::peel_codes(bool from_below) {
  const auto inward = [&](int64_t rank) { return at(from_below ? rank : size() - 1 - rank); };
  bool all_nines = true;
  for (int64_t peeled = 0, codes = 0; codes < 3 && peeled < size() && inward(peeled) != 0; ++codes) {
    const float code = inward(peeled);
    const int64_t copies = std::ssize(std::ranges::equal_range(nonzeros_, code));
    peeled += copies;
    all_nines = all_nines && is_nines(code);
    if (peeled == size() || (copies == 1 && !is_nines(code))) return;

    const float next = inward(peeled);
    const int64_t rest = size() - peeled;
    const float middle = inward(peeled + rest / 2);
    const double spread = middle != next ? 2 * std::abs(double{middle} - next) : std::abs(inward(size() - 1) - next);
    const double gap = std::abs(double{code} - next);
    int64_t levels = 1;  // Among sixteen quantiles. A column of few levels may well have one that is far off.
    for (int64_t i = 1; i < 16; ++i)
      levels += inward(peeled + i * rest / 16) != inward(peeled + (i - 1) * rest / 16) ? 1 : 0;
    const bool is_code = all_nines ? gap > 3 * spread || (code < 0 && next >= 0) : gap > 10 * spread && levels >= 8;
    if (spread == 0 || !is_code) continue;

    const bool passes_zeros = zeros_ > 0 && (from_below ? code > 0 : code < 0);
    if (passes_zeros) return;
    (from_below ? plain_.floor : plain_.ceiling) = code;
    std::erase_if(nonzeros_, [&](float value) { return from_below ? value <= code : value >= code; });
    negatives_ = std::ranges::lower_bound(nonzeros_, 0.0F) - nonzeros_.begin();
    return;
  }
}

bool Distribution::is_whole() const {
  return std::ranges::all_of(nonzeros_, [](float value) { return value == std::trunc(value); });
}

// The curve is straight below a knee: near the least size if the values have one sign, and else at the typical size.
ops::Curve Distribution::logarithmic() const {
  ops::Curve curve = plain_;
  curve.function = ops::Curve::Function::log;
  if (nonzeros_.empty()) return curve;
  std::vector<float> sizes(nonzeros_.size());
  std::ranges::transform(nonzeros_, sizes.begin(), [](float value) { return std::abs(value); });
  const bool has_both_signs = negatives_ > 0 && negatives_ < std::ssize(nonzeros_) &&
                              nonzeros_.front() != nonzeros_[negatives_ - 1] && nonzeros_[negatives_] != most();
  const auto knee = sizes.begin() + std::ssize(sizes) / (has_both_signs ? 2 : 50);
  std::ranges::nth_element(sizes, knee);
  curve.gain = ops::bounded(1 / double{*knee});
  return curve;
}

// Box and Cox's comparison, of the values that are not zero.
bool Distribution::is_heavy_tailed() const {
  constexpr double kMargin = 0.15;  // For each value. A log-normal column passes it from a sigma of about 0.5.
  const ops::Curve curve = logarithmic();
  const auto [low, high] = fences(plain_);
  std::vector<double> values;
  std::vector<double> logarithms;
  double log_slope = 0;
  for (const float stored : nonzeros_) {
    const float value = std::clamp(stored, low, high);
    values.push_back(value);
    logarithms.push_back(curve(value, 1));
    log_slope += (std::log(curve.gain) - std::abs(logarithms.back())) / static_cast<double>(nonzeros_.size());
  }
  if (values.empty() || values.front() == values.back()) return false;
  return std::log(variance_of(values) / variance_of(logarithms)) / 2 + log_slope > kMargin;
}

// Half as far again as the first and last percentiles are apart: 4.7 standard deviations, if the values are normal.
Distribution::Fences Distribution::fences(const ops::Curve& curve) const {
  const int64_t trimmed = size() < 10 ? 0 : 1 + size() / 100;
  double low = curve(at(trimmed), 1);
  double high = curve(at(size() - 1 - trimmed), 1);
  if (low == high) {  // The rare other values are then all that there is to see.
    low = curve(least(), 1);
    high = curve(most(), 1);
  }
  return {ops::bounded(low - (high - low) / 2), ops::bounded(high + (high - low) / 2)};
}

}  // namespace smoothcut
