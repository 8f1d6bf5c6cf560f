// Models, new nodes and fits that go on from an earlier one, on every back end.
#include <algorithm>
#include <numeric>

#include "host/model/lineage.hpp"
#include "host/model/membership.hpp"
#include "smoothcut/smoothcut.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

// The graph among the first nodes.
Dataset first_of(const Dataset& all, int64_t nodes) {
  const auto& features = std::get<DenseMatrix>(all.features);
  Dataset part{
      {.cols = nodes},
      DenseMatrix{nodes, features.cols, {features.values.begin(), features.values.begin() + nodes * features.cols}}};
  for (int64_t row = 0; row < nodes; ++row) {
    for (int64_t e = all.adjacency.offsets[row]; e < all.adjacency.offsets[row + 1]; ++e) {
      if (all.adjacency.indices[e] < nodes) part.adjacency.indices.push_back(all.adjacency.indices[e]);
    }
    part.adjacency.offsets.push_back(std::ssize(part.adjacency.indices));
  }
  return part;
}

class Models : public OnBackend {
 protected:
  static Model fitted(Device& device, const Dataset& data, bool has_edges) {
    const Layout layout = layout_of(data, has_edges);
    return model_of(cluster(device, layout, data.feature_view(), {.clusters = 3}), layout, data.feature_view());
  }
  static Layout layout_of(const Dataset& data, bool has_edges) {
    return has_edges ? Layout{data.adjacency.view()} : Layout{};
  }

  Dataset grown_ = generate({.nodes = 120,
                             .features = 12,
                             .clusters = 3,
                             .inside = 0.92,
                             .size_ratio = 1.5,
                             .degree_exponent = 5,
                             .noise = 0.15});
  Device device_{open_backend(GetParam()), 1};
  Device cpu_{{.threads = 1}};
};

TEST_P(Models, ServeOnAnotherBackEnd) {
  for (const bool has_edges : {true, false}) {
    for (const auto& [fitting, placing] : {std::pair(&device_, &cpu_), {&cpu_, &device_}}) {
      const Model model = fitted(*fitting, first_of(grown_, 100), has_edges);
      const Layout layout = layout_of(grown_, has_edges);
      const std::vector<int32_t> rows = match_nodes(model, layout, grown_.feature_view()).value();
      ASSERT_EQ(std::ranges::count(rows, -1), 20);
      const smoothcut::Run run = assign(*placing, layout, grown_.feature_view(), {model, rows}, true).best();
      EXPECT_TRUE(std::ranges::equal(std::span(run.clusters).first(100), level_of(model.tree, model.tree.chosen)));
      EXPECT_GT(score(grown_.labels, run.clusters).acc, 0.97);
      const SparseMatrix& shares = run.diagnosis->memberships;
      EXPECT_NEAR(std::reduce(shares.values.begin(), shares.values.end()), 120, 0.3);
    }
  }
}

TEST_P(Models, LetAFitGoOnUnderTheirNumbers) {
  Model with_statistics = fitted(cpu_, first_of(grown_, 100), true);
  with_statistics.numbers = {7, 2, 4};
  with_statistics.next_number = 9;
  std::vector<int32_t> before = level_of(with_statistics.tree, with_statistics.tree.chosen);
  for (int32_t& cluster : before) cluster = with_statistics.numbers[cluster];
  const Layout layout{grown_.adjacency.view()};
  for (const Model& model : {with_statistics, model_of(before)}) {
    const std::vector<int32_t> rows = match_nodes(model, layout, grown_.feature_view(), {}, Known::rows).value();
    const smoothcut::Run run = cluster(device_, layout, grown_.feature_view(), {}, {model, rows}).best();
    EXPECT_TRUE(std::ranges::equal(std::span<const int32_t>(run.numbered(run.clusters)).first(100), before));
    EXPECT_GT(score(grown_.labels, run.clusters).acc, 0.97);
    EXPECT_TRUE(run.lineage->changes.empty());
  }
}

TEST_P(Models, RefuseRowsThatTheyDoNotHave) {
  const Model model = fitted(cpu_, grown_, true);
  for (const std::vector<int32_t>& rows : {std::vector<int32_t>(119, -1), std::vector(120, 5), std::vector(120, 120)})
    EXPECT_THROW(assign(device_, {grown_.adjacency.view()}, grown_.feature_view(), {model, rows}), InputError);
}

TEST_P(Models, TraceEachKindOfChange) {
  // 10 stays, 11 splits, 12 and 13 merge, 14 goes, and the last three nodes are new.
  const Model model = model_of(std::vector{10, 10, 11, 11, 11, 11, 11, 12, 12, 12, 13, 14});
  const std::vector<int32_t> rows{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -1, -1, -1};
  const Labels labels = upload_labels(backend(), std::vector{4, 4, 1, 1, 1, 3, 3, 0, 0, 0, 0, 2, 2, 2});
  smoothcut::Run run{.sizes = cluster_sizes(backend(), labels)};
  trace_lineage(backend(), {model, rows}, labels, run);
  EXPECT_EQ(run.numbers, (std::vector{12, 11, 15, 16, 10}));
  using Listed = std::tuple<Change::Kind, std::vector<int32_t>, std::vector<int32_t>, int64_t>;
  std::vector<Listed> changes;
  for (const Change& change : run.lineage->changes)
    changes.emplace_back(change.kind, change.from, change.to, change.nodes);
  EXPECT_EQ(changes, (std::vector<Listed>{{Change::Kind::born, {}, {15}, 3},
                                          {Change::Kind::split, {11}, {11, 16}, 5},
                                          {Change::Kind::ended, {14}, {}, 1},
                                          {Change::Kind::merged, {12, 13}, {12}, 4}}));
  EXPECT_EQ(run.lineage->moved_nodes, 3);
  EXPECT_EQ(run.lineage->next_number, 17);
}

TEST_P(Models, MoveANodeOnlyIfItsEvidenceHasGrownByTheMargin) {
  const std::vector<float> logits{0, 1, 0, 1, 0, 5, 0, 5, 9, 0, 0, 9};
  const Labels homes = upload_labels(backend(), std::vector{-1, 0, 0, 0, 0, 1});
  Labels labels = upload_labels(backend(), std::vector{0, 0, 0, 0, 0, 1});
  const Buffer<float> doubts(backend(), std::vector<float>{0, 0, 0, 4, 0, 0});
  const Weigher weigh = [&](const Labels&) { return Odds{{backend(), 6, 2, logits}}; };
  settle(Share(backend(), 6), weigh, {homes, doubts.data(), 3}, 2, labels);
  EXPECT_EQ(labels.download(), (std::vector{1, 0, 1, 0, 0, 1}));
}

SMOOTHCUT_BACKEND_SUITE(Models);

}  // namespace
}  // namespace smoothcut::testing
