// The settings, presets and workspace of NAS-GC and AS-GC.
#include "host/core/overloaded.hpp"
#include "host/linalg/pair_tiles.hpp"
#include "host/methods/sensor_method.hpp"

namespace smoothcut {
namespace {

Field balance_field(SensorOptions& o) {
  return {"balance",
          "1e-06..1000000|search",
          "Set lambda_sep so that the two terms start as 1:BALANCE, or search 1:3 to 1:50 without labels; 1 if neither "
          "is given",
          [&o] {
            return std::visit(
                Overloaded{[](std::monostate) { return Value{}; }, [](double balance) { return Value(balance); },
                           [](BalanceSearch) { return Value("search"); }},
                o.balance);
          },
          [&o](std::string_view text) {
            if (text != "search") return parse_number(text, o.balance.emplace<double>());
            o.balance = BalanceSearch{};
            return true;
          },
          [&o] {
            const auto* balance = std::get_if<double>(&o.balance);
            return balance == nullptr || (*balance >= 1e-6 && *balance <= 1e6);
          }};
}

}  // namespace

Fields sensor_fields(SensorOptions& options) {
  return {
      choice("cell", options.cell, {"gru", "rnn"}, "The sensor's recurrent cell"),
      number("hidden", options.hidden, 1, kMaxHidden, "The cell's hidden units"),
      number("max_order", options.max_order, 1, kMaxOrder, "The most propagation steps"),
      number("halt_bias", options.halt_bias, -20, 20,
             "Where the halting unit's bias starts; lower smooths more. By default it is calibrated"),
      number("head_scale", options.head_scale, 0, 100,
             "The halting unit's initial weights, as a share of their usual size"),
      number("rate", options.rate, 0, 1000, "Adam's learning rate"),
      number("rate_decay", options.rate_decay, 0, 1, "The rate's factor for each epoch after decay_after"),
      number("decay_after", options.decay_after, 0, kMostEpochs, "The epochs before the rate decays"),
      number("clip", options.clip, 0, 1e30, "The largest gradient norm; 0 for no limit"),
      choice("loss", options.loss, {"squared", "euclidean"},
             "Squared distances, in linear time, or true ones over pairs"),
      number("lambda_tig", options.lambda_tig, 0, 1e30, "The weight of tightness"),
      number("lambda_sep", options.lambda_sep, 0, 1e30, "The weight of 1 / separation, in place of a balance"),
      balance_field(options),
      number("epochs", options.epochs, 0, kMostEpochs, "Train for exactly this many epochs"),
      number("max_epochs", options.max_epochs, 0, kMostEpochs, "The most epochs under the stopping rule"),
      choice("stop", options.stop, {"converged", "paper"},
             "Stop when the mean loss of 30 epochs changes by under stop_threshold of itself, or (paper) when the last "
             "five losses deviate by under stop_threshold"),
      number("stop_threshold", options.stop_threshold, 0, 1e30, "The stopping rule's threshold"),
      choice("ordering", options.ordering, {"auto", "projected", "cached"},
             "Propagate projected features, or multiply cached orders"),
      number("sample", options.sample, 2, kMostNodes,
             "Train on this many nodes, or for auto compare candidates on them; by default, on a sample only if the "
             "graph is large"),
      number("pair_sample", options.pair_sample, 2, kMostNodes,
             "Above this many nodes, the Euclidean loss samples its pairs"),
      choice("partition", options.partition, {"refined", "spectral"},
             "The default method's cuts and refinement, or the paper's k-means on singular vectors"),
  };
}

template <class Sensor>
Presets sensor_presets() {
  SensorOptions paper{.hidden = 200, .halt_bias = 0, .head_scale = 1, .partition = FinalPartition::spectral};
  SensorOptions cora = paper;
  cora.halt_bias = -1.7;
  cora.rate = 0.002;
  cora.lambda_sep = 50;
  SensorOptions citeseer = paper;
  citeseer.rate = 0.003;
  citeseer.lambda_sep = 350;
  SensorOptions wiki = paper;
  wiki.rate = 0.0001;
  wiki.rate_decay = 0.96;
  wiki.clip = 1;
  wiki.lambda_sep = 10;
  SensorOptions pubmed = paper;
  pubmed.cell = Cell::rnn;
  pubmed.hidden = 50;
  pubmed.max_order = 120;
  pubmed.rate = 0.005;
  pubmed.lambda_sep = 0.0005;
  if constexpr (std::is_same_v<Sensor, Asgc>) {
    // The published scores are those of the even mixture of all orders, which the published weights and rates leave.
    cora.max_order = 25;
    cora.lambda_sep = 19;
    citeseer.stop = StoppingRule::paper;
    citeseer.stop_threshold = 0.1;
    for (SensorOptions* even : {&cora, &citeseer}) {
      even->halt_bias = halt_bias_for(even->max_order);
      even->head_scale = 0;
      even->rate = 0.0001;
    }
    wiki.max_order = 30;
  }
  return {{"cora", as_published(Sensor{cora})},
          {"citeseer", as_published(Sensor{citeseer})},
          {"wiki", as_published(Sensor{wiki})},
          {"pubmed", as_published(Sensor{pubmed})}};
}

template Presets sensor_presets<Nasgc>();
template Presets sensor_presets<Asgc>();

Needs sensor_needs(const Options& shared, const SensorOptions& options) {
  const bool refines = options.partition == FinalPartition::refined;
  return {.preparation = Preparation::full,
          .rates_partitions = refines || !options.halt_bias || std::holds_alternative<BalanceSearch>(options.balance),
          .smooths_reduced = refines && shared.prepare == Preparation::automatic,
          .sensor = &options};
}

Workspace sensor_workspace(const Job& job, const SensorOptions& options, bool has_tape) {
  const Backend& backend = job.backend;
  const double cols = needs_of(job.options).smooths_reduced ? job.reduced : job.features;
  const auto nodes = static_cast<double>(job.strategy.training_nodes);
  const double stack = job.strategy.cached ? job.matrix(nodes * options.max_order, cols) : 0;
  const double stack_values = job.strategy.cached ? 4 * nodes * options.max_order * cols : 0;
  const auto per_node =
      static_cast<double>(training_bytes_per_node(options, whole(cols), whole(job.clusters), job.strategy.cached) -
                          (has_tape ? 0 : tape_bytes_per_node(options)));
  const double parameters = 6 * job.matrix(cols + options.hidden, 3.0 * options.hidden);
  const double slice = job.strategy.cached ? 0 : job.matrix(job.nodes * (options.max_order + 1), std::min(cols, 128.0));
  const auto pairs = static_cast<double>(
      options.loss == Loss::euclidean ? pair_workspace(backend, whole(nodes), whole(cols), whole(cols) + 1) : 0);
  const double leading = std::min(cols, 2 * job.clusters);
  const double starting =
      job.matrix(nodes, cols) + std::max(svd_bytes(backend, nodes, cols, leading),
                                         kmeans_bytes(backend, nodes, leading, job.clusters, job.options.restarts));
  const double training = nodes * per_node - stack_values + slice + pairs + starting;
  const double finishing =
      options.partition == FinalPartition::spectral
          ? std::max(svd_bytes(backend, job.nodes, cols, job.clusters), job.partitioning(job.clusters))
          : std::max({cols > job.reduced ? svd_bytes(backend, job.nodes, cols, job.reduced) : 0,
                      job.matrix(job.reached(), job.reduced) + job.comparing(), job.refining()});
  const bool searches = std::holds_alternative<BalanceSearch>(options.balance);
  const bool projects = sweep_projects(backend, options, job.input.graph_entries, job.input.nodes, whole(cols));
  const double sweeping = sweep_bytes(backend, job.nodes, cols, options, job.strategy.packed, projects);
  const double embedding = job.matrix(job.nodes, cols);
  return {std::max(options.halt_bias ? 0 : job.calibrating(),
                   job.filter() + stack + (searches ? embedding : 0) +
                       std::max(parameters + std::max(training, sweeping),
                                embedding + std::max(finishing, searches ? job.refining() : 0))),
          cols, 3.0 * options.hidden};
}

}  // namespace smoothcut
