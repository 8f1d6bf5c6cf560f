// What a fit of the default method leaves behind, and the two ways to go on from it. docs/models.md explains them.
#pragma once

#include <filesystem>
#include <ostream>

#include "smoothcut/cluster.hpp"
#include "smoothcut/names.hpp"

namespace smoothcut {

struct Encoding;
struct Statistics;

/// Cluster numbers stay below this, since lists in a summary have an entry for each.
inline constexpr std::int32_t kMostNumbers = 1 << 26;

/// It is a value in host memory, and belongs to no device.
struct Model {
  Tree tree;                          ///< Its chosen level gives each fitted node's cluster.
  std::vector<std::int32_t> numbers;  ///< Each cluster's lasting one.
  std::int32_t next_number = 0;       ///< No cluster has ever had this one, or a higher.

  std::vector<std::uint64_t> id_hashes;  ///< For each node; none if they are only numbered, as `names` says.
  Names names;                           ///< Of the features. It lists no nodes.
  std::int64_t columns = 0;
  std::vector<std::uint64_t> row_hashes;     ///< Of the features and coordinates of a few nodes.
  std::shared_ptr<const Encoding> encoding;  ///< How the features came from a table, if they did.
  std::vector<std::string> coordinates;      ///< These two are the options of those names, as the fit was given them.
  std::vector<std::string> batch;

  /// The preparation, the smoothing and the clusters' statistics. Without them, `assign` cannot use the model.
  std::shared_ptr<const Statistics> statistics;

  std::int64_t nodes() const { return std::ssize(tree.leaves); }
};

/// The model of a fit of this input. Throws InputError unless that was by the default method.
/// Here and in `match_nodes`, `device` is needed only for arrays that are on it.
Model model_of(const Result& result, const Layout& layout, const FeatureView& features, const Names& names = {},
               Device* device = nullptr);
/// A model without statistics, from each node's cluster number. It lets a fit go on from any clustering.
Model model_of(std::span<const std::int32_t> numbers, const Names& names = {});

/// Which nodes of an input a model knows.
enum class Known : std::uint8_t {
  /// Those with its ids. If either has none, the first rows, provided that the input plainly extends the fitted one.
  automatic,
  rows,  ///< The first rows, in any case.
  none,
};

/// For each node its row in the model, or -1. Nothing, if there are no ids and the input does not extend the fitted
/// one.
std::optional<std::vector<std::int32_t>> match_nodes(const Model& model, const Layout& layout,
                                                     const FeatureView& features, const Names& names = {},
                                                     Known known = Known::automatic, Device* device = nullptr);

/// A model, and what `match_nodes` made of an input. It refers to both.
struct Previous {
  const Model& model;
  std::span<const std::int32_t> rows;
};

/// Known nodes keep their cluster, and new ones are placed by the model's statistics. The features must have the
/// model's columns, in its order. The result has one run, with a lineage, and no embedding.
Result assign(Device& device, const Layout& layout, const FeatureView& features, const Previous& previous,
              bool keep_memberships = false, const ProgressCallback& progress = {});

/// Fits the default method again. Clusters keep their numbers, and nodes move only where the data have changed. The
/// columns may differ from the model's.
Result cluster(Device& device, const Layout& layout, const FeatureView& features, const Options& options,
               const Previous& previous, const ProgressCallback& progress = {});

/// Throws InputError unless the model's parts agree.
void validate(const Model& model);

// The rest is in the target smoothcut::io.

struct Input;
struct Sources;

inline constexpr std::string_view kModelFile = "model.smoothcut";

void write_model(std::ostream& out, Model model);
/// Throws InputError if the bytes are damaged, cut short, or from a later release.
Model model_from_bytes(std::string_view bytes);
/// From such a file, or from a result folder. One that has no model gives its clusters.csv as one without statistics.
Model read_model(const std::filesystem::path& path);

/// With the model's coordinates and batches, unless others are named.
Sources sources_for(const Model& model, Sources sources);
/// `read_input` of those, with the model's columns.
Input read_input(const Model& model, Sources sources);

/// Gives an input the model's columns: by name if both have names, and otherwise by position. Throws InputError for a
/// column that only the model has, unless the features `are_listed` one by one, as triplets are.
void match_columns(const Model& model, Input& input, bool are_listed = false);

}  // namespace smoothcut
