// Ways to cut an embedding into k clusters.
#pragma once

#include <array>

#include "host/clustering/kmeans.hpp"
#include "host/linalg/axes.hpp"

namespace smoothcut {

struct CutOptions {
  int64_t clusters = 0;
  bool by_direction = false;  ///< Words differ in direction; measurements differ in size too.
  uint64_t seed = 0;
  int32_t restarts = 4;  ///< Of the plain k-means.
  int32_t mixture_steps = 6;
};

/// The leading components of an embedding's scores, as k-means should see them.
MatrixBuffer leading_components(Backend& backend, const PrincipalAxes& axes, ConstMatrix scores,
                                const CutOptions& options);

/// Four partitions that are found from some rows of an embedding, and then apply to any. k-means suits equal sizes, and
/// a mixture of Gaussians with one covariance suits long clusters. Cutting into 2k + 2 pieces and joining them, in two
/// ways, finds unequal sizes.
class Cuts {
 public:
  enum Kind : std::uint8_t { plain, joined_by_ward, joined_by_average, mixture };
  static constexpr std::array kKinds{plain, joined_by_ward, joined_by_average, mixture};

  Cuts(Backend& backend, ConstMatrix rows, const CutOptions& options, const Monitor& monitor);

  /// The mixture is only for measurements.
  std::span<const Kind> kinds() const {
    return std::span(kKinds).first(kKinds.size() - (options_.by_direction ? 1 : 0));
  }
  std::vector<Labels> apply(ConstMatrix rows, std::span<const Kind> kinds) const;

 private:
  struct Rule {
    MatrixBuffer centres;
    Buffer<float> offsets;
    Labels owners;  // Of the centres.
  };

  MatrixBuffer points(Kind kind, ConstMatrix scores) const;
  void fit_mixture(ConstMatrix scores, Labels labels);

  Backend& backend_;
  const Monitor& monitor_;
  CutOptions options_;
  PrincipalAxes axes_;
  std::array<Rule, kKinds.size()> rules_;
};

/// The most that fitting to so many rows holds.
double cuts_bytes(const Backend& backend, double rows, double cols, double clusters);

}  // namespace smoothcut
