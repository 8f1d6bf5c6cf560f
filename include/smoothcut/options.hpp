// What to run. `settings()` in settings.hpp describes every field, and docs/methods.md explains the methods.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace smoothcut {

enum class Cell : std::uint8_t { gru, rnn };
enum class Loss : std::uint8_t { squared, euclidean };
enum class StoppingRule : std::uint8_t { converged, paper };
enum class FinalPartition : std::uint8_t { refined, spectral };
enum class Metric : std::uint8_t { euclidean, cosine };
enum class Ordering : std::uint8_t { automatic, projected, cached };

/// Try the paper's proportions, 1:3 to 1:50, and keep the best result without labels.
struct BalanceSearch {};

/// The smoothness sensor and its training.
struct SensorOptions {
  Cell cell = Cell::gru;
  int hidden = 64;
  int max_order = 40;
  std::optional<double> halt_bias;  ///< By default, from the order that suits the graph.
  double head_scale = 0.1;
  double rate = 0.002;
  double rate_decay = 1;
  int decay_after = 10;
  double clip = 0;
  Loss loss = Loss::squared;
  double lambda_tig = 1;
  /// At most one of these two may be set. With neither, the balance is 1.
  std::optional<double> lambda_sep;
  std::variant<std::monostate, double, BalanceSearch> balance;
  /// Exactly this many epochs; otherwise the stopping rule applies, up to `max_epochs`.
  std::optional<int> epochs;
  int max_epochs = 200;
  StoppingRule stop = StoppingRule::converged;
  double stop_threshold = 0.001;
  Ordering ordering = Ordering::automatic;
  std::optional<int> sample;
  int pair_sample = 20'000;
  FinalPartition partition = FinalPartition::refined;
};

/// The default: one tree of clusters from the edges and the smoothed features, which can choose the number of clusters.
struct Auto {
  int min_clusters = 2;
  std::optional<int> max_clusters;
  std::optional<int> epochs;  ///< Of a sensor, whose embedding is then a candidate too.
  bool refine = true;
  std::optional<int> sample;
  int min_size = 1;
  std::vector<std::string> always;  ///< Columns that count even if they are unrelated to the edges; or "all".
};

/// NAS-GC: a sensor halts each node at an order of its own.
struct Nasgc : SensorOptions {};

/// AS-GC: one sensor, and one order, for the whole graph.
struct Asgc : SensorOptions {};

/// AGC: a fixed order, or the last before the clusters grow looser.
struct Agc {
  std::optional<int> order;
  int max_order = 60;
};

enum class Removal : std::uint8_t { off, any, between };
enum class PairForm : std::uint8_t { linear, exact };
enum class Keep : std::uint8_t { best, last };
enum class Logit : std::uint8_t { dot, sigmoid };

/// How a round of structure learning changes the graph.
struct Rewiring {
  double gamma = 0.5;
  double xi = 0.5;
  double eta = 0.005;
  int max_added = 16;
  bool correlation = true;
  bool recovery = true;
  Removal removal = Removal::any;
};

/// HoLe: clustering and structure learning in turns.
struct Hole : Rewiring {
  std::optional<int> steps;  ///< By default, from the order that suits the graph.
  int dimensions = 128;
  int pretrain_epochs = 100;
  int epochs = 50;
  int refresh = 10;
  int rounds = 3;
  double rate = 0.001;
  bool regularised = true;
  bool restart = false;
  Logit logit = Logit::dot;
  PairForm pairs = PairForm::linear;
  Keep keep = Keep::best;
  std::optional<int> sample;  ///< The nodes that each phase trains on. By default a sample, if the graph is large.
};

/// Baselines that use the features alone or the edges alone.
struct Kmeans {
  Metric metric = Metric::euclidean;
};
struct SpectralFeatures {};
struct SpectralGraph {};

using Method = std::variant<Auto, Nasgc, Asgc, Agc, Hole, Kmeans, SpectralFeatures, SpectralGraph>;

enum class Preparation : std::uint8_t { automatic, none, scale, full, binary };
enum class EdgeWeights : std::uint8_t { relative, stored, log, binary };
enum class Symmetrize : std::uint8_t { max, sum };
enum class SelfLoops : std::uint8_t { drop, keep };

/// As `Options::clusters`, lets the default method choose.
inline constexpr int kChooseClusters = -1;

inline constexpr int kMostNeighbours = 256;

struct Options {
  Method method;
  int clusters = kChooseClusters;
  std::uint64_t seed = 0;
  int runs = 1;
  int restarts = 10;
  Preparation prepare = Preparation::automatic;
  EdgeWeights weights = EdgeWeights::relative;
  Symmetrize symmetrize = Symmetrize::max;
  SelfLoops self_loops = SelfLoops::drop;
  /// Whether the result holds the embedding, which can be as large as the features are when dense.
  bool keep_embedding = false;
  std::optional<int> neighbours;  ///< For a graph that is built: by default 15 in features, and 6 in coordinates.
  bool keep_memberships = false;  ///< Whether the default method's diagnosis holds them.
};

/// The names that the command line uses, in the order of `Method`.
std::vector<std::string_view> method_names();
std::string_view name_of(const Method& method);

/// A method's defaults, or with `preset` a paper's settings for one of its data sets.
/// Throws InputError for a name that does not exist.
Options make_options(std::string_view method, std::string_view preset = {});

}  // namespace smoothcut
