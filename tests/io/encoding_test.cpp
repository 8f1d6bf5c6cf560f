// Tables in memory: an encoding that is fitted on one, and applied to others.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "smoothcut/errors.hpp"
#include "smoothcut/io.hpp"

namespace smoothcut {
namespace {

Column texts(std::string name, std::vector<std::string> cells) {
  std::vector<int32_t> places(cells.size());
  for (int32_t row = 0; row < std::ssize(places); ++row) places[row] = row;
  return {std::move(name), Column::Texts{std::move(places), std::move(cells)}};
}

std::vector<float> cells_of(const FeatureView& features) {
  if (const auto* dense = std::get_if<DenseView>(&features)) return {dense->values.begin(), dense->values.end()};
  const auto& sparse = std::get<SparseView>(features);
  std::vector<float> cells(sparse.rows * sparse.cols);
  for (int64_t row = 0; row < sparse.rows; ++row) {
    for (int64_t e = sparse.offsets[row]; e < sparse.offsets[row + 1]; ++e)
      cells[row * sparse.cols + sparse.indices[e]] += sparse.values[e];
  }
  return cells;
}

Table people() {
  return {{texts("town", {"Oslo", "Rome", "oslo", "Rome"}),
           {"age", Column::Integers({20, 40, Column::kNoInteger, 30})},
           texts("bio", {"red fox", "red hen", "fox", ""}),
           texts("seen", {"13/01/2024", "14/01/2024", "15/01/2024", "16/01/2024"})}};
}

TEST(Encoding, ALaterTableIsMatchedByName) {
  const Encoding encoding = encoding_from_json(to_json(fit_encoding(people(), {.kinds = {"bio=text"}})));
  EXPECT_EQ(encoding, fit_encoding(people(), {.kinds = {"bio=text"}}));
  EXPECT_EQ(encoding.feature_names(),
            (std::vector<std::string>{"age", "seen", "town=Oslo", "town=Rome", "bio:fox", "bio:red"}));

  Table later{{texts("seen", {"01/02/2024", "", ""}), texts("bio", {"Fox, fox and owl", "owl", ""}),
               texts("new", {"a", "b", "c"}), texts("age", {"55", "", ""}), texts("town", {"Bern", " ROME", ""})}};
  const Encoded encoded = apply_encoding(encoding, later);
  EXPECT_EQ(cells_of(encoded.view()), (std::vector<float>{55, 19, 0, 0, 2, 0, 30, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(encoded.description.missing_cells, (std::vector<int64_t>{6, 7}));
  EXPECT_EQ(encoded.description.absent_rows, std::vector{2});

  later.columns.pop_back();
  try {
    apply_encoding(encoding, later);
    ADD_FAILURE();
  } catch (const InputError& error) {
    EXPECT_NE(std::string(error.what()).find("'town'"), std::string::npos);
  }
}

TEST(Encoding, TablesAreJoinedByIdsAndCanBeReadByAnEarlierFit) {
  Table nodes = people();
  nodes.columns.push_back(texts("who", {"d", "c", "b", "a"}));
  const Table edges{{texts("from", {"a", "b", "c", "d"}), texts("to", {"b", "c", "d", "e"})}};
  const Input first = read_tables({edges, nodes}, {.text = {"bio"}});
  EXPECT_EQ(first.names.nodes, (std::vector<std::string>{"d", "c", "b", "a", "e"}));
  EXPECT_EQ(std::get<SparseView>(first.features).description->absent_rows, std::vector{4});

  std::ranges::reverse(nodes.columns);
  nodes.columns.push_back({"extra", Column::Floats({1.5, 2.5, 3.5, 4.5})});
  EXPECT_EQ(cells_of(read_tables({edges, nodes}, {.encoding = first.encoding}).features), cells_of(first.features));
}

TEST(Encoding, ApplyingAFitToItsOwnTableGivesTheSameMatrix) {
  const std::vector<std::vector<std::string>> kinds{{"1", "2.5", "-3", "$4", "1,000"},
                                                    {"a", "A", "b", "c d", "\xff"},
                                                    {"1"},
                                                    {"x"},
                                                    {"2020-01-02", "3 May 2021", "13/02/2020"},
                                                    {"[1, 2]", "3 4.5"},
                                                    {"1,2,3", "4", "2,4,7,1"},
                                                    {"the red fox ran", "a red hen ran far", "the far hen", "a fox"}};
  EXPECT_TRUE(rc::check([&] {
    const int rows = *rc::gen::inRange(1, 12);
    Table table;
    for (int left = *rc::gen::inRange(1, 5); left > 0; --left) {
      std::vector<std::string> choices = *rc::gen::elementOf(kinds);
      choices.emplace_back();
      table.columns.push_back(texts(fmt::format("c{}", left % 3),
                                    *rc::gen::container<std::vector<std::string>>(rows, rc::gen::elementOf(choices))));
    }
    const auto [encoding, encoded] = encode(table, {.date_order = "dmy"});
    const Encoded again = apply_encoding(encoding_from_json(to_json(encoding)), table);
    RC_ASSERT(cells_of(again.view()) == cells_of(encoded.view()));
    RC_ASSERT(again.description.missing_cells == encoded.description.missing_cells);
    RC_ASSERT(again.description.absent_rows == encoded.description.absent_rows);
  }));
}

}  // namespace
}  // namespace smoothcut
