// Each method's defaults, and the papers' settings for their data sets. Nothing else knows a data set's name.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "host/core/overloaded.hpp"
#include "host/core/refuse.hpp"
#include "smoothcut/options.hpp"

namespace smoothcut {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<Method>> kMethodNames{
    "auto", "nasgc", "asgc", "agc", "hole", "kmeans", "spectral-features", "spectral-graph"};

template <size_t Index = 0>
Method method_at(size_t index) {
  if constexpr (Index + 1 < std::variant_size_v<Method>) {
    if (index > Index) return method_at<Index + 1>(index);
  }
  return Method(std::in_place_index<Index>);
}

using Presets = std::vector<std::pair<std::string_view, Method>>;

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
    cora.max_order = 25;
    citeseer.rate = 0.03;
    wiki.max_order = 30;
  }
  return {{"cora", Sensor{cora}}, {"citeseer", Sensor{citeseer}}, {"wiki", Sensor{wiki}}, {"pubmed", Sensor{pubmed}}};
}

Presets hole_presets() {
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
  return {{"cora", cora},
          {"citeseer", citeseer},
          {"acm", paper(3, 200, 150, 40, 0.3, 0.005, 10)},
          {"pubmed", pubmed},
          {"blogcatalog", paper(1, 150, 150, 40, 1, 0.005, 10)},
          {"flickr", paper(1, 300, 150, 40, 0.3, 0.005, 10)},
          {"reddit", reddit}};
}

// The published figures come from the files as they are stored.
Options as_published(const Method& method) {
  Options options{
      .method = method, .prepare = Preparation::none, .weights = EdgeWeights::stored, .self_loops = SelfLoops::keep};
  if (const auto* hole = std::get_if<Hole>(&method)) {
    options.restarts = 20;
    options.self_loops = SelfLoops::drop;
    if (hole->regularised) options.prepare = Preparation::binary;
  }
  return options;
}

Presets presets_of(const Method& method) {
  return std::visit(
      Overloaded{
          [](const Nasgc&) { return sensor_presets<Nasgc>(); }, [](const Asgc&) { return sensor_presets<Asgc>(); },
          [](const Hole&) { return hole_presets(); },
          [](const Agc&) { return Presets{{"cora", Agc{}}, {"citeseer", Agc{}}, {"wiki", Agc{}}, {"pubmed", Agc{}}}; },
          [](const auto&) { return Presets{}; }},
      method);
}

}  // namespace

std::vector<std::string_view> method_names() { return {kMethodNames.begin(), kMethodNames.end()}; }

std::string_view name_of(const Method& method) { return kMethodNames.at(method.index()); }

Options make_options(std::string_view method, std::string_view preset) {
  const auto* name = std::ranges::find(kMethodNames, method);
  if (name == kMethodNames.end())
    refuse("there is no method '{}'; choose from {}", method, fmt::join(kMethodNames, ", "));
  Options options{.method = method_at(name - kMethodNames.begin())};
  if (preset.empty()) return options;

  std::vector<std::string_view> known;
  for (const auto& [data_set, settings] : presets_of(options.method)) {
    known.push_back(data_set);
    if (data_set == preset) return as_published(settings);
  }
  if (known.empty()) refuse("{} has no presets", method);
  refuse("{} has no preset '{}'; choose from {}", method, preset, fmt::join(known, ", "));
}

}  // namespace smoothcut
