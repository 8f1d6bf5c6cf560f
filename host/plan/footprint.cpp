#include "host/plan/footprint.hpp"

#include <algorithm>

#include "host/core/overloaded.hpp"
#include "host/features/prepare.hpp"
#include "host/linalg/axes.hpp"
#include "host/linalg/pair_tiles.hpp"
#include "host/methods/hole/pair_selection.hpp"

namespace smoothcut {
namespace {

// The state and the gates at each order, and the inputs of one stage.
int64_t tape_bytes_per_node(const SensorOptions& sensor) {
  const int64_t hidden = round_up(sensor.hidden, kHiddenMultiple);
  const int64_t columns = sensor.cell == Cell::gru ? 3 * hidden : hidden;
  return 4 * (sensor.max_order * (hidden + columns) + 8 * columns);
}

// Sizes are doubles here, so that products cannot overflow.
class Footprint {
 public:
  Footprint(const Backend& backend, const Survey& input, const Options& options, const Strategy& strategy)
      : backend_(backend), input_(input), options_(options), strategy_(strategy) {}

  double peak() const {
    const double method = std::visit([&](const auto& chosen) { return work(chosen); }, options_.method);
    const double kept = options_.runs > 1 && options_.keep_embedding ? matrix(n_, embedding_width()) : 0;
    double held = graph() + features();
    double passing = std::max(method + kept, matrix(n_, embedding_width()) + scoring());
    if (uses_evidence(options_)) {
      held += (preparation(options_) == Preparation::full ? 0 : features()) + evidence();
      passing = std::max({passing, reducing() - evidence(), options_.runs > 1 ? refining() + kept : 0});
    }
    // The caller's copy of the embedding is made while the pages of the peak are still held.
    const double delivered = on_host_ && options_.keep_embedding ? 4 * n_ * embedding_width() : 0;
    return std::max(building(), held + std::max({preparing(), static_cast<double>(input_.layout_bytes), passing})) +
           propagating() + delivered + small_things();
  }

 private:
  double matrix(double rows, double cols) const {
    return 4 * rows * static_cast<double>(round_up(static_cast<int64_t>(cols), backend_.traits().row_alignment));
  }
  double packed(double rows, double cols) const {
    return 4 * rows * static_cast<double>(packed_words(backend_, static_cast<int64_t>(cols)));
  }
  double walk(double cols) const { return 2 * (strategy_.packed ? packed(n_, cols) : matrix(n_, cols)); }
  double block(double cols) const {
    return matrix(std::min(n_, static_cast<double>(block_rows(backend_, static_cast<int64_t>(cols)))), cols);
  }
  double svd(double rows, double cols, double rank) const {
    const double side = std::min({rows, cols, static_cast<double>(svd_block_width(static_cast<int64_t>(rank)))});
    const bool gram =
        is_worth_a_gram(static_cast<int64_t>(rows), static_cast<int64_t>(cols), {static_cast<int64_t>(rank)});
    return 2 * matrix(rows + cols + side, side) +
           std::max(matrix(rows, std::min(rank, side)), gram ? matrix(cols, 2 * cols + 5 * side) : 0);
  }
  double kmeans(double points, double cols, double clusters, double restarts) const {
    const double seeded = std::min(points, std::max(8192.0, 128 * clusters));
    return matrix(points + seeded, cols) + restarts * (8 * points + 40 * seeded + 12 * clusters * (cols + 16));
  }
  double partitioning(double cols) const {
    const auto points = static_cast<double>(kmeans_points(most_clusters(options_)));
    return matrix(n_ > points ? n_ : 0, cols) + kmeans(std::min(n_, points), cols, k_, options_.restarts) + 12 * n_;
  }

