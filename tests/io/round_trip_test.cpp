// Whatever is written in one of the forms that the readers take comes back as it was.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>
#include <sstream>

#include "host/io/arrays/npy.hpp"
#include "tests/io/in_memory.hpp"

namespace smoothcut::io {
namespace {

using Row = std::vector<std::string>;
using Edges = std::multiset<std::tuple<std::string, std::string, float>>;

int below(int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); }

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[below(static_cast<int>(choices.size()))];
}

float any_number() { return static_cast<float>(below(20'001) - 10'000) * one_of({1.0F, 0.0625F, 1e-20F, 1e20F}); }

// Distinct ids, made of what troubles parsers.
Row any_ids(int count) {
  std::set<std::string> seen;
  Row ids;
  while (std::ssize(ids) < count) {
    std::string id;
    for (int length = 1 + below(4); length > 0; --length)
      id += one_of<const char*>(
          {"0", "7", "42", "a", "é", "語", " ", ",", ";", "\t", "|", "\"", "\n", "\r\n", "#", "%", "N"});
    if (seen.insert(id).second) ids.push_back(id);
  }
  return ids;
}

struct Dialect {
  char separator = one_of({',', ';', '\t', '|'});
  std::string line_end = one_of<const char*>({"\n", "\r\n", "\r"});
  std::string start = one_of<const char*>({"", "\xef\xbb\xbf", "\n# a comment\n"});
  std::string padding = one_of<const char*>({"", " "});
  bool quote_all = below(2) == 0;

  std::string cell(const std::string& text) const {
    if (!quote_all && text.find_first_of(" ,;\t|\"\r\n#%") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
  }

  std::string write(const std::vector<Row>& rows) const {
    std::string text = start;
    for (const Row& row : rows) {
      for (size_t i = 0; i < row.size(); ++i) text += (i > 0 ? separator + padding : "") + cell(row[i]);
      if (&row != &rows.back() || below(2) == 0) text += below(8) == 0 ? line_end + line_end : line_end;
    }
    return text;
  }
};

Edges edges_of(const Input& input) {
  Edges edges;
  const SparseView& graph = input.adjacency;
  for (int64_t row = 0; row < graph.rows; ++row) {
    for (int64_t e = graph.offsets[row]; e < graph.offsets[row + 1]; ++e)
      edges.emplace(input.names.node(row), input.names.node(graph.indices[e]), graph.values[e]);
  }
  return edges;
}

std::vector<float> dense_values(const Input& input) {
  const std::span<const float> values = std::get<DenseView>(input.features).values;
  return {values.begin(), values.end()};
}

TEST(RoundTrip, TablesInAnyDialect) {
  EXPECT_TRUE(rc::check([] {
    const int nodes = 2 + below(12);
    const Row ids = any_ids(nodes);
    std::vector<Row> edge_rows{{"source", "target", "weight"}};
    Edges edges;
    for (int count = 1 + below(30); count > 0; --count) {
      const auto& [from, to, weight] = *edges.emplace(ids[below(nodes)], ids[below(nodes)], std::abs(any_number()));
      edge_rows.push_back({from, to, fmt::format("{}", weight)});
    }
    std::vector<Row> node_rows{{"p", "id", "q", "label"}};
    std::vector<float> values;
    for (const std::string& id : ids) {
      values.insert(values.end(), {any_number(), any_number()});
      node_rows.push_back({fmt::format("{}", values.end()[-2]), id, fmt::format("{}", values.back()), "of " + id});
    }
    const std::map<std::string, std::string> files{{"g", Dialect().write(edge_rows)},
                                                   {"f", Dialect().write(node_rows)}};
    RC_LOG() << files.at("g") << "\n\n" << files.at("f") << '\n';

    const Input input = read_from_memory({.graph = "g", .features = "f", .label_column = "label"}, files);
    RC_ASSERT(std::ssize(input.labels) == nodes);
    RC_ASSERT(input.adjacency.rows == nodes);
    RC_ASSERT((edges_of(input) == edges));
    RC_ASSERT((dense_values(input) == values));
    for (int node = 0; node < nodes; ++node) {
      RC_ASSERT((input.names.node(node) == ids[node]));
      RC_ASSERT((input.names.class_name(input.labels[node]) == "of " + ids[node]));
    }
  }));
}

TEST(RoundTrip, MatrixMarketAndNumPy) {
  EXPECT_TRUE(rc::check([] {
    const int nodes = 1 + below(40);
    const int count = below(50);
    const bool symmetric = below(2) == 0;
    std::string graph = fmt::format("%%MatrixMarket matrix coordinate real {0}\n{1} {1} {2}\n",
                                    symmetric ? "symmetric" : "general", nodes, count);
    Edges edges;
    for (int entry = 0; entry < count; ++entry) {
      const int row = below(nodes);
      const int col = below(symmetric ? row + 1 : nodes);
      const float weight = std::abs(any_number());
      graph += fmt::format("{} {} {}\n", row + 1, col + 1, weight);
      edges.emplace(std::to_string(row), std::to_string(col), weight);
      if (symmetric && row != col) edges.emplace(std::to_string(col), std::to_string(row), weight);
    }
    DenseMatrix features{nodes, 1 + below(3)};
    while (std::ssize(features.values) < features.rows * features.cols) features.values.push_back(any_number());
    std::ostringstream array;
    write_npy(array, features.view());

    const Input input = read_from_memory({"g", "f"}, {{"g", graph}, {"f", array.str()}});
    RC_ASSERT((edges_of(input) == edges));
    RC_ASSERT((dense_values(input) == features.values));
  }));
}

TEST(Mapping, PlainFloatsAreNotCopied) {
  std::ostringstream array;
  write_npy(array, DenseMatrix{2, 1, {3, 4}}.view());
  const std::string bytes = array.str();
  const Array<float> values = read_values<float>(open_npy(source_in_memory("x", bytes, nullptr)));
  EXPECT_EQ(static_cast<const void*>(values.values.data() + 2), bytes.data() + bytes.size());
}

}  // namespace
}  // namespace smoothcut::io
