#pragma once

#include <array>
#include <utility>

#include "smoothcut/report.hpp"

namespace smoothcut {

inline constexpr std::array<std::pair<const char*, double Metrics::*>, 4> kScores{
    {{"acc", &Metrics::acc}, {"nmi", &Metrics::nmi}, {"f1", &Metrics::f1}, {"ari", &Metrics::ari}}};

/// The mean over runs, and the sample standard deviation.
std::pair<Metrics, Metrics> mean_and_deviation(const std::vector<Metrics>& runs);

/// Throws InputError unless each list of names is empty or complete.
void check_names(const InputCounts& input, const Names& names);

/// Those that have nodes.
int64_t count_clusters(const Run& run);
int64_t count_misfits(const Run& run);

std::string_view name_of(Change::Kind kind);
std::string_view name_of(Decider decider);
/// One entry for each name, with the highest say of its blocks. A block without a name is named by its columns.
std::vector<Influence::Column> by_name(std::span<const Influence::Column> columns);

}  // namespace smoothcut
