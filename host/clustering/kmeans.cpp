#include "host/clustering/kmeans.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// The same work, of which every run but the first is the replay of a recording.
class Repeated {
 public:
  Repeated(Backend& backend, std::function<void()> work) : backend_(backend), work_(std::move(work)) {}

  void operator()() {
    if (runs_++ == 1) work_ = backend_.record(work_);
    work_();
  }

 private:
  Backend& backend_;
  std::function<void()> work_;
  int32_t runs_ = 0;
};

// Greedy k-means++ on a sample of the points. Writes each restart's centres, and in `seeds` -1 for any that could
// not be placed because every point is a centre already.
void seed_centres(Backend& backend, ConstMatrix all_points, const KmeansPlan& plan, Matrix centres, int32_t* seeds,
                  const Monitor& monitor) {
  const int64_t count = std::min(all_points.rows, std::max<int64_t>(8192, int64_t{128} * plan.clusters));
  MatrixBuffer sample;
  ConstMatrix points = all_points;
  if (count < all_points.rows) {
    sample = gather_rows(backend, all_points,
                         sample_rows(backend, all_points.rows, count, {plan.seed, ops::Purpose::seeding_sample}));
    points = sample;
  }

  const int32_t trials = 2 + static_cast<int32_t>(std::log(plan.clusters));
  const int64_t draws = int64_t{plan.restarts} * trials;
  const Buffer<float> squares = squared_norms(backend, points);
  const MatrixBuffer closest(backend, plan.restarts, count);
  const MatrixBuffer drawn(backend, draws, points.cols);
  const MatrixBuffer dots(backend, draws, count);
  const Buffer<int32_t> candidates(backend, draws);
  const Buffer<double> potentials(backend, draws);
  const auto round = Buffer<int32_t>::zeros(backend, 1);
  const ops::Seeding seeding{squares.data(), closest, candidates.data(), dots, potentials.data(), round.data(), trials};
  const ops::Random random(plan.seed, ops::Purpose::centres);

  backend.for_each(closest, ops::FillMatrix{closest, INFINITY});
  Repeated add_centre(backend, [&] {
    backend.reduce(draws, count, ops::DrawCandidates{seeding, random});
    backend.for_each(drawn, ops::GatherRows{points, candidates.data(), drawn});
    backend.multiply({.a = drawn, .b = points, .out = dots, .transpose_b = true});
    backend.reduce(draws, count, ops::RateCandidates{seeding});
    backend.for_each(closest, ops::TakeBestCandidate{seeding, seeds, plan.clusters});
  });
  for (int32_t c = 0; c < plan.clusters; ++c) {
    monitor.poll();
    add_centre();
  }
  backend.for_each(centres, ops::GatherRows{points, seeds, centres});
}

// The largest power of two that keeps every point, and so every centre, within a length of 2^14.
float fixed_point_scale(Backend& backend, const Buffer<float>& squares) {
  const float longest = longest_length(backend, squares);
  return longest > 0 ? std::ldexp(1.0F, 13 - std::ilogb(longest)) : 1;
}

}  // namespace

