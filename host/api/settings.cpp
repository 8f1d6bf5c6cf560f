// The settings that all methods share, and reading and checking any.
#include "smoothcut/settings.hpp"

#include <limits>

#include "host/core/overloaded.hpp"
#include "host/core/refuse.hpp"
#include "host/methods/description.hpp"

namespace smoothcut {
namespace {

Fields fields_of(Options& o) {
  auto [fields, shared] = with_description(o.method, [](const auto& described, auto& method) {
    return std::pair(described.fields(method), described.shared);
  });
  fields.push_back(
      number("seed", o.seed, 0, std::numeric_limits<std::int64_t>::max() - 10'000, "The seed of the first run"));
  fields.push_back(number("runs", o.runs, 1, 10'000, "Run so many seeds, and keep the best without labels"));
  if (shared.restarts) fields.push_back(number("restarts", o.restarts, 1, 1000, "Restarts of k-means"));
  fields.push_back(choice("symmetrize", o.symmetrize, {"max", "sum"}, "How an edge's two directions combine"));
  fields.push_back(
      number("neighbours", o.neighbours, 1, kMostNeighbours,
             "Without a graph, link each node to so many; by default 15 in features, and 6 in coordinates"));
  if (shared.prepare) {
    fields.push_back(choice("prepare", o.prepare, {"auto", "none", "scale", "full", "binary"},
                            "Keep the features, scale all by one factor, treat each column by its kind, "
                            "or make them binary"));
  }
  if (shared.weights) {
    fields.push_back(
        choice("weights", o.weights, {"relative", "stored", "log", "binary"},
               "Edge weights relative to their mean with heavy tails tamed, as stored, as logarithms, or ignored"));
  }
  if (shared.self_loops) {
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
    if (automatic->min_clusters > automatic->max_clusters.value_or(kMostNodes))
      refuse("min_clusters is above max_clusters");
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
