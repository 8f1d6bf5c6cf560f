// Which domains of different batches are the same, when each batch is shifted as a whole. It sees only a few
// landmarks of each batch, on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace smoothcut {

/// The mean of some like rows of one batch.
struct Landmark {
  std::vector<double> place;
  double rows = 0;
};

inline constexpr std::int64_t kMostDomains = 128;

/// For each batch and landmark a domain, numbered from 0. `noise` is the mean squared distance between two rows of
/// one landmark. Two landmarks share a domain if they coincide once their batches' offsets are taken out.
std::vector<std::vector<std::int32_t>> match_domains(std::span<const std::vector<Landmark>> batches, double noise);

}  // namespace smoothcut
