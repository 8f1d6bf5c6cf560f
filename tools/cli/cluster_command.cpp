#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <map>

#include "tools/cli/commands.hpp"
#include "tools/cli/earlier_result.hpp"
#include "tools/cli/input_options.hpp"
#include "tools/cli/on_ranks.hpp"
#include "tools/cli/output_folder.hpp"
#include "tools/cli/progress_bar.hpp"
#include "tools/cli/results.hpp"

namespace smoothcut::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct Arguments {
  Sources sources;
  std::string out;
  std::string method = std::string(method_names().front());
  std::string preset;
  std::string clusters = "auto";
  std::optional<std::string> previous;
  Known known = Known::automatic;
  Extras extras;
  bool quiet = false;
  bool dry_run = false;
  DeviceOptions device;
  std::map<std::string, std::optional<std::string>> settings;
};

std::string as_option(std::string_view setting, std::string_view value = {}) {
  std::string option = fmt::format("--{}{}{}", setting, value.empty() ? "" : " ", value);
  std::ranges::replace(option, '_', '-');
  return option;
}

// One option for each setting that any method has, listed under the methods that have it.
void add_settings(CLI::App& command, Arguments& arguments) {
  std::vector<Setting> listed;
  std::map<std::string, std::vector<std::string_view>> owners;
  for (const std::string_view method : method_names()) {
    for (const Setting& setting : settings(make_options(method))) {
      const auto first = std::ranges::find(listed, setting.name, &Setting::name);
      if (first == listed.end()) {
        listed.push_back(setting);
      } else if (first->value != setting.value) {
        first->value = {};  // Its default depends on the method.
      }
      owners[setting.name].push_back(method);
    }
  }
  for (const Setting& setting : listed) {
    const std::vector<std::string_view>& methods = owners[setting.name];
    const bool is_choice = std::holds_alternative<std::string>(setting.value) || setting.accepts.ends_with(',');
    CLI::Option* option = command.add_option(as_option(setting.name), arguments.settings[setting.name], setting.help);
    option->type_name(is_choice ? setting.accepts : "N");
    option->group(methods.size() == method_names().size() ? "Options"
                                                          : fmt::format("Settings of {}", fmt::join(methods, ", ")));
    option->default_str(to_text(setting.value));
  }
}

int parse_clusters(const std::string& text) {
  if (text == "auto") return kChooseClusters;
  int clusters = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), clusters);
  if (error != std::errc{} || end != text.data() + text.size() || clusters < 2) {
    throw InputError(fmt::format("k is {}, and must be auto or a whole number from 2 to the number of nodes", text));
  }
  return clusters;
}

Options options_from(const Arguments& arguments) {
  Options options = make_options(arguments.method, arguments.preset);
  options.clusters = parse_clusters(arguments.clusters);
  options.keep_embedding = arguments.extras.embedding;
  std::map<std::string, std::string> given;
  for (const auto& [name, text] : arguments.settings) {
    if (text) given[name] = *text;
  }
  configure(options, given, as_option);
  if (arguments.extras.learned_graph && !std::holds_alternative<Hole>(options.method))
    throw InputError("--learned-graph needs --method hole");
  return options;
}

void print_plan(const Plan& planned) {
  const auto print_bytes = [](const char* name, int64_t bytes) {
    fmt::print("{:<20}{} ({:.2f} GiB)\n", name, bytes, static_cast<double>(bytes) / 0x1p30);
  };
  print_bytes("peak_bytes", planned.peak_bytes);
  print_bytes("limit_bytes", planned.limit_bytes);
  for (const auto& [name, value] : planned.choices) fmt::print("{:<20}{}\n", name, to_text(value));
}

