// The parts of the page that hold single nodes.
#include <cmath>

#include "host/report/page_parts.hpp"
#include "host/report/sketch.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kMostSlides = 24;
constexpr int64_t kMostSpots = 100'000;
constexpr int64_t kMostSearched = 50'000;
constexpr size_t kMostSearchedBytes = 4'000'000;

// Three numbers for each spot: x, y, and the place of its cluster. Both axes have one scale.
Json slide_json(const Run& run, std::span<const double> coordinates, const Part& slide) {
  const size_t axes = coordinates.size() / run.clusters.size();
  const auto along = [&](size_t axis) { return [=](int32_t node) { return coordinates[node * axes + axis]; }; };
  std::array<double, 2> low{};
  std::array<double, 2> length{};
  for (const size_t axis : {0, 1}) {
    const auto [least, most] = std::ranges::minmax(slide.rows, {}, along(axis));
    low[axis] = along(axis)(least);
    length[axis] = along(axis)(most) - low[axis];
  }
  const double longest = std::ranges::max(length);
  const double scale = std::isnormal(longest) ? (kPackingBase * kPackingBase - 1) / longest : 0;
  std::string packed;
  for (const int32_t node : slide.rows) {
    for (const size_t axis : {0, 1}) append_digits(packed, std::lrint((along(axis)(node) - low[axis]) * scale), 2);
    append_digits(packed, std::min(run.clusters[node], kMostCards), 2);
  }
  return {{"size", slide.size}, {"packed", packed}};
}

}  // namespace

// A node's class is its row of the confusion matrix.
Json map_json(const Result& result, const Input& input, std::span<const int32_t> classes) {
  const DenseMatrix sketch = sketch_of(result.sample.points);
  if (sketch.values.empty()) return {};
  const Run& run = result.best();
  std::vector<std::string> ids;
  std::vector<int32_t> clusters;
  std::vector<int32_t> orders;
  std::vector<int64_t> rows;
  for (const int32_t node : result.sample.nodes) {
    ids.push_back(shortened(called(input.names, node)));
    clusters.push_back(run.clusters[node]);
    if (!run.orders.empty()) orders.push_back(run.orders[node]);
    if (!classes.empty())
      rows.push_back(input.labels[node] < 0 ? -1 : std::ranges::find(classes, input.labels[node]) - classes.begin());
  }
  const PackedRows packed = pack(sketch);
  return {{"nodes", ids},         {"clusters", clusters},    {"orders", orders},        {"classes", rows},
          {"width", sketch.cols}, {"digits", packed.digits}, {"scales", packed.scales}, {"packed", packed.text}};
}

Json slides_json(const Run& run, const Input& input) {
  const Layout& layout = input.layout;
  const int64_t nodes = std::ssize(run.clusters);
  const int64_t values = std::ssize(layout.coordinates);
  if ((values != 2 * nodes && values != 3 * nodes) || (!layout.batches.empty() && std::ssize(layout.batches) != nodes))
    refuse("the coordinates or the batches are not those of {} nodes", nodes);
  const auto slide_of = [&](int32_t node) {
    return layout.batches.empty() ? 0 : layout.batches[node] < kMostSlides ? layout.batches[node] : -1;
  };
  std::vector<int64_t> sizes(kMostSlides);
  for (int32_t node = 0; node < nodes; ++node) {
    if (slide_of(node) >= 0) ++sizes[slide_of(node)];
  }
  Json slides = Json::array();
  for (size_t index = 0; const Part& slide : sample_parts(nodes, sizes, rows_for_each(sizes, kMostSpots), slide_of)) {
    if (slide.size > 0) {
      slides.push_back(slide_json(run, layout.coordinates, slide));
      slides.back()["name"] =
          index < input.names.batches.size() ? shortened(input.names.batches[index]) : std::to_string(index);
    }
    ++index;
  }
  return slides;
}

Json search_json(const Run& run, const Names& names) {
  Json search{{"most", kMostSearched}};
  if (std::ssize(run.clusters) > kMostSearched) return search;
  size_t bytes = 0;
  for (const auto* texts : {&names.nodes, &names.captions}) {
    for (const std::string& text : *texts) bytes += text.size();
  }
  if (bytes > kMostSearchedBytes) return search;
  std::vector<int32_t> numbers(run.clusters.size());
  std::ranges::transform(run.clusters, numbers.begin(), [&](int32_t cluster) { return run.number(cluster); });
  search.update(
      {{"first", names.first_node}, {"ids", names.nodes}, {"captions", names.captions}, {"numbers", numbers}});
  return search;
}

}  // namespace smoothcut
