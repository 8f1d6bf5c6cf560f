#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "smoothcut/graph_facts.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/input_options.hpp"

namespace smoothcut::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Arguments {
  std::string file;
  ClusteringSource clustering;
  Sources sources;
  std::string symmetrize = "max";
  bool json = false;
};

// Over the nodes that have both a label and a cluster, if there are any.
std::optional<Metrics> agreement(const Clustering& clustering) {
  std::vector<int32_t> labels(clustering.input.labels.begin(), clustering.input.labels.end());
  for (size_t node = 0; node < labels.size(); ++node) labels[node] = clustering.clusters[node] < 0 ? -1 : labels[node];
  if (std::ranges::none_of(labels, [](int32_t label) { return label >= 0; })) return {};
  return score(labels, clustering.clusters);
}

// Modularity needs a partition, so a node without a cluster is one of its own.
double modularity_of(const Clustering& clustering, int32_t count, const Arguments& arguments) {
  std::vector<int32_t> clusters = clustering.clusters;
  for (int32_t& cluster : clusters) cluster = cluster < 0 ? count++ : cluster;
  Device device({.threads = arguments.sources.threads});
  return modularity(device, clustering.input.adjacency, clusters,
                    arguments.symmetrize == "sum" ? Symmetrize::sum : Symmetrize::max);
}

void run(Arguments arguments) {
  const bool has_graph = !arguments.sources.graph.empty();
  if (!has_graph && arguments.sources.labels.empty()) throw InputError("a score needs a graph, or --labels, or both");
  arguments.clustering.path = arguments.file;
  const Clustering clustering = read_clustering(arguments.clustering, arguments.sources);
  const int64_t nodes = std::ssize(clustering.clusters);
  const int64_t outside = std::ranges::count(clustering.clusters, -1);
  if (outside == nodes) throw InputError(fmt::format("{} gives no node a cluster", arguments.file));
  const int32_t count = std::ranges::max(clustering.clusters) + 1;
  const std::optional<Metrics> metrics = agreement(clustering);
  if (!metrics && !arguments.sources.labels.empty()) throw InputError("no node has both a label and a cluster");
  print_notes(clustering.input.notes);
  if (outside > 0) print_notes(std::array{fmt::format("{} of the {} nodes have no cluster", outside, nodes)});

  Json json{{"format_version", 1}, {"nodes", nodes}, {"clusters", count}, {"nodes_without_cluster", outside}};
  std::string text = fmt::format("{} clusters of {} nodes\n", count, nodes - outside);
  if (has_graph) {
    json["modularity"] = modularity_of(clustering, count, arguments);
    text += fmt::format("modularity {:.3f}\n", json["modularity"].get<double>());
  }
  if (metrics) {
    json["labelled_nodes"] = metrics->labelled;
    json["metrics"] = {{"acc", metrics->acc}, {"nmi", metrics->nmi}, {"f1", metrics->f1}, {"ari", metrics->ari}};
    text += fmt::format("ACC {:.2f}  NMI {:.2f}  F1 {:.2f}  ARI {:.2f}  on {} labelled nodes\n", 100 * metrics->acc,
                        100 * metrics->nmi, 100 * metrics->f1, 100 * metrics->ari, metrics->labelled);
  }
  fmt::print("{}", arguments.json ? json.dump(2) + '\n' : text);
}

}  // namespace

void add_score(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("score", "Rate any clustering, against labels or on its graph");
  command.add_option("CLUSTERS", arguments->file, "Such as clusters.csv: a cluster for each id, or one a line")
      ->required()
      ->type_name("FILE");
  add_input_options(command, arguments->sources);
  ClusteringSource& clustering = arguments->clustering;
  command.add_option("--cluster-column", clustering.cluster_column, "The clusters in their table")->type_name("COLUMN");
  command.add_option("--cluster-id-column", clustering.id_column, "The ids there")->type_name("COLUMN|none");
  command.add_option("--clusters-header", clustering.header, "The line that names its columns")->type_name("LINE|none");
  command.add_option("--symmetrize", arguments->symmetrize, "What a pair weighs, of its two directions")
      ->type_name("max|sum")
      ->check(CLI::IsMember({"max", "sum"}).description(""))
      ->capture_default_str();
  command.add_flag("--json", arguments->json, "Print JSON in place of text");
  add_threads_option(command, arguments->sources.threads);
  command.footer(
      "Examples:\n  smoothcut score out/clusters.csv --labels labels.csv\n  smoothcut score louvain.txt cora.npz");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace smoothcut::cli
