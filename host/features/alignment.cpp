// The difference of two batches' means is their offset only if they hold the same domains in the same shares. But an
// offset leaves the displacements between a batch's landmarks as they are. So each landmark is tried on each domain
// that is known so far, and the pair wins from which most displacements agree. Closest points then refine the offset,
// and a landmark that is still far from every domain founds a new one.
#include "host/features/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

namespace smoothcut {
namespace {

using Point = std::vector<double>;
using Landmarks = std::span<const Landmark>;

// |a - offset - b|^2
double squared_gap(const Point& a, const Point& offset, const Point& b) {
  double total = 0;
  for (size_t j = 0; j < a.size(); ++j) total += (a[j] - offset[j] - b[j]) * (a[j] - offset[j] - b[j]);
  return total;
}

// Moves a mean of so many rows towards `a - b`.
void add_difference(Landmark& mean, const Point& a, const Point& b, double rows) {
  mean.rows += rows;
  for (size_t j = 0; j < a.size(); ++j) mean.place[j] += (a[j] - b[j] - mean.place[j]) * rows / mean.rows;
}

struct Match {
  size_t index = 0;
  double square = INFINITY;
};

struct Guess {
  Point offset;
  double agreement = 0;  // Up to 1 for each displacement that agrees.
  double tolerance = 0;  // The squared gap up to which a landmark is that of a domain.
};

class Atlas {
 public:
  Atlas(size_t width, double noise) : zero_(width), noise_(noise) {}

  size_t domains() const { return domains_.size(); }

  double spread(Landmarks batch) const {
    Landmark mean{zero_};
    for (const Landmark& landmark : batch) add_difference(mean, landmark.place, zero_, landmark.rows);
    double total = 0;
    for (const Landmark& landmark : batch) total += landmark.rows * squared_gap(landmark.place, zero_, mean.place);
    return total;
  }

  Guess guess(Landmarks batch) const {
    constexpr size_t kTried = 8;  // Of the domains, nearest first.
    Guess best{zero_, 0, noise_};
    double best_score = -std::numeric_limits<double>::infinity();
    std::vector<Match> near(domains());
    for (const Landmark& anchor : batch) {
      for (size_t d = 0; d < domains(); ++d) near[d] = {d, squared_gap(anchor.place, zero_, domains_[d].place)};
      std::ranges::stable_sort(near, {}, &Match::square);
      for (const Match& match : std::span(near).first(std::min(kTried, domains()))) {
        Guess tried = anchored(batch, anchor, domains_[match.index]);
        // Where nothing agrees, the least offset wins.
        const double score = tried.agreement + 0.5 * noise_ / (noise_ + match.square);
        if (score <= best_score) continue;
        best_score = score;
        best = std::move(tried);
      }
    }
    refine(batch, best);
    return best;
  }

  /// Any one landmark fits any domain at some offset, so that alone says nothing.
  bool is_evident(const Guess& guess) const {
    return domains_.empty() || guess.agreement >= 0.5 || std::ranges::any_of(offsets_, [&](const Point& known) {
             return squared_gap(guess.offset, zero_, known) <= noise_;
           });
  }

  /// An offset without evidence stands only if it is no more than twice the largest that had some.
  Guess restrained(Guess guess, size_t evident) const {
    double largest = noise_;
    for (const Point& known : std::span(offsets_).first(evident))
      largest = std::max(largest, squared_gap(known, zero_, zero_));
    if (evident < 2 || is_evident(guess) || squared_gap(guess.offset, zero_, zero_) <= 4 * largest) return guess;
    return {zero_, 0, noise_};
  }

  std::vector<int32_t> add(Landmarks batch, const Guess& guess) {
    std::vector<int32_t> found;
    for (const Landmark& landmark : batch) {
      Match match = nearest(landmark.place, guess.offset);
      if (match.square > guess.tolerance) match.index = domains() < kMostDomains ? kMostDomains : match.index;
      found.push_back(static_cast<int32_t>(match.index));
    }
    for (size_t i = 0; i < batch.size(); ++i) {
      if (found[i] == kMostDomains) {
        if (domains() < kMostDomains) domains_.push_back({zero_});
        found[i] = static_cast<int32_t>(domains() - 1);
      }
      add_difference(domains_[found[i]], batch[i].place, guess.offset, batch[i].rows);
    }
    offsets_.push_back(guess.offset);
    return found;
  }

