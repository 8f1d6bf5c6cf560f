// The tree of clusters, on seeded random inputs.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/clustering/linkage.hpp"
#include "kernels/ops/random.hpp"
#include "smoothcut/smoothcut.hpp"

namespace smoothcut::testing {
namespace {

size_t count_of(const std::vector<int32_t>& labels) { return std::set(labels.begin(), labels.end()).size(); }

bool nests_in(const std::vector<int32_t>& fine, const std::vector<int32_t>& coarse) {
  std::set<std::pair<int32_t, int32_t>> pairs;
  for (size_t node = 0; node < fine.size(); ++node) pairs.emplace(fine[node], coarse[node]);
  return pairs.size() == count_of(fine);
}

TEST(Tree, LevelsNestAndEveryCutPassesThroughThem) {
  Device device({.threads = 1});
  EXPECT_TRUE(rc::check([&] {
    const int64_t nodes = *rc::gen::resize(100, rc::gen::inRange(120, 400));
    Dataset data = generate({.nodes = nodes,
                             .edges = nodes * *rc::gen::element(1, 2, 3) - nodes / 3,
                             .features = 4,
                             .clusters = *rc::gen::element(2, 5, 9),
                             .inside = *rc::gen::element(0.3, 0.9, 1.0),
                             .noise = *rc::gen::element(0.3, 100.0),
                             .seed = *rc::gen::arbitrary<uint32_t>()});
    if (*rc::gen::arbitrary<bool>()) data.features = DenseMatrix{nodes, 0, {}};
    const int least = *rc::gen::element(1, 1, 7);
    Options options{.method = Auto{.min_size = least}, .clusters = *rc::gen::element(kChooseClusters, 2, 4)};
    const smoothcut::Run run = cluster(device, data.adjacency.view(), data.feature_view(), options).best();
    const smoothcut::Tree& tree = run.diagnosis.value().tree;

    RC_ASSERT(level_of(tree, tree.chosen) == run.clusters);
    if (least == 1 && options.clusters > 0) RC_ASSERT(std::ssize(run.sizes) == options.clusters);
    for (size_t level = 0; level < tree.levels.size(); ++level) {
      const std::vector<int32_t> labels = level_of(tree, level);
      RC_ASSERT(cut(tree, tree.levels[level].clusters) == labels);
      RC_ASSERT(std::ranges::count(labels, tree.levels[level].clusters - 1) >= least);
      if (level > 0) RC_ASSERT(tree.levels[level].clusters > tree.levels[level - 1].clusters);
    }
    std::vector<int32_t> coarser = cut(tree, 1);
    for (int64_t k = 2; k <= tree.levels.back().clusters; ++k) {
      const std::vector<int32_t> finer = cut(tree, k);
      RC_ASSERT(std::cmp_equal(count_of(finer), k) && nests_in(finer, coarser));
      coarser = finer;
    }
    RC_ASSERT_THROWS_AS(cut(tree, tree.levels.back().clusters + 1), InputError);
  }));
}

TEST(Tree, LinkageJoinsTheClosestGroupsEachTime) {
  EXPECT_TRUE(rc::check([] {
    const int32_t count = *rc::gen::inRange(2, 14);
    const ops::Random random(*rc::gen::arbitrary<uint32_t>(), ops::Purpose::weights);
    SparseMatrix links{.cols = count};
    std::vector<int64_t> volumes;
    for (int32_t row = 0; row < count; ++row) {
      for (int32_t col = 0; col < count; ++col) {
        const float weight = random.uniform(std::min(row, col) * count + std::max(row, col));
        if (weight < 0.6F) continue;
        links.indices.push_back(col);
        links.values.push_back(weight);
      }
      links.offsets.push_back(std::ssize(links.indices));
      volumes.push_back(1 + random.below(50, -1 - row));
    }
    const Joins joins = join_by_links(links, volumes);
    RC_ASSERT(std::ssize(joins) == count - 1);
    for (int32_t done = 0; done + 1 < count; ++done) {
      const std::vector<int32_t> groups = groups_after(joins, count, count - done);
      std::map<int32_t, double> volume;
      std::map<Edge, double> affinity;
      for (int32_t row = 0; row < count; ++row) volume[groups[row]] += static_cast<double>(volumes[row]);
      double highest = 0;
      for (int32_t row = 0; row < count; ++row) {
        for (int64_t e = links.offsets[row]; e < links.offsets[row + 1]; ++e) {
          const Edge pair{groups[row], groups[links.indices[e]]};
          if (pair.first != pair.second)
            highest = std::max(highest, affinity[pair] += links.values[e] / volume[pair.first] / volume[pair.second]);
        }
      }
      const Edge joined{groups[joins[done].first], groups[joins[done].second]};
      RC_ASSERT(joined.first != joined.second && affinity[joined] >= highest * (1 - 1e-9));
    }
  }));
}

}  // namespace
}  // namespace smoothcut::testing
