// A model comes back from its file as it was, and no damage to the file goes unnoticed or does harm.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

#include "smoothcut/smoothcut.hpp"

// From fuzz_model.cpp. It aborts if a promise is broken.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace smoothcut {
namespace {

struct Saved {
  Dataset data;
  Layout layout;
  Model model;
  std::string bytes;

  Saved(int features, int words, bool has_edges)
      : data(
            generate({.nodes = 90, .features = features, .clusters = 3, .inside = 0.9, .words = words, .noise = 0.3})) {
    if (has_edges) layout.adjacency = data.adjacency.view();
    Device device({.threads = 1});
    model = model_of(cluster(device, layout, data.feature_view(), {.clusters = 3}), layout, data.feature_view());
    std::ostringstream out;
    write_model(out, model);
    bytes = std::move(out).str();
  }
};

const std::array<Saved, 4>& examples() {
  static const std::array all{Saved(6, 0, true), Saved(30, 6, true), Saved(0, 0, true), Saved(6, 0, false)};
  return all;
}

size_t below(size_t bound) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, bound)); }

TEST(ModelFile, PlacesNodesAsTheModelDid) {
  Device device({.threads = 1});
  for (const Saved& saved : examples()) {
    std::vector<int32_t> rows = *match_nodes(saved.model, saved.layout, saved.data.feature_view());
    std::fill(rows.begin() + 70, rows.end(), -1);
    const auto place = [&](const Model& model) {
      return assign(device, saved.layout, saved.data.feature_view(), {model, rows}).best();
    };
    const smoothcut::Run before = place(saved.model);
    const smoothcut::Run after = place(model_from_bytes(saved.bytes));
    EXPECT_EQ(after.clusters, before.clusters);
    EXPECT_EQ(after.diagnosis->confidence, before.diagnosis->confidence);
  }
}

TEST(ModelFile, IsRefusedIfCutOrChangedAnywhere) {
  EXPECT_TRUE(rc::check([] {
    std::string bytes = examples()[below(4)].bytes;
    const size_t at = below(bytes.size());
    RC_ASSERT_THROWS_AS(model_from_bytes(bytes.substr(0, at)), InputError);
    bytes[at] = static_cast<char>(bytes[at] + 1 + below(255));
    RC_ASSERT_THROWS_AS(model_from_bytes(bytes), InputError);
  }));
}

TEST(ModelFile, IsRefusedOrUsableUnderARightChecksum) {
  EXPECT_TRUE(rc::check([] {
    std::string bytes = examples()[below(4)].bytes;
    for (size_t changes = 1 + below(3); changes > 0; --changes)
      bytes[below(bytes.size())] = static_cast<char>(below(256));
    RC_ASSERT(LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()) == 0);
  }));
}

}  // namespace
}  // namespace smoothcut
