#include <fmt/format.h>

#include <chrono>

#include "tools/cli/commands.hpp"
#include "tools/cli/earlier_result.hpp"
#include "tools/cli/input_options.hpp"
#include "tools/cli/on_ranks.hpp"
#include "tools/cli/output_folder.hpp"
#include "tools/cli/progress_bar.hpp"
#include "tools/cli/results.hpp"

namespace smoothcut::cli {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string model;
  Sources sources;
  std::string out;
  Known known = Known::automatic;
  bool parquet = false;
  bool quiet = false;
  DeviceOptions device;
};

Model read_fitted(const Arguments& arguments) {
  Model model = read_model(arguments.model);
  if (!model.statistics) {
    throw InputError(fmt::format(
        "{0} has no model, which only the default method leaves, from release 0.4.0 on; to fit again and keep its "
        "numbers, run smoothcut cluster with --previous {0}",
        arguments.model));
  }
  std::error_code unknown;
  const fs::path file =
      fs::is_directory(arguments.model) ? fs::path(arguments.model) / kModelFile : fs::path(arguments.model);
  if (fs::equivalent(file, fs::path(arguments.out) / kModelFile, unknown))
    throw InputError(
        fmt::format("{} holds the model, and this result would replace it; choose another --out", arguments.out));
  return model;
}

void run(const Arguments& arguments) {
  const auto elapsed = [started = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  };
  Outcome outcome{.device_options = arguments.device, .files = assigned_file_names(arguments.parquet)};
  if (std::ostream nowhere(nullptr); arguments.parquet) write_parquet(nowhere, {});
  if (is_writer()) check_writable(arguments.out, outcome.files);
  const Model model = read_fitted(arguments);
  const Sources sources = on_threads(arguments.sources, arguments.device.threads);
  Input input = ranks() == nullptr ? read_input(model, sources) : read_for_share(sources);
  if (ranks() != nullptr) match_columns(model, input);
  if (is_writer()) refuse_replacing(arguments.out, outcome.files, sources, input);
  const std::vector<int32_t> rows = known_rows(model, input, arguments.known);
  outcome.input_counts = input.counts;
  outcome.input_notes = input.notes;
  outcome.load_seconds = elapsed();
  print_notes(input.notes);

  // Placing nodes takes a few passes over the input, which is about what copying it to a GPU does.
  if (outcome.device_options.name == "auto" && ranks() == nullptr) outcome.device_options.name = "cpu";
  std::optional<Device> alone;
  Device& device = ranks() == nullptr ? alone.emplace(outcome.device_options) : open_on_ranks(outcome);
  outcome.device = device.info();
  outcome.start_seconds = elapsed() - outcome.load_seconds;
  const bool shows = is_writer() && !arguments.quiet;
  if (shows) fmt::print(stderr, "using {} ({})\n", outcome.device.name, outcome.device.model);
  {
    ProgressBar bar;
    const auto share = share_of(input);
    outcome.result = assign(device, share.layout, share.features, {model, rows}, false, [&](const Progress& progress) {
      if (shows) bar.show(progress);
      return true;
    });
  }
  gather_peaks(outcome);
  if (!is_writer()) return serve_writer(outcome);
  score_runs(outcome, input.adjacency, input.labels);
  write_results(arguments.out, arguments.sources, input, outcome, elapsed);
  const std::vector<std::string> all_notes = notes(outcome);
  print_notes(std::span(all_notes).subspan(input.notes.size()));
  fmt::print("{}", describe(outcome));
}

}  // namespace

void add_assign(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("assign", "Place a graph's nodes by the model of an earlier result");
  command.add_option("DIR", arguments->model, "That result's folder, or its model's file")
      ->required()
      ->type_name("DIR");
  add_input_options(command, arguments->sources);
  command.add_option("--out", arguments->out, "The folder for clusters.csv and summary.json")
      ->required()
      ->type_name("DIR");
  add_known_options(command, arguments->known);
  command.add_flag("--parquet", arguments->parquet, "Also write clusters.parquet");
  command.add_flag("--quiet", arguments->quiet, "Show no progress");
  add_mpi_flag(command);
  add_device_options(command, arguments->device);
  command.footer("Example:\n  smoothcut assign monday edges.csv --features nodes.csv --out tuesday");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace smoothcut::cli