 private:
  Match nearest(const Point& place, const Point& offset) const {
    Match best;
    for (size_t d = 0; d < domains(); ++d) {
      const double square = squared_gap(place, offset, domains_[d].place);
      if (square < best.square) best = {d, square};
    }
    return best;
  }

  // Two displacements agree if their difference is short beside both. Unrelated ones differ by at least their length.
  Guess anchored(Landmarks batch, const Landmark& anchor, const Landmark& domain) const {
    Landmark offset{zero_};
    add_difference(offset, anchor.place, domain.place, 1);
    std::vector<double> agreements(domains());
    std::vector<double> squares(domains());
    for (const Landmark& landmark : batch) {
      const Match match = nearest(landmark.place, offset.place);
      const double length = std::min(squared_gap(landmark.place, zero_, anchor.place),
                                     squared_gap(domains_[match.index].place, zero_, domain.place));
      const double agreement = length > noise_ ? 1 - 2 * match.square / length : 0;
      if (agreement <= agreements[match.index]) continue;
      agreements[match.index] = agreement;
      squares[match.index] = match.square;
    }
    Guess guess{offset.place, std::reduce(agreements.begin(), agreements.end()), noise_};
    // A batch may also change its domains a little, each in its own way. The usual gap tells how much.
    std::vector<double> gaps;
    for (size_t d = 0; d < domains(); ++d) {
      if (agreements[d] > 0) gaps.push_back(squares[d]);
    }
    std::ranges::sort(gaps);
    if (!gaps.empty()) guess.tolerance = std::max(noise_, 2 * gaps[(gaps.size() - 1) / 2]);
    return guess;
  }

  void refine(Landmarks batch, Guess& guess) const {
    constexpr int kSteps = 10;
    for (int step = 0; step < kSteps; ++step) {
      Landmark offset{zero_};
      for (const Landmark& landmark : batch) {
        const Match match = nearest(landmark.place, guess.offset);
        if (match.square <= guess.tolerance)
          add_difference(offset, landmark.place, domains_[match.index].place, landmark.rows);
      }
      if (offset.rows > 0) guess.offset = std::move(offset.place);
    }
  }

  Point zero_;
  double noise_;
  std::vector<Landmark> domains_;
  std::vector<Point> offsets_;
};

}  // namespace

std::vector<std::vector<int32_t>> match_domains(std::span<const std::vector<Landmark>> batches, double noise) {
  std::vector<size_t> waiting;
  for (size_t batch = 0; batch < batches.size(); ++batch) {
    if (!batches[batch].empty()) waiting.push_back(batch);
  }
  Atlas atlas(batches[waiting.front()].front().place.size(), noise);
  std::vector<double> spreads;
  for (const std::vector<Landmark>& batch : batches) spreads.push_back(atlas.spread(batch));
  std::ranges::stable_sort(waiting, std::greater{}, [&](size_t batch) { return spreads[batch]; });

  // The most varied batch first, and those without evidence last, when all that the others show is known.
  std::vector<std::vector<int32_t>> domains(batches.size());
  size_t evident = 0;
  for (std::optional<size_t> known; known != atlas.domains();) {
    known = atlas.domains();
    for (const size_t batch : std::exchange(waiting, {})) {
      const Guess guess = atlas.guess(batches[batch]);
      if (atlas.is_evident(guess)) {
        domains[batch] = atlas.add(batches[batch], guess);
        ++evident;
      } else {
        waiting.push_back(batch);
      }
    }
  }
  for (const size_t batch : waiting)
    domains[batch] = atlas.add(batches[batch], atlas.restrained(atlas.guess(batches[batch]), evident));
  return domains;
}

}  // namespace smoothcut
