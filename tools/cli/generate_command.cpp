#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/interrupt.hpp"

namespace smoothcut::cli {

std::vector<CLI::Option*> add_shape_options(CLI::App& command, GeneratorOptions& options) {
  const auto add = [&](const char* name, auto& field, const char* help) {
    return command.add_option(name, field, help)->type_name("N")->capture_default_str();
  };
  return {
      add("--nodes", options.nodes, "The number of nodes"),
      add("--edges", options.edges, "The number of distinct edges; by default five for each node")->default_str(""),
      add("--features", options.features, "The number of features"),
      add("--words", options.words, "Make features counts of this many words for each node, not dense and signed"),
      add("--noise", options.noise,
          "Dense: each feature's deviation. Words: common words for each of the cluster's own"),
      add("--inside", options.inside, "The share of edges inside clusters"),
      add("--size-ratio", options.size_ratio, "The largest cluster's size over the smallest's"),
      add("--degree-exponent", options.degree_exponent, "The degrees' power law; lower gives larger hubs"),
  };
}

void add_generate(CLI::App& app) {
  const auto options = std::make_shared<GeneratorOptions>();
  const auto path = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("generate", "Make a graph with planted clusters");
  command.add_option("--out", *path, "The .npz file to write")->required()->type_name("FILE");
  // Options take effect in this order, so the others change the shape.
  command
      .add_option_function<std::string>(
          "--like", [options](const std::string& name) { *options = shape_like(name); },
          "Start from the sizes of a public benchmark")
      ->type_name("arxiv|reddit|products");
  command.add_option("-k,--clusters", options->clusters, "The number of clusters")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--seed", options->seed, "The same seed gives the same graph")
      ->type_name("N")
      ->capture_default_str();
  add_shape_options(command, *options);
  command.footer("Example:\n  smoothcut generate --nodes 100000 -k 12 --out graph.npz");
  command.callback([options, path] {
    const Dataset dataset = generate(*options);
    {
      const DeferInterrupt defer;
      write_dataset(*path, dataset);
    }
    fmt::print("{}: {} nodes, {} edges, {} features, {} clusters\n", *path, options->nodes,
               dataset.adjacency.indices.size(), options->features, options->clusters);
  });
}

}  // namespace smoothcut::cli
