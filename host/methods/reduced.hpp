#pragma once

#include "host/clustering/observations.hpp"
#include "host/graph/graph.hpp"
#include "host/linalg/axes.hpp"
#include "host/smoothing/agreement.hpp"

namespace smoothcut {

struct ReducedOptions {
  int64_t width = 128;
  bool packed = false;
  EdgeWeights weights = EdgeWeights::relative;
  bool graph_is_derived = false;    ///< From these features, so that their agreement with it says nothing.
  std::vector<std::string> always;  ///< The names of blocks that count in any case.
};

/// The features that have a say, in few columns: what the methods that choose without labels work on. It does not
/// depend on the seed.
class Reduced {
 public:
  /// `prepared` must come from the full preparation, have a column, and outlive this.
  /// Throws InputError for a name in `always` that no block has.
  Reduced(Backend& backend, const Graph& graph, const PreparedFeatures& prepared, const ReducedOptions& options,
          const Monitor& monitor);

  const PreparedFeatures& prepared() const { return prepared_; }
  bool are_words() const { return prepared_.statistics.are_words; }
  const WordCounts* words() const { return words_ ? &*words_ : nullptr; }
  const Features& features() const { return reduced_ ? *reduced_ : prepared_.matrix; }
  const std::vector<Part>& parts() const { return reduction_.parts; }
  /// From the prepared features to the parts; empty if they are the same.
  ConstMatrix projection() const { return reduction_.projection; }
  const Say& say() const { return say_; }
  bool are_related() const { return say_.features > 0; }
  /// Whether all that have a say are measurements, and none only names a group.
  bool are_measured() const;

  /// How many values a typical node has among those, each of which can bear the others out.
  double values_per_node() const;

  /// The leading directions that agree along the edges, at most so many; or none, for all the features.
  Directions directions(int64_t most = 128) const;

  const PrincipalAxes& axes() const { return *axes_; }
  /// Found from an even sample of this many rows.
  PrincipalAxes principal_axes(bool by_direction, int64_t count) const;
  int64_t axis_rows() const { return lesser<int64_t>(features().nodes(), 32'768); }
  /// Along those axes, of the listed nodes, which ascend, or of the share; zero for a node without features.
  MatrixBuffer scores(const Buffer<int32_t>* rows, int64_t count = 128) const;

 private:
  Backend& backend_;
  const PreparedFeatures& prepared_;
  Reduction reduction_;
  Say say_;
  std::optional<Features> reduced_;
  MatrixBuffer directions_;
  Buffer<float> shift_;
  std::optional<PrincipalAxes> axes_;
  std::optional<WordCounts> words_;
};

}  // namespace smoothcut
