#include "tools/cli/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "smoothcut/errors.hpp"
#include "smoothcut/learned_graph.hpp"
#include "smoothcut/model.hpp"
#include "tools/cli/on_ranks.hpp"
#include "tools/cli/output_folder.hpp"
#include "tools/cli/result_tables.hpp"

namespace smoothcut::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kClusters = "clusters.csv";
constexpr const char* kParquet = "clusters.parquet";
constexpr const char* kLevels = "levels.csv";
constexpr const char* kEmbedding = "embedding.npy";
constexpr const char* kEdges = "edges.csv";
constexpr const char* kProfiles = "profiles.csv";
constexpr const char* kModel = kModelFile.data();
constexpr const char* kReport = "report.html";
constexpr const char* kSummary = "summary.json";

// An optional file is ours to remove only if the summary that is there says that we wrote it.
std::vector<std::string> earlier_optional_files(const fs::path& folder) {
  using Json = nlohmann::json;
  std::vector<std::string> names;
  if (!fs::is_regular_file(folder / kSummary)) return names;
  const Json earlier = Json::parse(std::ifstream(folder / kSummary), nullptr, false);
  if (!earlier.is_object()) return names;
  for (const Json& name : earlier.value("files", Json::array())) {
    if (name == kParquet || name == kLevels || name == kModel || name == kEmbedding || name == kEdges ||
        name == kProfiles || name == kReport)
      names.push_back(name);
  }
  return names;
}

bool is_our_report(const fs::path& path) {
  std::string opening(kReportOpening.size(), '\0');
  std::ifstream(path, std::ios::binary).read(opening.data(), std::ssize(opening));
  return opening == kReportOpening;
}

bool is_input(const fs::path& path, const Sources& sources, const Input& input) {
  std::vector<fs::path> read{sources.graph, sources.features, sources.labels};
  for (const FileAccount& file : input.files) {  // The parts of a folder are files too.
    for (const FileAccount::Part& part : file.parts) read.push_back(fs::path(file.path) / (part.name + ".npy"));
  }
  return std::ranges::any_of(read, [&](const fs::path& source) {
    std::error_code unknown;
    return fs::equivalent(path, source, unknown);
  });
}

}  // namespace

std::vector<std::string> result_file_names(const Method& method, const Extras& extras) {
  std::vector<std::string> names{kClusters};
  if (extras.parquet) names.emplace_back(kParquet);
  if (std::holds_alternative<Auto>(method)) names.insert(names.end(), {kLevels, kModel});
  if (extras.embedding) names.emplace_back(kEmbedding);
  if (extras.learned_graph) names.emplace_back(kEdges);
  if (!extras.no_report) names.insert(names.end(), {kProfiles, kReport});
  names.emplace_back(kSummary);
  return names;
}

std::vector<std::string> assigned_file_names(bool parquet) {
  return result_file_names(Kmeans{}, {.parquet = parquet, .no_report = true});
}

void refuse_replacing(const fs::path& folder, const std::vector<std::string>& names, const Sources& sources,
                      const Input& input) {
  for (const std::string& name : names) {
    if (is_input(folder / name, sources, input))
      throw InputError(fmt::format("{} is an input, and the result would replace it; choose another --out",
                                   (folder / name).string()));
  }
  const std::vector<std::string> earlier = earlier_optional_files(folder);
  for (const auto& [name, content] :
       {std::pair{kEdges, "learned graph"}, {kLevels, "tree's levels"}, {kProfiles, "clusters' profiles"}}) {
    if (std::ranges::count(names, name) > std::ranges::count(earlier, name) && fs::exists(folder / name)) {
      throw InputError(fmt::format("{} is not an earlier result, and the {} would replace it; choose another --out",
                                   (folder / name).string(), content));
    }
  }
  // Nobody asked for this file by name, and people give their own pages the same one.
  const fs::path report = folder / kReport;
  if (std::ranges::count(names, kReport) > 0 && fs::exists(report) && !is_our_report(report)) {
    throw InputError(fmt::format("{} is not a Smoothcut report; move it, choose another --out, or give --no-report",
                                 report.string()));
  }
}

void write_results(const fs::path& folder, const Sources& sources, const Input& input, Outcome& outcome,
                   const std::function<double()>& elapsed) {
  const Run& run = outcome.result.best();
  std::map<std::string, decltype(OutputFile::write)> writers;
  writers[kClusters] = [&](std::ostream& out) { write_clusters(out, run, input.names); };
  writers[kParquet] = [&](std::ostream& out) { write_parquet(out, clusters_table(run, input.names)); };
  writers[kLevels] = [&](std::ostream& out) { write_levels(out, run, input.names); };
  writers[kModel] = [&](std::ostream& out) {
    Model model = model_of(outcome.result, input.layout, input.features, input.names);
    model.encoding = input.encoding;
    model.coordinates = sources.coordinates;
    model.batch = sources.batch;
    write_model(out, std::move(model));
  };
  writers[kEmbedding] = [&](std::ostream& out) { write_embedding(out, outcome.result); };
  writers[kEdges] = [&](std::ostream& out) {
    write_edges(out, learned_edges(input.adjacency, run.rounds), input.names);
  };
  Profiles profiles;
  writers[kProfiles] = [&](std::ostream& out) {
    outcome.total_seconds = elapsed();
    profiles = profile_clusters(outcome.result, input);
    write_table(out, profiles_table(profiles, input.names));
  };
  writers[kReport] = [&](std::ostream& out) {
    write_report(out, report_data(outcome, input, profiles));
    outcome.report_seconds = elapsed() - outcome.total_seconds;
  };
  writers[kSummary] = [&](std::ostream& out) {
    outcome.total_seconds = elapsed();
    out << summary_json(outcome, input.names);
    await_ranks();
  };

  std::vector<OutputFile> files;
  files.reserve(outcome.files.size());
  for (const std::string& name : outcome.files) files.push_back({name, writers.at(name)});
  replace_files(folder, files, [&] {
    std::vector<std::string> stale = earlier_optional_files(folder);
    if (!is_our_report(folder / kReport)) std::erase(stale, kReport);
    std::erase_if(stale, [&](const std::string& name) { return is_input(folder / name, sources, input); });
    return stale;
  });
}

}  // namespace smoothcut::cli
