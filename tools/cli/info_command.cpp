#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "smoothcut/graph_facts.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/input_options.hpp"

namespace smoothcut::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Arguments {
  Sources sources;
  bool json = false;
};

Json graph_json(const Input& input, int threads) {
  Device device({.threads = threads});
  GraphFacts facts = describe_graph(device, input.adjacency, Symmetrize::max);
  std::vector<int32_t>& degrees = facts.degrees;
  if (degrees.empty()) degrees = {0};
  std::ranges::sort(degrees);
  const std::vector<int64_t>& components = facts.component_sizes;
  return {{"nodes", input.adjacency.rows},
          {"edges", facts.counts.edges},
          {"weighted", std::ranges::any_of(input.adjacency.values, [](float w) { return w != 0 && w != 1; }) ||
                           (!input.adjacency.pattern && facts.counts.repeated_edges > 0)},
          {"self_loops", facts.counts.self_loops},
          {"repeated_edges", facts.counts.repeated_edges},
          {"zero_weight_edges", facts.counts.zero_weight_edges},
          {"isolated_nodes", facts.counts.isolated_nodes},
          {"degrees",
           {{"least", degrees.front()},
            {"median", degrees[degrees.size() / 2]},
            {"mean", 2 * static_cast<double>(facts.counts.edges) / static_cast<double>(degrees.size())},
            {"most", degrees.back()}}},
          {"components", components.size()},
          {"largest_component", components.empty() ? 0 : components.front()}};
}

// Each kind of column includes those before it.
constexpr std::array<const char*, 5> kKinds{"zero", "binary", "count", "non-negative", "signed"};

uint8_t kind_of(float value) {
  if (value == 0 || value == 1) return value == 0 ? 0 : 1;
  return value < 0 ? 4 : value == std::trunc(value) ? 2 : 3;
}

Json features_json(const FeatureView& features) {
  const auto [rows, cols] =
      std::visit([](const auto& matrix) { return std::pair(matrix.rows, matrix.cols); }, features);
  const auto* sparse = std::get_if<SparseView>(&features);
  const std::span<const float> values = std::visit([](const auto& matrix) { return matrix.values; }, features);
  std::vector<uint8_t> kinds(cols);
  int64_t filled = 0;
  int64_t empty_rows = 0;
  for (int64_t row = 0, e = 0; row < rows; ++row) {
    const int64_t before = filled;
    for (; e < (sparse != nullptr ? sparse->offsets[row + 1] : (row + 1) * cols); ++e) {
      uint8_t& kind = kinds[sparse != nullptr ? sparse->indices[e] : e - row * cols];
      if (kind + 1U < kKinds.size()) kind = std::max(kind, kind_of(values[e]));
      filled += values[e] != 0 ? 1 : 0;
    }
    empty_rows += filled == before ? 1 : 0;
  }
  Json json{{"features", cols},
            {"feature_entries", filled},
            {"empty_feature_rows", empty_rows},
            {"feature_kinds", Json::object()}};
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    if (const int64_t count = std::ranges::count(kinds, kind); count > 0) json["feature_kinds"][kKinds[kind]] = count;
  }
  return json;
}

Json blocks_json(const Input& input) {
  const FeatureDescription* description =
      std::visit([](const auto& matrix) { return matrix.description; }, input.features);
  const bool is_known = description != nullptr && !description->blocks.empty();
  Json json = Json::array();
  for (const Block& block : is_known ? description->blocks : find_blocks(input.features, input.names.features))
    json.push_back(
        {{"name", block.name}, {"kind", name_of(block.kind)}, {"first", block.first}, {"width", block.width}});
  return json;
}

Json describe(const Input& input, int threads) {
  Json json{{"format_version", 1}, {"files", Json::array()}};
  for (const FileAccount& file : input.files) {
    Json parts = Json::array();
    for (const auto& [name, role] : file.parts) parts.push_back({{"name", name}, {"role", role}});
    json["files"].push_back({{"path", file.path}, {"format", file.format}, {"parts", parts}});
  }
  json.update(graph_json(input, threads));
  json.update(features_json(input.features));
  json["blocks"] = blocks_json(input);
  json["labelled_nodes"] = std::ranges::count_if(input.labels, [](int32_t label) { return label >= 0; });
  json["classes"] = input.labels.empty() ? 0 : std::ranges::max(input.labels) + 1;
  json["first_ids"] = Json::array();
  for (int64_t node = 0; node < std::min<int64_t>(3, input.adjacency.rows); ++node)
    json["first_ids"].push_back(input.names.node(node));
  json["input"] = Json::object();
  for (const auto& [name, value] : input.counts) json["input"][name] = std::get<int64_t>(value);
  json["notes"] = input.notes;
  return json;
}

