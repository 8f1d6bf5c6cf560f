// The settings, presets and workspace of HoLe.
#include <cmath>

#include "host/linalg/pair_tiles.hpp"
#include "host/methods/hole/hole.hpp"
#include "host/methods/hole/pair_selection.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {
namespace {

Fields fields_of(Hole& o) {
  return {
      number("steps", o.steps, 0, 10'000, "Propagation steps; by default they are calibrated"),
      number("dimensions", o.dimensions, 2, 4096, "The encoder's columns"),
      number("pretrain_epochs", o.pretrain_epochs, 0, kMostEpochs, "Epochs on the reconstruction loss alone"),
      number("epochs", o.epochs, 0, kMostEpochs, "Epochs of self-training in each round"),
      number("refresh", o.refresh, 1, kMostEpochs, "Epochs between new targets"),
      number("rounds", o.rounds, 0, 20, "Rounds of structure learning; 0 for none"),
      number("rate", o.rate, 0, 1000, "Adam's learning rate"),
      choice("regularised", o.regularised, {"off", "on"},
             "Decorrelate the columns, and tie assignments to similarities"),
      choice("restart", o.restart, {"off", "on"}, "Restart the encoder and its optimiser after each round"),
      choice("logit", o.logit, {"dot", "sigmoid"}, "A pair's logit: its dot product, or the sigmoid of that"),
      choice("pairs", o.pairs, {"linear", "exact"}, "The all-pairs loss in linear time, or exactly"),
      choice("keep", o.keep, {"best", "last"},
             "Refine every phase's clusters and return the best, or return the last as they are"),
      number("sample", o.sample, 2, kMostNodes,
             "Train each phase on this many nodes; by default, on a sample only if the graph is large"),
      number("gamma", o.gamma, 0, 1, "The most confident share of each cluster, among which pairs are scored"),
      number("xi", o.xi, 0, 100, "Edges to recover, relative to the input's"),
      number("eta", o.eta, 0, 1, "The share of edges to remove"),
      number("max_added", o.max_added, 0, kMostNodes,
             "The most edges that a round's recovery adds to a node; 0 for no limit"),
      choice("correlation", o.correlation, {"off", "on"},
             "Off scores pairs over the whole graph, regardless of clusters and confidence"),
      choice("recovery", o.recovery, {"off", "on"}, "Add edges"),
      choice("removal", o.removal, {"off", "any", "between"},
             "Remove the least similar edges: any, or only those between clusters"),
  };
}

Options published(const Hole& hole) {
  Options options = as_published(hole);
  options.restarts = 20;
  options.self_loops = SelfLoops::drop;
  if (hole.regularised) options.prepare = Preparation::binary;
  return options;
}

Presets presets() {
  const auto paper = [](int steps, int pretrain_epochs, int epochs, int refresh, double gamma, double eta, int rounds) {
    Hole hole{{.gamma = gamma, .eta = eta, .max_added = 0}, steps};
    hole.dimensions = 500;
    hole.pretrain_epochs = pretrain_epochs;
    hole.epochs = epochs;
    hole.refresh = refresh;
    hole.rounds = rounds;
    hole.regularised = false;
    hole.keep = Keep::last;
    return hole;
  };
  Hole cora = paper(8, 150, 50, 10, 1, 0.01, 5);
  Hole pubmed = paper(35, 50, 200, 10, 0.5, 0.005, 3);
  cora.regularised = pubmed.regularised = true;
  Hole citeseer = paper(3, 150, 150, 40, 0.3, 0.005, 5);
  citeseer.logit = Logit::sigmoid;
  citeseer.restart = true;
  Hole reddit = paper(3, 3, 3, 10, 0.01, 0.02, 1);
  reddit.xi = 0.005;
  reddit.rate = 2e-5;
  return {{"cora", published(cora)},
          {"citeseer", published(citeseer)},
          {"acm", published(paper(3, 200, 150, 40, 0.3, 0.005, 10))},
          {"pubmed", published(pubmed)},
          {"blogcatalog", published(paper(1, 150, 150, 40, 1, 0.005, 10))},
          {"flickr", published(paper(1, 300, 150, 40, 0.3, 0.005, 10))},
          {"reddit", published(reddit)}};
}

Needs needs(const Options& shared, const Hole& options) {
  return {.preparation = Preparation::full,
          .rates_partitions = !options.steps || options.keep == Keep::best,
          .smooths_reduced = shared.prepare == Preparation::automatic};
}

Workspace workspace(const Job& job, const Hole& method) {
  const Backend& backend = job.backend;
  const double n = job.nodes;
  const double width = method.dimensions;
  const double encoding = job.matrix(n, width);
  const double most_added = method.max_added > 0 ? n * method.max_added * method.rounds : INFINITY;
  const double added = std::min(most_added, 2 * method.xi * method.gamma * (method.rounds + 1) * job.entries);
  const double entries = job.entries + (method.recovery ? added : 0);
  const double cols = needs(job.options, method).smooths_reduced ? job.reduced : job.features;
  const double held = 2 * encoding + 5 * job.matrix(cols, width) + 4 * (job.entries + entries) +
                      (job.input.weighted ? 2 * job.entries : 0);
  const auto rows = static_cast<double>(hole_training_nodes(job.options, method, job.input.nodes));
  const bool stores = rows < n || 16 * n * cols <= static_cast<double>(backend.memory_limit());
  const double smoothed = stores ? job.matrix(n, cols) : 0;
  const double smoothing =
      rows < n && job.strategy.packed ? walk_bytes(backend, n, cols, true) : 2 * job.matrix(n, std::min(cols, 128.0));
  const auto pairs = static_cast<double>(
      method.pairs == PairForm::exact ? pair_workspace(backend, whole(rows), method.dimensions, method.dimensions) : 0);
  const double learning =
      20 * entries + smoothed + (rows < n ? job.matrix(rows, cols) : 0) + 4 * job.matrix(rows, job.clusters) +
      std::max({encoding + pairs + 2 * job.matrix(width, width), stores ? smoothing : 0, job.matrix(n, job.clusters),
                kmeans_bytes(backend, std::min({n, 2 * rows, 32'768.0}), width, job.clusters, job.options.restarts)});
  const double rating = (job.options.keep_embedding ? encoding : job.matrix(std::min(n, 4096.0), width)) +
                        std::max(job.refining(), rows < n ? job.comparing() : job.partitioning(width) - encoding);
  const int64_t group = std::min(whole(n * (method.correlation ? method.gamma : 1)), SelectionPlan{}.exact_nodes);
  const auto panel = static_cast<double>(12 * group * panel_height(backend, group));
  const double rewiring =
      encoding + 12 * entries + static_cast<double>(backend.transposition_scratch(whole(entries))) + panel;
  return {std::max(method.steps ? 0 : job.calibrating(),
                   held + std::max(learning, rewiring) + (method.keep == Keep::best ? rating : 0)),
          width};
}

}  // namespace

template <>
Description<Hole> description() {
  return {"hole", fit_hole, workspace, fields_of, {.self_loops = false}, needs, presets};
}

}  // namespace smoothcut
