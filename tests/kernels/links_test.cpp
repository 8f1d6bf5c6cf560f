// Sums of edge weights by cluster, and what is built on them, against plain loops.
#include <map>
#include <ranges>
#include <set>

#include "host/graph/moves.hpp"
#include "host/nodes/sparse.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

constexpr int32_t kNodes = 703;

// Symmetric, in weights that fixed point holds exactly. Node 5 is a hub, and the last nodes have no edges.
SparseMatrix awkward_graph(int64_t draws) {
  const ops::Random random(1, ops::Purpose::planted_edges);
  std::vector<std::map<int32_t, float>> rows(kNodes);
  for (int64_t e = 0; e < draws; ++e) {
    const auto a = static_cast<int32_t>(e % 4 == 0 && draws > kNodes ? 5 : random.below(kNodes - 9, 2 * e));
    const auto b = static_cast<int32_t>(random.below(kNodes - 9, 2 * e + 1));
    rows[a][b] = rows[b][a] = static_cast<float>(1 + e % 3) / 2;
  }
  SparseMatrix graph{.cols = kNodes};
  for (const auto& row : rows) {
    for (const auto& [col, weight] : row) {
      graph.indices.push_back(col);
      graph.values.push_back(weight);
    }
    graph.offsets.push_back(std::ssize(graph.indices));
  }
  return graph;
}

std::vector<int32_t> drawn_labels(int64_t clusters, int32_t least) {
  std::vector<int32_t> labels(kNodes);
  for (int32_t i = 0; i < kNodes; ++i)
    labels[i] =
        least + static_cast<int32_t>(ops::Random(clusters, ops::Purpose::planted_ids).below(clusters - least, i));
  labels.back() = static_cast<int32_t>(clusters - 1);
  return labels;
}

class LinkSums : public OnBackend {
 protected:
  SparseMatrix graph = awkward_graph(3000);
  CsrBuffer on_device = upload(backend(), graph);
  std::vector<int32_t> sides = drawn_labels(2, 0);
  Labels within = upload_labels(backend(), sides);
};