  // What the back end's own operations take.
  double sorting(double keys) const {
    return static_cast<double>(backend_.transposition_scratch(static_cast<int64_t>(keys)));
  }
  double pairing(double points, double cols, double carried) const {
    return static_cast<double>(pair_workspace(backend_, static_cast<int64_t>(points), static_cast<int64_t>(cols),
                                              static_cast<int64_t>(carried)));
  }
  double propagating() const {
    const SensorOptions* sensor = sensor_options(options_);
    const auto* hole = std::get_if<Hole>(&options_.method);
    const int64_t factor =
        std::max<int64_t>({svd_block_width(static_cast<int64_t>(std::max(d_, 2 * k_))),
                           sensor != nullptr ? 3 * sensor->hidden : 0, hole != nullptr ? hole->dimensions : 0});
    const int64_t smoothed = std::max(factor, static_cast<int64_t>(embedding_width()));
    return static_cast<double>(std::max(
        backend_.propagation_scratch(input_.nodes, input_.graph_entries, smoothed),
        sparse_ ? backend_.propagation_scratch(static_cast<int64_t>(n_ + m_), static_cast<int64_t>(words_), factor)
                : 0));
  }

  double filter() const { return 4 * entries_; }
  double graph() const {
    return 16 * n_ + filter() * (input_.weighted || options_.symmetrize == Symmetrize::sum ? 2.1 : 1.1);
  }
  double building() const {
    const auto stored = static_cast<double>(input_.stored_edges);
    const double copy = 8 * n_ + stored * (input_.weighted ? 8.4 : 4.4);
    return (on_host_ ? 0 : static_cast<double>(input_.graph_bytes)) + copy * (input_.sorted ? 1 : 2) +
           std::max(sorting(stored), graph() + 12 * n_);
  }

  PreparationBytes prepared() const {
    return preparation_bytes(
        backend_, {input_.nodes, static_cast<int64_t>(m_), static_cast<int64_t>(words_), input_.stored_sparse,
                   on_host_ || strategy_.streamed ? 0 : input_.feature_bytes, strategy_.streamed});
  }
  double features() const { return prepared().held; }
  double preparing() const { return prepared().passing; }

