// The table of settings. The command line's options, their help and the summary all come from it.
#include "smoothcut/settings.hpp"

#include <limits>

#include "host/api/fields.hpp"
#include "host/core/overloaded.hpp"
#include "host/core/refuse.hpp"
#include "kernels/sensor.hpp"

namespace smoothcut {
namespace {

using Fields = std::vector<Field>;

constexpr int kMostEpochs = 1'000'000;
constexpr int kMostNodes = std::numeric_limits<int>::max();
constexpr const char* kSampleHelp =
    "Train on this many nodes, or for auto judge on them; by default, on a sample only if the graph is large";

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

Fields fields_of(SensorOptions& o) {
  return {
      choice("cell", o.cell, {"gru", "rnn"}, "The sensor's recurrent cell"),
      number("hidden", o.hidden, 1, kMaxHidden, "The cell's hidden units"),
      number("max_order", o.max_order, 1, kMaxOrder, "The most propagation steps"),
      number("halt_bias", o.halt_bias, -20, 20,
             "Where the halting unit's bias starts; lower smooths more. By default it is calibrated"),
      number("head_scale", o.head_scale, 0, 100, "The halting unit's initial weights, as a share of their usual size"),
      number("rate", o.rate, 0, 1000, "Adam's learning rate"),
      number("rate_decay", o.rate_decay, 0, 1, "The rate's factor for each epoch after decay_after"),
      number("decay_after", o.decay_after, 0, kMostEpochs, "The epochs before the rate decays"),
      number("clip", o.clip, 0, 1e30, "The largest gradient norm; 0 for no limit"),
      choice("loss", o.loss, {"squared", "euclidean"}, "Squared distances, in linear time, or true ones over pairs"),
      number("lambda_tig", o.lambda_tig, 0, 1e30, "The weight of tightness"),
      number("lambda_sep", o.lambda_sep, 0, 1e30, "The weight of 1 / separation, in place of a balance"),
      balance_field(o),
      number("epochs", o.epochs, 0, kMostEpochs, "Train for exactly this many epochs"),
      number("max_epochs", o.max_epochs, 0, kMostEpochs, "The most epochs under the stopping rule"),
      choice("stop", o.stop, {"converged", "paper"},
             "Stop when the mean loss of 30 epochs changes by under stop_threshold of itself, or (paper) when the last "
             "five losses deviate by under stop_threshold"),
      number("stop_threshold", o.stop_threshold, 0, 1e30, "The stopping rule's threshold"),
      choice("ordering", o.ordering, {"auto", "projected", "cached"},
             "Propagate projected features, or multiply cached orders"),
      number("sample", o.sample, 2, kMostNodes, kSampleHelp),
      number("pair_sample", o.pair_sample, 2, kMostNodes,
             "Above this many nodes, the Euclidean loss samples its pairs"),
      choice("partition", o.partition, {"refined", "spectral"},
             "The default method's cuts and refinement, or the paper's k-means on singular vectors"),
  };
}

Fields fields_of(Auto& o) {
  return {number("min_clusters", o.min_clusters, 2, 1000, "The fewest clusters that -k auto may choose"),
          number("max_clusters", o.max_clusters, 2, 1000, "The most clusters that -k auto may choose"),
          number("epochs", o.epochs, 0, kMostEpochs, "Train for exactly this many epochs; for hole, in each round"),
          number("sample", o.sample, 2, kMostNodes, kSampleHelp),
          choice("refine", o.refine, {"off", "on"}, "Reassign nodes by their features and neighbours")};
}

Fields fields_of(Agc& o) {
  return {number("order", o.order, 0, 10'000, "Propagate exactly this many steps"),
          number("max_order", o.max_order, 1, 10'000, "The most propagation steps")};
}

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

Fields fields_of(Kmeans& o) { return {choice("metric", o.metric, {"euclidean", "cosine"}, "The distance")}; }

Fields fields_of(Options& o) {
  Fields fields = std::visit(
      []<class M>(M& method) {
        if constexpr (std::is_empty_v<M>) {
          return Fields{};
        } else {
          return fields_of(method);
        }
      },
      o.method);
  const bool automatic = std::holds_alternative<Auto>(o.method);
  const bool uses_features = !std::holds_alternative<SpectralGraph>(o.method);
  const bool uses_edges =
      !std::holds_alternative<Kmeans>(o.method) && !std::holds_alternative<SpectralFeatures>(o.method);
  fields.push_back(
      number("seed", o.seed, 0, std::numeric_limits<std::int64_t>::max() - 10'000, "The seed of the first run"));
  fields.push_back(number("runs", o.runs, 1, 10'000, "Run so many seeds, and keep the best without labels"));
  if (!automatic) fields.push_back(number("restarts", o.restarts, 1, 1000, "Restarts of k-means"));
  fields.push_back(choice("symmetrize", o.symmetrize, {"max", "sum"}, "How an edge's two directions combine"));
  fields.push_back(
      number("neighbours", o.neighbours, 1, kMostNeighbours,
             "Without a graph, link each node to so many; by default 15 in features, and 6 in coordinates"));
  if (uses_features && !automatic) {
    fields.push_back(choice("prepare", o.prepare, {"auto", "none", "scale", "full", "binary"},
                            "Keep the features, scale all by one factor, treat each column by its kind, "
                            "or make them binary"));
  }
  if (uses_edges) {
    fields.push_back(
        choice("weights", o.weights, {"relative", "stored", "log", "binary"},
               "Edge weights relative to their mean with heavy tails tamed, as stored, as logarithms, or ignored"));
  }
  if (uses_edges && !automatic && !std::holds_alternative<Hole>(o.method)) {
    fields.push_back(choice("self_loops", o.self_loops, {"drop", "keep"}, "What to do with the input's self-loops"));
  }
  return fields;
}

SensorOptions* sensor_of(Options& options) {
  if (auto* nasgc = std::get_if<Nasgc>(&options.method)) return nasgc;
  return std::get_if<Asgc>(&options.method);
}

}  // namespace

std::string to_text(const Value& value) {
  return std::visit(
      Overloaded{[](std::monostate) { return std::string(); }, [](const auto& v) { return fmt::format("{}", v); }},
      value);
}

std::vector<Setting> settings(const Options& options) {
  Options copy = options;
  std::vector<Setting> listed;
  for (const Field& field : fields_of(copy)) listed.push_back({field.name, field.get(), field.accepts, field.help});
  return listed;
}

void set(Options& options, std::string_view name, std::string_view text) {
  Options changed = options;
  const Fields fields = fields_of(changed);
  const auto field = std::ranges::find(fields, name, &Field::name);
  if (field == fields.end()) refuse("{} is not a setting of the method {}", name, name_of(options.method));
  if (!field->parse(text) || !field->is_valid()) refuse("{} cannot be '{}'; it takes {}", name, text, field->accepts);

  if (SensorOptions* sensor = sensor_of(changed)) {
    // A preset's lambda_sep belongs to the squared loss, and gives way to a balance.
    if (name == "balance" || (name == "loss" && sensor->loss == Loss::euclidean)) sensor->lambda_sep.reset();
    if (name == "stop" && sensor->stop == StoppingRule::paper)
      sensor->stop_threshold = std::holds_alternative<Asgc>(changed.method) ? 0.1 : 0.001;
  }
  options = changed;
}

void configure(Options& options, const std::map<std::string, std::string>& given, const Spelling& spell) {
  const std::vector<Setting> own = settings(options);
  for (const auto& [name, text] : given) {
    if (std::ranges::find(own, name, &Setting::name) == own.end())
      refuse("{} does not belong to the method {}", spell(name, ""), name_of(options.method));
  }
  for (const auto& [first, second] : {std::pair{"lambda_sep", "balance"},
                                      {"order", "max_order"},
                                      {"epochs", "max_epochs"},
                                      {"epochs", "stop"},
                                      {"epochs", "stop_threshold"}}) {
    if (given.contains(first) && given.contains(second))
      refuse("{} and {} cannot be used together", spell(first, ""), spell(second, ""));
  }
  for (const char* bound : {"min_clusters", "max_clusters"}) {
    if (given.contains(bound) && options.clusters != kChooseClusters)
      refuse("{} needs {}", spell(bound, ""), spell("clusters", "auto"));
  }
  if (given.contains("pair_sample") && (!given.contains("loss") || given.at("loss") != "euclidean"))
    refuse("{} needs {}", spell("pair_sample", ""), spell("loss", "euclidean"));

  for (const Setting& setting : own) {  // In this order, since some settings move others.
    if (given.contains(setting.name)) set(options, setting.name, given.at(setting.name));
  }
  validate(options);
}

void validate(const Options& options) {
  Options copy = options;
  for (const Field& field : fields_of(copy)) {
    if (!field.is_valid()) refuse("{} cannot be {}; it takes {}", field.name, to_text(field.get()), field.accepts);
  }
  if (const auto* automatic = std::get_if<Auto>(&options.method)) {
    if (automatic->min_clusters > automatic->max_clusters) refuse("min_clusters is above max_clusters");
  } else if (options.clusters == kChooseClusters) {
    refuse("{} needs the number of clusters, k; only the method auto can choose it", name_of(options.method));
  }
  const SensorOptions* sensor = sensor_of(copy);
  if (sensor == nullptr) return;
  if (sensor->lambda_sep && sensor->balance.index() != 0) refuse("lambda_sep and balance cannot both be set");
  if (sensor->sample && sensor->ordering == Ordering::projected) refuse("a sample needs the cached ordering");
  if (sensor->sample && *sensor->sample < options.clusters)
    refuse("a sample of {} nodes is too small for {} clusters", *sensor->sample, options.clusters);
}

}  // namespace smoothcut
