#include "host/clustering/evidence.hpp"

#include <algorithm>
#include <unordered_map>

#include "host/nodes/rows.hpp"

namespace smoothcut {

Evidence::Evidence(Backend& device, const Monitor& progress, Graph& input, EdgeWeights rule,
                   const PreparedFeatures& prepared, const Strategy& plan)
    : backend(device),
      monitor(progress),
      graph(input),
      weights(rule == EdgeWeights::stored ? EdgeWeights::relative : rule),
      features(prepared.matrix),
      statistics(prepared.statistics),
      strategy(plan) {
  if (features.cols() > plan.reduced_width)
    reduced_.emplace(backend, reduce_columns(backend, features, plan.reduced_width, monitor));
  axes_.emplace(principal_axes(statistics.are_words, reduced().cols()));
  panel_nodes_ = sample_rows(backend, nodes(), plan.jurors, {0, ops::Purpose::panel});
  if (is_sampled()) {
    seat_jurors();
  } else {
    panel_ = whole();
  }
}

PrincipalAxes Evidence::principal_axes(bool by_direction, int64_t count) const {
  const Buffer<int32_t> rows = sample_rows(backend, nodes(), axis_rows(), {1, ops::Purpose::panel});
  return {backend, reduced().gather(rows.download()), by_direction, count};
}

MatrixBuffer Evidence::white(int64_t count) const {
  return whitened(axes_->scores(reduced(), count), statistics.row_sums);
}

MatrixBuffer Evidence::whitened(MatrixBuffer scores, std::span<const double> text_lengths) const {
  axes_->whiten(scores);
  if (statistics.are_words) backend.for_each(scores, ops::KeepRows{scores, as_floats(backend, text_lengths).data()});
  return scores;
}

std::shared_ptr<Testimony> Evidence::testimony(CsrBuffer adjacency, MatrixBuffer white) const {
  auto heard = std::make_shared<Testimony>();
  heard->degrees = as_floats(backend, row_sums(backend, adjacency.view()));
  heard->weight_squares = as_floats(backend, row_squares(backend, adjacency.view()));
  heard->white_squares = squared_norms(backend, white);
  heard->adjacency = std::move(adjacency);
  heard->white = std::move(white);
  return heard;
}

std::shared_ptr<const Testimony> Evidence::whole() const {
  if (panel_ && !is_sampled()) return panel_;
  const std::shared_ptr<Testimony> heard = testimony(graph.adjacency(weights), white(reduced().cols()));
  if (!statistics.are_words) return heard;
  const double total = sum(statistics.sums);
  std::vector<double> shares;
  std::vector<double> typical;
  for (size_t word = 0; word < statistics.sums.size(); ++word) {
    shares.push_back(statistics.sums[word] / total);
    typical.push_back(statistics.sums[word] / std::max(1.0, statistics.uses[word]));
  }
  heard->lengths = as_floats(backend, statistics.row_sums);
  heard->word_shares = as_floats(backend, shares);
  heard->typical_uses = as_floats(backend, typical);
  return heard;
}

// A sample of nodes holds almost no edges, so the panel takes in the other ends.
void Evidence::seat_jurors() {
  std::vector<int32_t> seated = panel_nodes_.download();
  std::vector<double> lengths(statistics.are_words ? seated.size() : 0);
  for (size_t seat = 0; seat < lengths.size(); ++seat) lengths[seat] = statistics.row_sums[seated[seat]];
  MatrixBuffer scores = whitened(axes_->scores(reduced().gather(seated)), lengths);

  const CsrBuffer weighted =
      graph.structure().values == nullptr ? CsrBuffer(graph.structure(), {}) : graph.adjacency(weights);
  const ops::SampledNeighbours source{weighted.view(), panel_nodes_.data(), kNeighboursHeard, {2, ops::Purpose::panel}};
  SparseMatrix edges = download(backend, build_rows(backend, strategy.jurors, nodes(), source).view());
  std::unordered_map<int32_t, int32_t> seats;
  for (int32_t seat = 0; seat < strategy.jurors; ++seat) seats[seated[seat]] = seat;
  for (int32_t& node : edges.indices) {
    const auto [found, is_new] = seats.try_emplace(node, seated.size());
    if (is_new) seated.push_back(node);
    node = found->second;
  }
  edges.cols = std::ssize(seated);
  panel_nodes_ = Buffer<int32_t>(backend, seated);
  panel_ = testimony(upload(backend, edges), std::move(scores));
}

}  // namespace smoothcut
