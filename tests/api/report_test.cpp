// What the command line cannot reach: arrays on a device, wrong arguments, and results too large to fit in a test.
#include "smoothcut/report.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "smoothcut/errors.hpp"

namespace smoothcut {
namespace {

// Node i is in cluster i % k. It has three edges inside, one to the next cluster, and only its cluster's feature.
struct Planted {
  Planted(int32_t nodes, int32_t k) {
    Run& run = outcome.result.runs.emplace_back();
    outcome.result.input = {.nodes = nodes, .features = k};
    run.sizes.assign(k, nodes / k);
    adjacency.cols = nodes;
    features.cols = k;
    for (int32_t node = 0; node < nodes; ++node) {
      run.clusters.push_back(node % k);
      for (const int32_t step : {k, 2 * k, 3 * k, 1}) adjacency.indices.push_back((node + step) % nodes);
      adjacency.offsets.push_back(std::ssize(adjacency.indices));
      features.indices.push_back(node % k);
      features.offsets.push_back(node + 1);
    }
    adjacency.values.assign(adjacency.indices.size(), 1);
    features.values.assign(nodes, 1);
  }

  Outcome outcome;
  SparseMatrix adjacency;
  SparseMatrix features;
};

TEST(Report, StaysSmallAndRightWithThousandsOfClusters) {
  const Planted planted(400'000, 4000);
  const std::string text = report_data(planted.outcome, planted.adjacency.view(), planted.features.view(),
                                       planted.outcome.result.best().clusters);
  EXPECT_LT(text.size(), 400'000);
  const auto data = nlohmann::json::parse(text);
  EXPECT_EQ(data["clusters"].size(), 1000);
  EXPECT_EQ(data["clusters"][999]["name"], "#999");
  EXPECT_FALSE(data["search"].contains("numbers"));
  EXPECT_EQ(data["confusion"]["counts"][50][50], 3950 * 100);
  EXPECT_EQ(data["sizes"].back()[0], 3999);
}

// The rows' values are their numbers, so that the medians are known. Most nodes are in the first cluster.
TEST(Report, SampledRowsKeepTheirMedians) {
  constexpr int32_t kNodes = 1'000'000;
  Result result;
  auto& run = result.runs.emplace_back();
  run.sizes = {kNodes - 1100, 1000, 100};
  DenseMatrix features{kNodes, 1};
  for (int32_t node = 0; node < kNodes; ++node) {
    run.clusters.push_back(node < 100 ? 2 : node < 1100 ? 1 : 0);
    features.values.push_back(static_cast<float>(node));
  }
  const Profiles profiles = profile_clusters(result, {.features = features.view(), .names = {.features = {"age"}}});
  EXPECT_TRUE(profiles.rows_sampled);
  EXPECT_EQ(profiles.clusters[0].name, "high age");
  EXPECT_NEAR(profiles.clusters[0].traits.at(0).inside, 500'550, 10);
  EXPECT_EQ(profiles.clusters[0].traits.at(0).elsewhere, 549.5);
  EXPECT_EQ(profiles.clusters[2].traits.at(0).inside, 49.5);
  EXPECT_NEAR(profiles.clusters[2].traits.at(0).elsewhere, 500'050, 10);
}

TEST(Report, ProfilesShowLastingNumbers) {
  Planted planted(100, 4);
  planted.outcome.result.runs[0].numbers = {7, 0, 9, 2};
  const auto data =
      nlohmann::json::parse(report_data(planted.outcome, planted.adjacency.view(), planted.features.view()));
  EXPECT_EQ(data["clusters"][2]["number"], 9);
  EXPECT_EQ(data["search"]["numbers"][4], 7);
}

TEST(Report, SampledLinksKeepTheirShares) {
  const Planted planted(100'000, 4);
  const auto links =
      nlohmann::json::parse(report_data(planted.outcome, planted.adjacency.view(), planted.features.view()))["links"];
  EXPECT_EQ(links["sampled"], true);
  EXPECT_NEAR(links["ends"][0][0].get<double>() / links["ends"][0][1].get<double>(), 6, 0.3);
  EXPECT_EQ(links["ends"][0][2], 0);
}

TEST(Report, LeavesArraysOnADeviceUnread) {
  const Planted planted(100, 4);
  const SparseView nowhere{.rows = 100, .cols = 100, .on_device = true};
  const auto data = nlohmann::json::parse(report_data(planted.outcome, nowhere, nowhere));
  EXPECT_FALSE(data.contains("links"));
  EXPECT_TRUE(data["clusters"][0]["traits"].empty());
  EXPECT_EQ(data["clusters"][0]["size"], 25);
}

TEST(Report, RefusesWhatBelongsToAnotherFit) {
  const Planted planted(100, 4);
  const std::vector<int32_t>& labels = planted.outcome.result.best().clusters;
  EXPECT_THROW(report_data(planted.outcome, Planted(80, 4).adjacency.view(), {}), InputError);
  EXPECT_THROW(report_data(planted.outcome, {}, {}, std::span(labels).first(99)), InputError);
  EXPECT_THROW(report_data(planted.outcome, {}, {}, labels, {.classes = {"one"}}), InputError);
  EXPECT_THROW(summary_json(planted.outcome, {.nodes = {"one"}}), InputError);
}

TEST(Report, LongAndBrokenNamesStayValidAndInert) {
  const Planted planted(100, 4);
  Names names{.features = {"</script>", "\xff", "a", "b"}};
  for (int repeat = 0; repeat < 1000; ++repeat) names.features[2] += "語";
  const std::string text = report_data(planted.outcome, {}, planted.features.view(), {}, names);
  const auto clusters = nlohmann::json::parse(text)["clusters"];
  EXPECT_EQ(clusters[1]["traits"][0][1], "\uFFFD");
  const std::string shortened = clusters[2]["traits"][0][1];
  EXPECT_LT(shortened.size(), 110);
  EXPECT_EQ(shortened.find("\uFFFD"), std::string::npos);
  std::ostringstream page;
  write_report(page, text);
  EXPECT_NE(page.str().find(R"("\u003c/script>")"), std::string::npos);
}

}  // namespace
}  // namespace smoothcut