TEST_P(LinkSums, RankingGivesEachRowItsTwoBestClustersOnce) {
  const Links links(backend(), on_device.view());
  const Links inside = confine(backend(), links, within);
  const std::vector<int64_t> degrees = links.degrees.download();
  for (const auto& [clusters, confined] : {std::pair{3, false}, {40, true}, {600, false}, {20'000, false}}) {
    const std::vector<int32_t> labels = drawn_labels(clusters, -1);
    const Labels placed = upload_labels(backend(), labels);
    const Buffer<int64_t> volumes = cluster_totals(backend(), placed, kNodes, links.degrees.data());
    std::set<int64_t> taken;
    for (Turn turn{.turns = 4}; turn.turn < turn.turns; ++turn.turn) {
      const Buffer<BestOffers> offers(backend(), turn.runs(kNodes));
      const Buffer<int32_t> choices(backend(), offers.size());
      LinkRanking job{confined ? inside.graph : links.graph,
                      placed.data(),
                      clusters,
                      inside.degrees.data(),
                      volumes.data(),
                      1.5 / links.volume,
                      turn,
                      offers.data()};
      backend().rank_links(job);
      job.offers = nullptr;
      job.choices = choices.data();
      backend().rank_links(job);
      const std::vector<BestOffers> found = offers.download();
      EXPECT_TRUE(std::ranges::equal(choices.download(), found, {}, {}, [](auto& best) { return best.first.cluster; }));
      for (int64_t run = 0; run < offers.size(); ++run) {
        const int64_t row = turn.row(run);
        if (row >= kNodes) {
          EXPECT_EQ(found[run].first.cluster, -1);
          continue;
        }
        EXPECT_TRUE(taken.insert(row).second);
        std::map<int32_t, double> gains{{labels[row], 0.25 / kLinkUnit}};
        for (int64_t e = graph.offsets[row]; e < graph.offsets[row + 1]; ++e) {
          const int32_t other = graph.indices[e];
          if (other != row && (!confined || sides[other] == sides[row])) gains[labels[other]] += graph.values[e];
        }
        gains.erase(-1);
        for (int32_t other = 0; other < kNodes; ++other) {
          if (other != row && gains.contains(labels[other]))
            gains[labels[other]] -= 1.5 * static_cast<double>(degrees[row] * degrees[other]) / links.volume / kLinkUnit;
        }
        for (const Offer& offer : {found[run].first, found[run].second}) {
          ASSERT_EQ(offer.cluster < 0, gains.empty()) << row;
          if (gains.empty()) break;
          EXPECT_NEAR(offer.gain, gains.at(offer.cluster), 1e-9) << row;
          EXPECT_NEAR(offer.gain, std::ranges::max(std::views::values(gains)), 1e-9);
          gains.erase(offer.cluster);
        }
      }
    }
    EXPECT_EQ(taken.size(), kNodes);
  }
}

TEST_P(LinkSums, ContractionAddsUpEachPairOfLabels) {
  const Links inside = confine(backend(), Links(backend(), on_device.view()), within);
  for (const auto& [clusters, confined] : {std::pair{1, false}, {7, true}, {900, false}, {20'000, false}}) {
    const std::vector<int32_t> rows = drawn_labels(clusters, -1);
    const std::vector<int32_t> cols = drawn_labels(clusters + 2, -1);
    std::map<std::pair<int32_t, int32_t>, float> expected;
    for (int32_t row = 0; row < kNodes; ++row) {
      for (int64_t e = graph.offsets[row]; e < graph.offsets[row + 1]; ++e) {
        const int32_t col = graph.indices[e];
        if (rows[row] >= 0 && cols[col] >= 0 && (!confined || sides[row] == sides[col]))
          expected[{rows[row], cols[col]}] += graph.values[e];
      }
    }
    const SparseMatrix table = download(
        backend(), backend()
                       .contract({confined ? inside.graph : on_device.view(), upload_labels(backend(), rows).data(),
                                  clusters, upload_labels(backend(), cols).data(), clusters + 2})
                       .view());
    ASSERT_EQ(table.indices.size(), expected.size());
    for (int32_t row = 0; row < clusters; ++row) {
      for (int64_t e = table.offsets[row]; e < table.offsets[row + 1]; ++e)
        EXPECT_EQ(table.values[e], (expected[{row, table.indices[e]}]));
    }
  }
}

TEST_P(LinkSums, PiecesAreNumberedByTheirLowestNode) {
  const SparseMatrix sparse = awkward_graph(600);
  for (const bool confined : {false, true}) {
    std::vector<int32_t> expected(kNodes, -1);
    int32_t count = 0;
    for (int32_t start = 0; start < kNodes; ++start) {
      if (expected[start] >= 0) continue;
      expected[start] = count++;
      for (std::vector<int32_t> open{start}; !open.empty();) {
        const int32_t node = open.back();
        open.pop_back();
        for (int64_t e = sparse.offsets[node]; e < sparse.offsets[node + 1]; ++e) {
          const int32_t other = sparse.indices[e];
          if (expected[other] >= 0 || (confined && sides[other] != sides[node])) continue;
          expected[other] = expected[start];
          open.push_back(other);
        }
      }
    }
    EXPECT_EQ(connected_pieces(backend(), upload(backend(), sparse).view(), confined ? &within : nullptr).download(),
              expected);
  }
}

TEST_P(LinkSums, LabelsAreIntersectedRenumberedAndCompared) {
  const Labels first = upload_labels(backend(), std::vector{4, 4, 0, 0, 0, 2, 2});
  const Labels second = upload_labels(backend(), std::vector{1, 0, 1, 1, 1, 0, 0});
  Labels both = intersect(backend(), first, second);
  EXPECT_EQ(both.download(), (std::vector{3, 2, 0, 0, 0, 1, 1}));
  number_largest_first(backend(), both);
  EXPECT_EQ(both.download(), (std::vector{2, 3, 0, 0, 0, 1, 1}));
  keep_clusters(backend(), both, 2);
  EXPECT_EQ(both.download(), (std::vector{-1, -1, 0, 0, 0, 1, 1}));
  // Of 21 pairs, 5 share a cluster of the first, 9 one of the second, and 4 both.
  EXPECT_NEAR(adjusted_rand(overlaps(backend(), first, second)), (4 - 45.0 / 21) / (7 - 45.0 / 21), 1e-12);
}

SMOOTHCUT_BACKEND_SUITE(LinkSums);

}  // namespace
}  // namespace smoothcut::testing
