#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.hpp"
#include "tools/cli/input_options.hpp"
#include "tools/cli/output_folder.hpp"
#include "tools/cli/progress_bar.hpp"

namespace smoothcut::cli {
namespace {

using Json = nlohmann::ordered_json;
constexpr const char* kFile = "bench.json";

struct Arguments {
  Sources sources;
  std::string features;
  std::string out;
  bool json = false;
  DeviceOptions device;
  GeneratorOptions shape{.nodes = 100'000};
  ThroughputOptions work;
};

Json report(const DeviceInfo& device, const Throughput& result, const ThroughputOptions& work) {
  Json json{{"format_version", 1},
            {"smoothcut_version", SMOOTHCUT_VERSION},
            {"device", device.name},
            {"device_model", device.model},
            {"driver", device.driver},
            {"precision", device.precision},
            {"nodes", result.input.nodes},
            {"edges", result.input.edges},
            {"features", result.input.features},
            {"clusters", work.clusters},
            {"orders", work.orders},
            {"repeats", work.repeats},
            {"copy_gb_per_second", result.copy_bytes_per_second / 1e9}};
  for (const StageThroughput& stage : result.stages) {
    const double rate = stage.bytes / stage.median();
    json["stages"].push_back(
        {{"name", stage.name},
         {"work", stage.work},
         {"warm_up_seconds", stage.warm_up_seconds},
         {"seconds", stage.median()},
         {"repeat_seconds", stage.seconds},
         {"spread", (stage.seconds.back() - stage.seconds.front()) / stage.median()},
         {"edge_columns_per_second", stage.edge_columns > 0 ? Json(stage.edge_columns / stage.median()) : Json()},
         {"gb_per_second", rate / 1e9},
         {"share_of_copy_rate", rate / result.copy_bytes_per_second},
         {"peak_memory_bytes", stage.peak_bytes},
         {"early_exit_saved", stage.early_exit_saved ? Json(*stage.early_exit_saved) : Json()}});
  }
  return json;
}

void print_table(const Json& json) {
  const auto text = [&](const char* key) {
    return json[key].is_string() ? json[key].get<std::string>() : json[key].dump();
  };
  fmt::print(
      "device     {} ({})\ndriver     {}\nprecision  {}\ngraph      {} nodes, {} edges, {} features\ncopy rate  {:.1f} "
      "GB/s\n\n",
      text("device"), text("device_model"), text("driver"), text("precision"), text("nodes"), text("edges"),
      text("features"), json["copy_gb_per_second"].get<double>());
  constexpr const char* kRow = "{:<10}{:>12}{:>12}{:>8}{:>14}{:>9}{:>9}{:>10}{:>12}  {}\n";
  fmt::print(kRow, "stage", "warm-up ms", "median ms", "spread", "G edge-col/s", "GB/s", "of copy", "peak MiB",
             "early exit", "work");
  for (const Json& stage : json["stages"]) {
    const auto cell = [&](const char* key, double factor, int digits, const char* unit = "") {
      return stage[key].is_null() ? "-" : fmt::format("{:.{}f}{}", factor * stage[key].get<double>(), digits, unit);
    };
    fmt::print(kRow, stage["name"].get<std::string>(), cell("warm_up_seconds", 1e3, 2), cell("seconds", 1e3, 2),
               cell("spread", 100, 0, "%"), cell("edge_columns_per_second", 1e-9, 1), cell("gb_per_second", 1, 1),
               cell("share_of_copy_rate", 100, 0, "%"), cell("peak_memory_bytes", 0x1p-20, 0),
               cell("early_exit_saved", 100, 0, "%"), stage["work"].get<std::string>());
  }
  fmt::print("\nThe median and the spread (slowest minus fastest) are of {} repeats after the warm-up.\n",
             text("repeats"));
}

void settle_features(Arguments& arguments) {
  if (!arguments.sources.graph.empty()) {
    arguments.sources.features = arguments.features;
  } else if (!arguments.features.empty() && !CLI::detail::lexical_cast(arguments.features, arguments.shape.features)) {
    throw InputError(fmt::format("--features is {}; without GRAPH it must be a number", arguments.features));
  }
}

void run(Arguments arguments) {
  settle_features(arguments);
  if (!arguments.out.empty()) check_writable(arguments.out, {kFile});
  if (arguments.device.name == "auto") {  // What is being measured is the best device, however small the graph.
    const std::vector<DeviceInfo> devices = list_devices();
    const auto gpu = std::find_if(devices.begin() + 1, devices.end(),
                                  [](const DeviceInfo& device) { return device.problem.empty(); });
    arguments.device.name = gpu == devices.end() ? "cpu" : gpu->name;
  }
  Device device(arguments.device);
  arguments.shape.clusters = arguments.work.clusters;
  const Dataset generated = arguments.sources.graph.empty() ? generate(arguments.shape) : Dataset{};
  const Input input = arguments.sources.graph.empty()
                          ? Input{generated.adjacency.view(), generated.feature_view()}
                          : read_input(on_threads(arguments.sources, arguments.device.threads));
  print_notes(input.notes);
  Throughput result;
  {
    ProgressBar bar;
    result = measure_throughput(device, input.adjacency, input.features, arguments.work, [&](const Progress& progress) {
      bar.show(progress);
      return true;
    });
  }
  const Json json = report(device.info(), result, arguments.work);
  if (!arguments.out.empty())
    replace_files(arguments.out, {{kFile, [&](std::ostream& out) { out << json.dump(2) << '\n'; }}});
  if (arguments.json) {
    fmt::print("{}\n", json.dump(2));
  } else {
    print_table(json);
  }
}

}  // namespace

void add_bench(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("bench", "Measure each stage's throughput");
  CLI::Option* graph = add_input_options(command, arguments->sources);
  graph->description(graph->get_description() + "; by default a generated graph");
  // One name serves twice: with GRAPH it names a file, and without it a count.
  command.remove_option(command.get_option("--features"));
  command.add_option("-k,--clusters", arguments->work.clusters, "The number of clusters")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--orders", arguments->work.orders, "Propagation steps")->type_name("N")->capture_default_str();
  command.add_option("--repeats", arguments->work.repeats, "Timed repeats of each stage")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--out", arguments->out, "A folder for bench.json")->type_name("DIR");
  command.add_flag("--json", arguments->json, "Print JSON in place of the table");
  add_device_options(command, arguments->device);
  for (CLI::Option* option : add_shape_options(command, arguments->shape))
    option->group("The generated graph")->excludes(graph);
  command.remove_option(command.get_option("--features"));
  command
      .add_option("--features", arguments->features, "With GRAPH, the features' file; without, how many to generate")
      ->type_name("FILE|N");
  command.footer(
      "Examples:\n  smoothcut bench --nodes 1000000 --features 100 --out out\n  smoothcut bench edges.csv --features "
      "nodes.csv");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace smoothcut::cli
