// What a sample says of one column of numbers. Nothing here depends on the column's unit, or on any single value.
#pragma once

#include "host/features/sample.hpp"
#include "kernels/ops/preparation.hpp"

namespace smoothcut {

class Distribution {
 public:
  /// Leaves out the missing cells, and the codes such as -9999 that stand for them.
  Distribution(const RowSample& sample, int64_t col);

  int64_t size() const { return std::ssize(nonzeros_) + zeros_; }
  /// Ascending.
  std::span<const float> nonzeros() const { return nonzeros_; }
  /// The share of the values that are not zero.
  double fill() const {
    return static_cast<double>(nonzeros_.size()) / static_cast<double>(greater<int64_t>(size(), 1));
  }
  float least() const { return at(0); }
  float median() const { return at((size() - 1) / 2); }
  float most() const { return at(size() - 1); }
  bool is_whole() const;
  bool is_flag() const { return least() >= 0 && (nonzeros_.empty() || (nonzeros_.front() == 1 && most() == 1)); }
  /// Whether a normal distribution fits the logarithms clearly better than the values.
  bool is_heavy_tailed() const;

  /// Gives the codes the median, and changes nothing else.
  const ops::Curve& plain() const { return plain_; }
  /// Also takes logarithms, in a way that serves zero and both signs.
  ops::Curve logarithmic() const;

  struct Fences {
    float low;
    float high;
  };
  /// Beyond these, values on the curve are outliers. They are equal if the sample is constant.
  Fences fences(const ops::Curve& curve) const;

 private:
  float at(int64_t rank) const;
  void peel_codes(bool from_below);

  std::vector<float> nonzeros_;
  int64_t zeros_ = 0;
  int64_t negatives_ = 0;
  ops::Curve plain_;
};

}  // namespace smoothcut