void run(const Arguments& arguments) {
  const auto elapsed = [started = Clock::now()] {
    return std::chrono::duration<double>(Clock::now() - started).count();
  };
  Outcome outcome{.preset = arguments.preset, .options = options_from(arguments), .device_options = arguments.device};
  outcome.files = result_file_names(outcome.options.method, arguments.extras);
  if (arguments.out.empty() && !arguments.dry_run) throw InputError("--out is required (see --help)");
  // Without the module, this fails before the fit and not after it.
  if (std::ostream nowhere(nullptr); arguments.extras.parquet) write_parquet(nowhere, {});
  const bool writes = is_writer() && !arguments.out.empty();
  const bool shows = is_writer() && !arguments.quiet;
  if (writes) check_writable(arguments.out, outcome.files);
  const std::optional<Model> earlier =
      arguments.previous ? std::optional(read_model(*arguments.previous)) : std::nullopt;
  const Sources sources = earlier ? sources_for(*earlier, arguments.sources) : arguments.sources;
  Input input = read_for_share(on_threads(sources, arguments.device.threads));
  if (writes) refuse_replacing(arguments.out, outcome.files, arguments.sources, input);
  if (ranks() == nullptr) validate(input.layout, input.features, outcome.options);
  const std::vector<int32_t> rows = earlier ? known_rows(*earlier, input, arguments.known) : std::vector<int32_t>();
  const OwnRows share = share_of(input);
  outcome.input_counts = input.counts;
  outcome.input_notes = input.notes;
  outcome.load_seconds = elapsed();
  // Before the fit, so that a misread file can be noticed without waiting for it.
  print_notes(input.notes);

  std::string reason;
  if (outcome.device_options.name == "auto" && ranks() == nullptr) {
    const DeviceChoice choice =
        choose_device(input.adjacency, input.features, outcome.options, arguments.device.memory_limit);
    outcome.device_options.name = choice.name;
    if (!choice.note.empty()) outcome.input_notes.push_back(choice.note);
    reason = ": " + choice.reason;
  }
  std::optional<Device> alone;
  Device& device = ranks() == nullptr ? alone.emplace(outcome.device_options) : open_on_ranks(outcome);
  if (outcome.ranks) reason = fmt::format(" in rank 0 of {}, over {}", outcome.ranks->count, outcome.ranks->transport);
  outcome.device = device.info();
  outcome.start_seconds = elapsed() - outcome.load_seconds;
  if (shows) fmt::print(stderr, "using {} ({}){}\n", outcome.device.name, outcome.device.model, reason);

  if (arguments.dry_run) {
    const Plan planned = plan(device, share.layout, share.features, outcome.options);
    if (is_writer()) print_plan(planned);
    return;
  }
  {
    ProgressBar bar;
    const auto show = [&](const Progress& progress) {
      if (shows) bar.show(progress);
      return true;
    };
    outcome.result = earlier ? cluster(device, share.layout, share.features, outcome.options, {*earlier, rows}, show)
                             : cluster(device, share.layout, share.features, outcome.options, show);
  }
  gather_peaks(outcome);
  if (!is_writer()) {
    serve_writer(outcome);
    return;
  }
  if (!input.layout.adjacency) input.adjacency = outcome.result.layout.edges.view();
  score_runs(outcome, input.adjacency, input.labels);
  write_results(arguments.out, sources, input, outcome, elapsed);
  const std::vector<std::string> all_notes = notes(outcome);
  print_notes(std::span(all_notes).subspan(input.notes.size()));
  fmt::print("{}", describe(outcome));
}

}  // namespace

void add_cluster(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("cluster", "Cluster a graph's nodes");
  add_input_options(command, arguments->sources);
  command.add_option("-k,--clusters", arguments->clusters, "The number of clusters")
      ->type_name("N|auto")
      ->capture_default_str();
  command.add_option("--out", arguments->out, "The folder for clusters.csv, report.html and summary.json")
      ->type_name("DIR");
  add_known_options(
      command, arguments->known,
      command.add_option("--previous", arguments->previous, "An earlier result, whose clusters keep their numbers")
          ->type_name("DIR"));
  command.add_option("--method", arguments->method, fmt::format("{}", fmt::join(method_names(), ", ")))
      ->type_name("NAME")
      ->capture_default_str();
  command.add_option("--preset", arguments->preset, "A paper's settings for one of its data sets, such as cora")
      ->type_name("NAME");
  command.add_flag("--embedding", arguments->extras.embedding, "Also write embedding.npy");
  command.add_flag("--learned-graph", arguments->extras.learned_graph,
                   "Also write edges.csv, the graph that hole learned");
  command.add_flag("--parquet", arguments->extras.parquet, "Also write clusters.parquet");
  command.add_flag("--no-report", arguments->extras.no_report, "Do not write report.html and profiles.csv");
  command.add_flag("--dry-run", arguments->dry_run,
                   "Only print the plan and the memory that it needs; --out may be left out");
  command.add_flag("--quiet", arguments->quiet, "Show no progress");
  add_mpi_flag(command);
  add_device_options(command, arguments->device);
  add_settings(command, *arguments);
  command.footer(
      "Examples:\n  smoothcut cluster graph.npz --out out\n  smoothcut cluster cora.npz -k 7 --method nasgc --preset "
      "cora --out out");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace smoothcut::cli