  double evidence() const {
    return (m_ > d_ ? matrix(n_, d_) : 0) + testimony(jurors_) + (sampled_ ? 12 * panel_ : filter());
  }
  double testimony(double nodes) const { return matrix(nodes, d_) + 16 * nodes + (sparse_ ? 8 * m_ : 0); }
  double reducing() const {
    const double axes = (m_ > d_ ? matrix(n_, d_) : 0) + matrix(std::min(n_, 32'768.0), d_) + block(d_);
    if (m_ <= d_) return axes;
    return std::max(axes,
                    !sparse_ && m_ <= kMostGramColumns ? matrix(n_ + 2 * m_, d_) + matrix(m_, m_) : svd(n_, m_, d_));
  }
  double model(double nodes, double labelled, double clusters) const {
    const double words = sparse_ && nodes == n_ ? matrix(nodes + m_, 2 * clusters) + matrix(m_, clusters) : 0;
    return matrix(3 * nodes + labelled, clusters) + 20 * labelled + words + block(2 * clusters);
  }
  double refining() const { return (sampled_ ? filter() + testimony(n_) : 0) + model(n_, n_, k_); }
  double contest() const {
    const double pieces = 2 * k_ + 2;
    const double cutting =
        matrix(2 * jurors_, d_) + kmeans(std::min(jurors_, std::max(5000.0, 100 * pieces)), d_, pieces, 1);
    return std::max({cutting + matrix(jurors_, pieces), 3 * block(d_), matrix(panel_, d_),
                     model(jurors_, panel_, chooses_k_ ? pieces : k_)});
  }
  double calibrating() const { return filter() + walk(d_) + (chooses_k_ ? 6 : 2) * matrix(panel_, d_) + contest(); }
  double sweeping(double cols, const SensorOptions& sensor, bool projects) const {
    const double hidden = sensor.hidden;
    const double inputs = matrix(n_, sensor.cell == Cell::gru ? 3 * hidden : hidden);
    return walk(cols) + matrix(n_, cols) + (projects ? 2 : 1) * inputs + matrix(n_, hidden) + 28 * n_;
  }

  double work(const Auto& /*method*/) const {
    const double stored = strategy_.stored_orders * packed(panel_, d_);
    const SensorOptions sensor{.hidden = 32, .max_order = strategy_.stored_orders};
    const double spectrum = filter() + std::max(svd(n_, n_, k_) + matrix(n_, 16), matrix(n_, k_) + contest());
    double peak =
        std::max({calibrating() + stored + matrix(n_, 16), spectrum + stored, filter() + walk(d_) + matrix(n_, d_),
                  refining() + (options_.keep_embedding ? matrix(n_, d_) : 0)});
    const double rival = options_.keep_embedding || n_ <= 4096 ? matrix(n_, k_) : 0;
    if (strategy_.stored_orders == 0) return peak + rival;
    const double training =
        std::min(jurors_, std::max(2048.0, 32 * k_)) *
        static_cast<double>(training_bytes_per_node(sensor, static_cast<int64_t>(d_), most_clusters(options_), true));
    return rival + std::max({peak, stored + training + matrix(panel_, 2 * d_ + 128) + contest(),
                             filter() + sweeping(d_, sensor, false)});
  }

  double work(const SensorOptions& sensor) const {
    const double cols = embedding_width();
    const auto nodes = static_cast<double>(strategy_.training_nodes);
    const double stack = strategy_.cached ? matrix(nodes * sensor.max_order, cols) : 0;
    const auto per_node = training_bytes_per_node(sensor, static_cast<int64_t>(cols), most_clusters(options_), false);
    const double parameters = 4 * matrix(cols + sensor.hidden, 3.0 * sensor.hidden);
    // AS-GC's one sensor has no tape to speak of, but its nodes still have their Gram matrices and projections.
    const double untaped =
        std::holds_alternative<Asgc>(options_.method) ? static_cast<double>(tape_bytes_per_node(sensor)) : 0;
    const double slice = strategy_.cached ? 0 : matrix(n_ * (sensor.max_order + 1), std::min(cols, 128.0));
    const double pairs = sensor.loss == Loss::euclidean ? pairing(nodes, cols, cols + 1) : 0;
    const double training =
        nodes * (static_cast<double>(per_node) - untaped) + slice + pairs + kmeans(nodes, cols, k_, options_.restarts);
    const double finishing =
        sensor.partition == FinalPartition::spectral
            ? std::max(svd(n_, cols, k_), partitioning(k_))
            : std::max({cols > d_ ? svd(n_, cols, d_) : 0, matrix(panel_, d_) + contest(), refining()});
    const bool searches = std::holds_alternative<BalanceSearch>(sensor.balance);
    const bool projects =
        sensor.ordering == Ordering::projected ||
        projecting_is_cheaper(backend_, input_.graph_entries, input_.nodes, static_cast<int64_t>(cols));
    return std::max(sensor.halt_bias ? 0 : calibrating(),
                    filter() + stack + (searches ? matrix(n_, cols) : 0) +
                        std::max(parameters + std::max(training, sweeping(cols, sensor, projects)),
                                 matrix(n_, cols) + std::max(finishing, searches ? refining() : 0)));
  }

  double work(const Agc& /*method*/) const {
    return filter() + 2 * matrix(n_, m_) + std::max(svd(n_, m_, k_), partitioning(k_));
  }

  double work(const Hole& method) const {
    const double encoding = matrix(n_, method.dimensions);
    const double most_added = method.max_added > 0 ? n_ * method.max_added * method.rounds : INFINITY;
    const double added = std::min(most_added, 2 * method.xi * method.gamma * (method.rounds + 1) * entries_);
    const double entries = entries_ + (method.recovery ? added : 0);
    const double cols = smooths_reduced_features(options_) ? d_ : m_;
    const double held = 2 * encoding + 5 * matrix(cols, method.dimensions) + 4 * (entries_ + entries) +
                        (input_.weighted ? 2 * entries_ : 0);
    const double smoothed = 16 * n_ * cols <= static_cast<double>(backend_.memory_limit()) ? matrix(n_, cols) : 0;
    const double learning =
        20 * entries + smoothed + 4 * matrix(n_, k_) +
        std::max(encoding + (method.pairs == PairForm::exact ? pairing(n_, method.dimensions, method.dimensions) : 0) +
                     2 * matrix(method.dimensions, method.dimensions),
                 kmeans(std::min(n_, 32'768.0), method.dimensions, k_, options_.restarts));
    const double rating = (options_.keep_embedding ? encoding : matrix(std::min(n_, 4096.0), method.dimensions)) +
                          std::max(refining(), partitioning(method.dimensions) - encoding);
    const double panel = 12 * std::min(1024 * n_ * method.gamma, static_cast<double>(kLargestPanel));
    const double rewiring = encoding + 12 * entries + sorting(entries) + panel;
    return std::max(method.steps ? 0 : calibrating(),
                    held + std::max(learning, rewiring) + (method.keep == Keep::best ? rating : 0));
  }

  double work(const Kmeans& /*method*/) const { return partitioning(m_); }
  double work(const SpectralFeatures& /*method*/) const {
    return std::max(svd(n_, m_, k_), matrix(n_, k_) + partitioning(k_));
  }
  double work(const SpectralGraph& /*method*/) const {
    return std::max(filter() + svd(n_, n_, k_) + matrix(n_, k_ + 16), matrix(n_, k_) + partitioning(k_));
  }

  double embedding_width() const {
    return std::visit(
        Overloaded{[&](const Auto&) { return d_; }, [&](const Hole& method) -> double { return method.dimensions; },
                   [&](const SpectralFeatures&) { return k_; }, [&](const SpectralGraph&) { return k_; },
                   [&](const auto&) { return smooths_reduced_features(options_) ? d_ : m_; }},
        options_.method);
  }
  // The silhouette's sample and its tiles, and the modularity.
  double scoring() const {
    const double nodes = std::min(n_, 4096.0);
    return 2 * matrix(nodes, embedding_width()) + matrix(nodes, k_) + pairing(nodes, embedding_width(), k_) + 20 * n_;
  }
  double small_things() const { return (strategy_.streamed ? 2 * block(m_) : 0) + 16 * n_ + 786'432; }

  const Backend& backend_;
  const Survey& input_;
  const Options& options_;
  const Strategy& strategy_;
  bool on_host_ = backend_.traits().shares_host_memory;
  bool chooses_k_ = options_.clusters == kChooseClusters;
  double n_ = static_cast<double>(input_.nodes);
  double k_ = static_cast<double>(most_clusters(options_));
  double entries_ = static_cast<double>(input_.graph_entries);
  // A graph without features takes its neighbourhoods as words.
  bool bare_ = input_.feature_entries == 0 && uses_evidence(options_);
  double m_ = bare_ ? n_ : static_cast<double>(input_.features);
  double words_ = bare_ ? entries_ : static_cast<double>(input_.feature_entries);
  bool sparse_ = bare_ || is_mostly_zero(input_.feature_entries, input_.nodes, input_.features);
  double d_ = std::min(m_, static_cast<double>(strategy_.reduced_width));
  double jurors_ = static_cast<double>(strategy_.jurors);
  bool sampled_ = jurors_ < n_;
  double panel_ = std::min(n_, jurors_* std::min(1.0 + kNeighboursHeard, entries_ / n_));
};

}  // namespace

// For each order a node has a row of its Gram matrix and of the partition's projection, and perhaps the order itself.
int64_t training_bytes_per_node(const SensorOptions& sensor, int64_t width, int64_t clusters, bool cached) {
  const int64_t order = sensor.max_order + round_up(2 * clusters, 16) + 8 + (cached ? width : 0);
  return tape_bytes_per_node(sensor) +
         4 * (sensor.max_order * order + (sensor.loss == Loss::euclidean ? 8 * width : 0));
}

double device_footprint(const Backend& backend, const Survey& input, const Options& options, const Strategy& strategy) {
  return Footprint(backend, input, options, strategy).peak();
}

int64_t host_footprint(const Backend& backend, const Survey& input, const Options& options) {
  constexpr int64_t kProgram = int64_t{32} << 20;
  if (!backend.traits().shares_host_memory) return 0;
  return input.graph_bytes + (input.mapped ? 0 : input.feature_bytes) +
         input.nodes * (64 + 12 * int64_t{options.runs}) + std::min(kProgram, backend.memory_limit() / 8);
}

}  // namespace smoothcut
