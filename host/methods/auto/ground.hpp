#pragma once

#include "host/clustering/ladder.hpp"
#include "host/clustering/level_choice.hpp"
#include "host/methods/description.hpp"

namespace smoothcut {

/// What the default method stands on: whether the edges, the columns or both have a say, and the ladder of the graph
/// that follows. Where only the columns have, that is the graph of their nearest neighbours.
class Ground {
 public:
  /// With an earlier verdict on the edges, it climbs no ladder.
  explicit Ground(const Problem& problem, const Structure* known = nullptr);
  Ground(const Ground&) = delete;
  Ground& operator=(const Ground&) = delete;
  ~Ground() = default;

  const Observed& observed() const { return *observed_; }
  /// Null if the edges alone decide.
  const Reduced* features() const { return observed_->features(); }
  bool graph_is_derived() const { return derived_; }
  bool edges_are_set_aside() const { return neighbours_.has_value(); }
  /// With the features' share in the merit.
  BlockModelOptions model() const;
  const Structure& structure() const { return structure_; }
  /// Whether some rung is clear enough to shorten the description of the edges.
  bool edges_compress() const { return edges_compress_; }
  /// How many eigenvalues stand out of the noise, if no rung is clear enough to describe the edges; otherwise zero.
  int64_t faint_clusters() const { return faint_clusters_; }

  const Links& plain() const { return *plain_; }
  /// Weighted by the likeness of `points`.
  const Links& links() const { return weighted_links_ ? *weighted_links_ : *plain_; }
  /// The smoothed features' leading directions; no columns if the edges alone decide.
  ConstMatrix points() const { return points_; }
  /// Of the features, for the edges' weights and for the clarity.
  static constexpr int64_t kLeadingColumns = 32;
  static constexpr int32_t kPointOrder = 2;
  const std::vector<Rung>& rungs() const { return rungs_; }

  const Clarity& clarity() const { return *clarity_; }
  /// Of a partition of all nodes. Those without a cluster count as one more.
  double clarity_of(const Labels& labels) const;
  /// The edges' own: the best rung's modularity as a share of what it could be, times its persistence; or zero if they
  /// have no structure.
  double edge_clarity() const { return edge_clarity_; }

 private:
  void climb_graph(const Observed& observed, bool weighs);
  void test_edges();
  void prepare_clarity();

  const Problem& problem_;
  Backend& backend_;
  std::optional<Graph> neighbours_;
  std::optional<Observed> own_;
  const Observed* observed_ = nullptr;
  bool climbs_;
  bool derived_;
  double say_ = 0;
  Structure structure_;
  bool edges_compress_ = false;
  int64_t faint_clusters_ = 0;
  double edge_clarity_ = 0;

  CsrBuffer adjacency_;
  CsrBuffer weighted_;
  std::optional<Links> plain_;
  std::optional<Links> weighted_links_;
  MatrixBuffer points_;
  std::vector<Rung> rungs_;
  std::optional<Clarity> clarity_;
};

}  // namespace smoothcut