KmeansResult kmeans(Backend& backend, MatrixBuffer point_buffer, const KmeansPlan& plan, const Monitor& monitor) {
  const int32_t iterations_per_look = backend.traits().shares_host_memory ? 1 : 8;
  const Matrix points = point_buffer;
  const int64_t n = points.rows;
  const int64_t restarts = plan.restarts;
  const int64_t all_centres = restarts * plan.clusters;
  const bool cosine = plan.metric == Metric::cosine;

  // Distances come from dot products, which lose least around the origin.
  Buffer<float> mean;
  if (cosine) {
    normalise_rows(backend, points);
  } else {
    mean = centre_columns(backend, points);
  }
  const Buffer<float> squares = squared_norms(backend, points);
  const float scale = fixed_point_scale(backend, squares);

  const MatrixBuffer centres(backend, all_centres, points.cols);
  const MatrixBuffer gaps(backend, restarts, n);
  const Buffer<int32_t> seeds(backend, all_centres);
  const Buffer<float> offsets(backend, all_centres);
  const Buffer<int32_t> labels(backend, restarts * n);
  const Buffer<int32_t> live(backend, restarts);
  const Buffer<int32_t> farthest(backend, restarts);
  const auto moves = Buffer<int32_t>::zeros(backend, restarts);
  const auto sum_storage = Buffer<int64_t>::zeros(backend, all_centres * (points.cols + 1));
  const MatrixOf<int64_t> sums{sum_storage.data(), all_centres, points.cols + 1, points.cols + 1};
  backend.for_each(labels.size(), ops::Fill<int32_t>{labels.data(), -1});
  backend.for_each(restarts, ops::Fill<int32_t>{live.data(), 1});
  seed_centres(backend, points, plan, centres, seeds.data(), monitor);

  const Buffer<float> lengths(backend, cosine ? all_centres : 0);
  Repeated iterate(backend, [&] {
    backend.reduce(all_centres, points.cols, ops::CentreOffsets{centres, seeds.data(), offsets.data()});
    backend.assign({points,
                    centres,
                    offsets.data(),
                    live.data(),
                    scale,
                    {labels.data(), restarts, n, n},
                    gaps,
                    sums,
                    moves.data()});
    backend.reduce(restarts, n, ops::FindFarthest{squares.data(), gaps, farthest.data()});
    backend.for_each(restarts, ops::ReviewRestart{sums, farthest.data(), plan.clusters,
                                                  plan.stop_early ? static_cast<int32_t>(n / 10'000) : -1, moves.data(),
                                                  live.data(), seeds.data()});
    backend.for_each(centres, ops::MoveCentres{sums, scale, points, seeds.data(), centres});
    if (!cosine) return;
    backend.reduce(all_centres, points.cols, ops::RowSquares{centres, lengths.data()});
    backend.for_each(centres, ops::NormaliseRows{centres, lengths.data()});
  });
  int32_t iterations = 0;
  while (iterations < plan.max_iterations) {
    monitor.poll();
    iterate();
    ++iterations;
    if (iterations % iterations_per_look == 0 && iterations < plan.max_iterations &&
        std::ranges::max(live.download()) == 0)
      break;
  }

  const Buffer<double> inertia_buffer(backend, restarts);
  backend.reduce(restarts, n, ops::SumInertia{squares.data(), gaps, inertia_buffer.data()});
  const std::vector<double> inertia = inertia_buffer.download();
  const int64_t best = std::ranges::min_element(inertia) - inertia.begin();

  KmeansResult result{.labels = {{backend, n}, plan.clusters},
                      .centres = copy_of(backend, centres.view().layer(best, plan.clusters)),
                      .inertia = inertia[best],
                      .iterations = iterations};
  backend.copy(result.labels.data(), labels.data() + best * n, result.labels.values.bytes());
  if (!cosine) backend.for_each(result.centres, ops::AddToRows{result.centres, mean.data(), 1});
  result.offsets = centre_offsets(backend, result.centres, seeds.data() + best * plan.clusters);
  return result;
}

KmeansResult kmeans_on_sample(Backend& backend, ConstMatrix points, int64_t most, const KmeansPlan& plan,
                              const Monitor& monitor) {
  const int64_t count = std::min(points.rows, most);
  const Buffer<int32_t> sample = sample_rows(backend, points.rows, count, {plan.seed, ops::Purpose::kmeans_sample});
  KmeansResult found = kmeans(backend, gather_rows(backend, points, sample), plan, monitor);
  if (count < points.rows) found.labels = nearest_centres(backend, points, found.centres, found.offsets);
  return found;
}

KmeansResult quick_kmeans(Backend& backend, ConstMatrix points, int64_t clusters, int32_t restarts, uint64_t seed,
                          const Monitor& monitor) {
  const KmeansPlan plan{.clusters = static_cast<int32_t>(std::min(clusters, points.rows)),
                        .restarts = restarts,
                        .seed = seed,
                        .max_iterations = 32};
  return kmeans_on_sample(backend, points, std::max<int64_t>(5000, 100 * clusters), plan, monitor);
}

Buffer<float> centre_offsets(Backend& backend, ConstMatrix centres, const int32_t* seeds) {
  Buffer<float> offsets(backend, centres.rows);
  backend.reduce(centres.rows, centres.cols, ops::CentreOffsets{centres, seeds, offsets.data()});
  return offsets;
}

Labels nearest_centres(Backend& backend, ConstMatrix points, ConstMatrix centres, const Buffer<float>& offsets) {
  Labels labels{Buffer<int32_t>::zeros(backend, points.rows), centres.rows};
  const Buffer<int32_t> live(backend, 1);
  backend.for_each(1, ops::Fill<int32_t>{live.data(), 1});
  const MatrixBuffer gaps(backend, 1, points.rows);
  // These points may be one block of many, and far shorter than the centres.
  const Buffer<float> squares(backend, points.rows + centres.rows);
  backend.reduce(points.rows, points.cols, ops::RowSquares{points, squares.data()});
  backend.reduce(centres.rows, centres.cols, ops::RowSquares{centres, squares.data() + points.rows});
  const float scale = fixed_point_scale(backend, squares);
  backend.assign(
      {points, centres, offsets.data(), live.data(), scale, {labels.data(), 1, points.rows, points.rows}, gaps});
  return labels;
}

double kmeans_bytes(const Backend& backend, double points, double cols, double clusters, double restarts) {
  const double seeded = std::min(points, std::max(8192.0, 128 * clusters));
  return matrix_bytes(backend, points + seeded, cols) +
         restarts * (8 * points + 40 * seeded + 12 * clusters * (cols + 16));
}

}  // namespace smoothcut
