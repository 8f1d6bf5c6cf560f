#include "host/io/bands.hpp"

#include <algorithm>
#include <vector>

namespace smoothcut::io {
namespace {

constexpr int64_t kMostBins = int64_t{1} << 16;
constexpr int64_t kWaiting = 256;  // So many entries go to their band together.

struct Band {
  int64_t next = 0;
  std::vector<int32_t> places;
  std::vector<float> values;
};

}  // namespace

Entries in_bands(int64_t rows, const Entries& entries, int64_t bytes) {
  const int64_t count = std::ssize(entries.places) / 2;
  if (8 * (count + rows) <= bytes) return entries;
  int shift = 0;
  while (rows >> shift >= kMostBins) ++shift;
  const auto bin_of = [&](int64_t e) { return entries.places[2 * e] >> shift; };
  std::vector<int64_t> sizes((rows >> shift) + 1);
  int64_t steps_back = 0;
  for (int64_t e = 0; e < count; ++e) {
    ++sizes[bin_of(e)];
    steps_back += e > 0 && bin_of(e) < bin_of(e - 1) ? 1 : 0;
  }
  // A list that is sorted, or is two such lists, is fine as it is.
  if (steps_back < 2) return entries;

  std::vector<Band> bands(1);
  std::vector<int32_t> band_of;
  for (int64_t before = 0, filled = 0; const int64_t size : sizes) {
    const int64_t bin_bytes = 8 * (size + (int64_t{1} << shift));
    if (filled > 0 && filled + bin_bytes > bytes) {
      bands.push_back({before});
      filled = 0;
    }
    band_of.push_back(static_cast<int32_t>(bands.size() - 1));
    filled += bin_bytes;
    before += size;
  }

  const std::shared_ptr<char> memory = allocate_bytes(entries.places.size_bytes() + entries.values.size_bytes());
  auto* const places = reinterpret_cast<int32_t*>(memory.get());
  auto* const values = reinterpret_cast<float*>(places + 2 * count);
  const auto flush = [&](Band& band) {
    std::ranges::copy(band.places, places + 2 * band.next);
    if (!band.values.empty()) std::ranges::copy(band.values, values + band.next);
    band.next += std::ssize(band.places) / 2;
    band.places.clear();
    band.values.clear();
  };
  const int64_t waiting = std::clamp<int64_t>(bytes / 24 / std::ssize(bands), kWaiting, 32 * kWaiting);
  for (int64_t e = 0; e < count; ++e) {
    Band& band = bands[band_of[bin_of(e)]];
    band.places.push_back(entries.places[2 * e]);
    band.places.push_back(entries.places[2 * e + 1]);
    if (!entries.values.empty()) band.values.push_back(entries.values[e]);
    if (std::ssize(band.places) == 2 * waiting) flush(band);
  }
  std::ranges::for_each(bands, flush);
  return {{places, entries.places.size()}, {values, entries.values.size()}, memory};
}

}  // namespace smoothcut::io
