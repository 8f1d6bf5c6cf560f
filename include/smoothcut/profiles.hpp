// What marks each cluster, in the user's own units. These functions are in the target smoothcut::report;
// docs/report.md gives their rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "smoothcut/io.hpp"

namespace smoothcut {

/// A feature in which a cluster differs from the other nodes.
struct Trait {
  enum class Measure : std::uint8_t {
    median,
    mean,
    date,      ///< A median, in the feature's own days.
    share,     ///< Of the nodes that have a flag or a category's level.
    presence,  ///< The share of the nodes that have a word.
  };

  std::int64_t feature = 0;
  Measure measure = Measure::median;
  double inside = 0;
  double elsewhere = 0;
  double strength = 0;  ///< Cohen's d; negative if the cluster has less.
};

/// One cluster's card.
struct Profile {
  std::int32_t cluster = 0;  ///< Its number, as in clusters.csv.
  std::int64_t size = 0;
  std::string name;                          ///< Such as "Oslo, high spend".
  std::string description;                   ///< Such as "city Oslo: 81% against 12%; median spend 412 against 95".
  std::vector<Trait> traits;                 ///< Strongest first.
  std::vector<std::int32_t> best_connected;  ///< The nodes with the most links inside the cluster.
  std::vector<std::int32_t> typical;
  std::optional<double> links_inside;  ///< The share of its nodes' links that stay in it.
  std::optional<std::int32_t> main_class;
  double main_class_share = 0;  ///< Of its labelled nodes.
  std::optional<double> stability;
};

struct Profiles {
  std::vector<Profile> clusters;  ///< Largest first.
  bool rows_sampled = false;      ///< Whether traits come from an even sample of some cluster's rows.
  /// For each cluster, how many ends of its edges lie in each other, by their places above. An edge inside counts
  /// twice.
  std::vector<std::map<std::int32_t, std::int64_t>> ends;
  std::int64_t edges = 0;  ///< Those that were read.
  bool edges_sampled = false;
};

/// Describes the best run. `input` is what was fitted; only its arrays, layout, names and encoding are used, and any
/// may be empty. Large arrays are sampled. One that is on a device is not read, and what needs it is left out. Throws
/// InputError if they belong to another fit.
Profiles profile_clusters(const Result& result, const Input& input);

/// The columns of profiles.csv.
Table profiles_table(const Profiles& profiles, const Names& names);

}  // namespace smoothcut