// A long run of columns with one role takes one line.
void print_parts(const std::vector<FileAccount::Part>& parts, std::string_view things) {
  constexpr ptrdiff_t kLongestRun = 12;
  for (auto part = parts.begin(); part != parts.end();) {
    const auto end = std::find_if(part, parts.end(), [&](const auto& other) { return other.role != part->role; });
    if (end - part > kLongestRun) {
      fmt::print("  {:<24}  {} ({} {})\n", part->name + " to " + end[-1].name, part->role, end - part, things);
      part = end;
    }
    for (; part != end; ++part) fmt::print("  {:<24}  {}\n", part->name, part->role);
  }
}

void print_text(const Input& input, const Json& json) {
  for (const FileAccount& file : input.files) {
    fmt::print("{}: {}\n", file.path, file.format);
    print_parts(file.parts, "columns");
  }
  const auto count = [&](const char* key) { return json[key].get<int64_t>(); };
  fmt::print("\nnodes       {}, starting with {}\n", count("nodes"),
             fmt::join(json["first_ids"].get<std::vector<std::string>>(), ", "));
  fmt::print("edges       {}, {}; besides, {} repeats, {} self-loops and {} of weight zero\n", count("edges"),
             json["weighted"] == true ? "weighted" : "unweighted", count("repeated_edges"), count("self_loops"),
             count("zero_weight_edges"));
  const Json& degrees = json["degrees"];
  fmt::print("degrees     {} to {}, median {}, mean {:.1f}; {} nodes have no edge\n", degrees["least"].dump(),
             degrees["most"].dump(), degrees["median"].dump(), degrees["mean"].get<double>(), count("isolated_nodes"));
  fmt::print("components  {}; the largest has {} nodes\n", count("components"), count("largest_component"));
  std::vector<std::string> kinds;
  for (const auto& kind : json["feature_kinds"].items()) kinds.push_back(kind.value().dump() + " " + kind.key());
  const double cells = static_cast<double>(count("nodes")) * static_cast<double>(count("features"));
  fmt::print("features    {}\n",
             cells == 0 ? "none"
                        : fmt::format("{} ({}); {:.3g}% of values are not zero; {} nodes have none", count("features"),
                                      fmt::join(kinds, ", "), 100 * json["feature_entries"].get<double>() / cells,
                                      count("empty_feature_rows")));
  std::vector<FileAccount::Part> blocks;
  for (const Json& block : json["blocks"]) {
    const std::string width = block["width"] == 1 ? "" : fmt::format(", {} features", block["width"].dump());
    blocks.push_back({block["name"], block["kind"].get<std::string>() + width});
  }
  print_parts(blocks, "blocks");
  fmt::print("labels      {}\n",
             input.labels.empty() ? "none"
                                  : fmt::format("{} classes, on {} nodes", count("classes"), count("labelled_nodes")));
}

void run(const Arguments& arguments) {
  const auto started = std::chrono::steady_clock::now();
  const std::clock_t cpu_started = std::clock();
  const Input input = read_input(arguments.sources);
  const std::chrono::duration<double> load = std::chrono::steady_clock::now() - started;
  const double cpu = static_cast<double>(std::clock() - cpu_started) / CLOCKS_PER_SEC;
  print_notes(input.notes);
  Json json = describe(input, arguments.sources.threads);
  json["load_seconds"] = {{"wall", load.count()}, {"cpu", cpu}};
  if (arguments.json) {
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
  } else {
    print_text(input, json);
  }
}

}  // namespace

void add_info(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("info", "Show how a graph's files are understood");
  add_input_options(command, arguments->sources);
  command.add_flag("--json", arguments->json, "Print JSON in place of text");
  add_threads_option(command, arguments->sources.threads);
  command.footer("Example:\n  smoothcut info edges.csv --features nodes.csv");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace smoothcut::cli
