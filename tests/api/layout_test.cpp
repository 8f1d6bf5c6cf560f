// Fits without a graph, and properties of the search and of the graph of places.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "host/graph/neighbours.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "smoothcut/smoothcut.hpp"
#include "tests/oracle/neighbours.hpp"

namespace smoothcut::testing {
namespace {

// With many ties and equal rows.
std::vector<double> any_numbers(int64_t count) {
  const auto number = rc::gen::resize(100, rc::gen::inRange(0, *rc::gen::element(2, 5, 100)));
  const auto numbers = *rc::gen::container<std::vector<int>>(count, number);
  return {numbers.begin(), numbers.end()};
}

Options quick(int clusters) {
  Options options = make_options("kmeans");
  options.clusters = clusters;
  options.restarts = 1;
  return options;
}

TEST(Layout, CellsGiveTheOraclesListsForAnyPoints) {
  const auto backend = cpu::make_backend(1, 0);
  EXPECT_TRUE(rc::check([&] {
    oracle::Matrix points(*rc::gen::inRange(1, 400), *rc::gen::inRange(1, 6));
    points.values = any_numbers(points.rows * points.cols);
    const int32_t count = *rc::gen::inRange(1, 20);
    const MatrixBuffer resident(*backend, points.rows, points.cols,
                                std::vector<float>(points.values.begin(), points.values.end()));
    const Neighbours found =
        nearest_neighbours(*backend, resident, {.count = count, .exact_rows = 0, .recall = 1}, Monitor());
    for (int64_t row = 0; row < points.rows; ++row)
      RC_ASSERT(download(*backend, found.rows().row(row), count) == oracle::nearest_rows(points, row, count));
  }));
}

TEST(Layout, PlacesAreLinkedWithinBatchesWhateverTheirUnitAndOrigin) {
  Device device({.threads = 1});
  EXPECT_TRUE(rc::check([&] {
    const int64_t nodes = *rc::gen::inRange(2, 150);
    std::vector<double> places = any_numbers(nodes * *rc::gen::element(2, 3));
    const auto batches = *rc::gen::container<std::vector<int32_t>>(nodes, rc::gen::element(0, 1, 3));
    const std::vector<double> numbers = any_numbers(2 * nodes);
    const DenseMatrix features{nodes, 2, {numbers.begin(), numbers.end()}};
    const auto edges = [&] { return cluster(device, {{}, places, batches}, features.view(), quick(2)).layout.edges; };
    const SparseMatrix first = edges();
    for (int64_t node = 0; node < nodes; ++node) {
      for (int64_t e = first.offsets[node]; e < first.offsets[node + 1]; ++e)
        RC_ASSERT(batches[first.indices[e]] == batches[node]);
    }
    const int exponent = *rc::gen::element(-200, 0, 200);
    for (double& place : places) place = std::ldexp(place + 1e12, exponent);
    const SparseMatrix moved = edges();
    RC_ASSERT(moved.offsets == first.offsets);
    RC_ASSERT(moved.indices == first.indices);
  }));
}

TEST(Layout, ManyColumnsOfNoiseDoNotChooseTheNeighbours) {
  constexpr int64_t kRows = 900;
  constexpr int64_t kCols = 100;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<float> noise;
  DenseMatrix features{kRows, kCols};
  for (int64_t at = 0; at < kRows * kCols; ++at)
    features.values.push_back(0.6F * static_cast<float>(at / kCols % 6) + noise(random));
  Device device({.threads = 1});
  const SparseMatrix edges = cluster(device, Layout{}, features.view(), quick(6)).layout.edges;
  double inside = 0;
  for (int64_t row = 0; row < kRows; ++row) {
    for (int64_t e = edges.offsets[row]; e < edges.offsets[row + 1]; ++e)
      inside += edges.indices[e] % 6 == row % 6 ? 1 : 0;
  }
  EXPECT_GT(inside / static_cast<double>(edges.indices.size()), 0.98);
}

TEST(Layout, ThePlanCoversBuildingTheGraphAndAligningBatches) {
  for (const GeneratorOptions& shape : {GeneratorOptions{.nodes = 2000, .features = 400, .clusters = 4, .words = 20},
                                        GeneratorOptions{.nodes = 17'000, .features = 4, .clusters = 4}}) {
    const Dataset data = generate(shape);
    const std::vector<double> places = oracle::random_matrix(shape.nodes, 2, 1).values;
    std::vector<int32_t> batches(shape.nodes);
    for (int32_t node = 0; node < shape.nodes; ++node) batches[node] = node % 3;
    for (const Layout& layout : {Layout{}, Layout{{}, places}, Layout{{}, places, batches}, Layout{{}, {}, batches}}) {
      Device device({.threads = 1});
      constexpr int64_t kProgram = int64_t{32} << 20;
      const int64_t planned = plan(device, layout, data.feature_view(), quick(4)).peak_bytes - kProgram;
      const Result result = cluster(device, layout, data.feature_view(), quick(4));
      EXPECT_GE(planned, result.peak_device_bytes);
      EXPECT_LE(planned, 4 * result.peak_device_bytes);
      EXPECT_EQ(std::ssize(result.layout.edges.indices), result.input.edges);
    }
  }
}

TEST(Layout, WhatDoesNotFitTheFeaturesIsRefused) {
  const DenseMatrix features{3, 1, {0, 1, 2}};
  const SparseMatrix edges{3, {0, 0, 0, 0}};
  const std::vector<double> places{0, 0, 1, 1, 2, 2, 3, 3, NAN};
  const std::vector<int32_t> batches{0, 1, 0, -2, 0, 0, kMostBatches};
  const auto three_from = [&](size_t first) { return std::span(batches).subspan(first, 3); };
  EXPECT_NO_THROW(validate({{}, std::span(places).first(6), three_from(0)}, features.view(), quick(2)));
  for (const Layout& layout :
       {Layout{{}, places}, Layout{{}, std::span(places).first(4)}, Layout{edges.view(), std::span(places).first(6)},
        Layout{{}, {}, batches}, Layout{{}, {}, three_from(1)}, Layout{{}, {}, three_from(4)}}) {
    EXPECT_THROW(validate(layout, features.view(), quick(2)), InputError);
  }
  EXPECT_THROW(validate(Layout{}, DenseMatrix{3, 0}.view(), quick(2)), InputError);
}

}  // namespace
}  // namespace smoothcut::testing
