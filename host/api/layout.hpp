// From a Layout to the graph and the features that a method sees.
#pragma once

#include "host/core/monitor.hpp"
#include "host/features/prepare.hpp"
#include "host/graph/graph.hpp"
#include "host/plan/strategy.hpp"

namespace smoothcut {

/// Throws InputError unless the layout, the features and the options agree. `device` is as for the arrays' own check.
void validate_layout(const Layout& layout, const FeatureView& features, const Options& options, Backend* device);

/// With a graph that is yet to be built at the most edges that it can have.
Survey survey(Backend& backend, const Layout& layout, const FeatureView& features, const Options& options);

/// The steps, in their order. All that it is given must outlive it.
class Arrangement {
 public:
  Arrangement(Backend& backend, const Layout& layout, const Options& options, const Monitor& monitor);

  /// Nothing if the graph comes from the features.
  std::optional<Graph> graph_without_features(int64_t nodes, InputCounts& counts) const;
  void take_out_offsets(Features& features, const std::optional<Graph>& graph) const;
  Graph graph_of(const PreparedFeatures& features, InputCounts& counts) const;
  LayoutAccount account(const Graph& graph) const;

 private:
  Backend& backend_;
  const Layout& layout_;
  const Options& options_;
  const Monitor& monitor_;
  int32_t batch_count_;
};

}  // namespace smoothcut
