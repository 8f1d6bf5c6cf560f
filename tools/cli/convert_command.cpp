#include <fmt/format.h>

#include <algorithm>

#include "smoothcut/spilling.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/input_options.hpp"
#include "tools/cli/output_folder.hpp"

namespace smoothcut::cli {
namespace {

namespace fs = std::filesystem;

// labels.npy and features.npy are common names. They are replaced only in a folder that this command made.
void refuse_others_files(const fs::path& folder, const std::vector<std::string>& names) {
  if (fs::exists(folder / names.front()) || fs::exists(folder / names.back())) return;
  for (const std::string& name : names) {
    if (fs::exists(fs::symlink_status(folder / name)))
      throw InputError(fmt::format("{} would be replaced; name another folder", (folder / name).string()));
  }
}

// The disk that is to take the result also takes what does not fit in memory.
fs::path nearest_folder(const fs::path& out) {
  fs::path folder = fs::absolute(out);
  while (!fs::is_directory(folder)) folder = folder.parent_path();
  return folder;
}

void run(const Sources& sources, const std::string& out, int64_t memory_limit) {
  std::vector<std::string> names = converted_file_names();
  check_writable(out, names);
  refuse_others_files(out, names);
  const Spilling spilling(nearest_folder(out), memory_limit);
  const Input input = read_input(on_threads(sources, spilling.threads(sources.threads)));
  print_notes(input.notes);
  const std::vector<OutputFile> files = converted_files(input);
  for (const OutputFile& file : files) std::erase(names, file.name);
  replace_files(out, files, [&] { return names; });
  fmt::print("{}: {} nodes, {} stored edges, {} features{}\n", out, input.adjacency.rows,
             input.adjacency.indices.size(), std::visit([](const auto& matrix) { return matrix.cols; }, input.features),
             input.labels.empty() ? "" : ", labels");
}

}  // namespace

void add_convert(CLI::App& app) {
  const auto sources = std::make_shared<Sources>();
  const auto out = std::make_shared<std::string>();
  const auto memory_limit = std::make_shared<int64_t>();
  CLI::App& command = *app.add_subcommand("convert", "Save a graph as arrays that later runs load at once");
  add_input_options(command, *sources);
  command.add_option("--out", *out, "The folder to write")->required()->type_name("DIR");
  add_threads_option(command, sources->threads);
  add_memory_option(command, *memory_limit,
                    "The most memory to take, such as 4GiB; the rest goes to the disk of --out");
  command.footer(
      "Example:\n  smoothcut convert edges.csv.gz --features nodes.csv --out graph\n  smoothcut cluster graph --out "
      "out");
  command.callback([=] { run(*sources, *out, *memory_limit); });
}

}  // namespace smoothcut::cli
