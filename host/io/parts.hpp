// What readers return, before the files are joined, and the state that they share.
#pragma once

#include <algorithm>
#include <functional>
#include <set>

#include "host/core/refuse.hpp"
#include "host/io/ids.hpp"
#include "host/io/matrix.hpp"
#include "smoothcut/io.hpp"

namespace smoothcut::io {

/// A sparse matrix, or a list of edges.
struct GraphPart {
  std::optional<Matrix> matrix;
  std::vector<Key> ends;       ///< Two for each edge.
  std::vector<float> weights;  ///< Empty, or one for each edge.
  IdList ids;                  ///< Those in `ends`, or the names of the matrix's rows, if it has any.
  std::optional<int> base;     ///< The number of the first row, if the format fixes it.
  bool is_absent = false;      ///< Whether it only stands in for a graph that is yet to be built.
};

/// Each is empty, or has entries for every row of the features.
struct LayoutPart {
  std::vector<double> coordinates;
  std::vector<int32_t> batches;
  std::vector<std::string> batch_names;  ///< One for each batch.

  bool rows_equal(int64_t a, int64_t b, int64_t rows) const {
    const int64_t axes = std::ssize(coordinates) / rows;
    const auto place = [&](int64_t row) { return std::span(coordinates).subspan(row * axes, axes); };
    return std::ranges::equal(place(a), place(b)) && (batches.empty() || batches[a] == batches[b]);
  }
  /// Row i becomes row `chosen[i]` of the `rows` that there are.
  void take(std::span<const int32_t> chosen, int64_t rows) {
    const auto take_from = [&]<class T>(std::vector<T>& all) {
      const int64_t width = std::ssize(all) / rows;
      std::vector<T> taken;
      for (const int64_t row : chosen)
        taken.insert(taken.end(), all.begin() + row * width, all.begin() + (row + 1) * width);
      all = std::move(taken);
    };
    take_from(coordinates);
    take_from(batches);
  }
};

struct FeaturePart {
  Matrix matrix;
  IdList ids;  ///< Empty, or one for each row.
  std::vector<std::string> names;
  bool ordered = true;  ///< Whether the rows are in an order that the user chose.
  LayoutPart layout;
  FeatureDescription description;
  std::shared_ptr<const Encoding> encoding;
  std::vector<std::string> captions;  ///< Empty, or one for each row.
};

struct LabelPart {
  std::vector<Key> classes;  ///< kNoKey for none.
  IdList ids;
  std::vector<std::string> names;  ///< If there are any, each class is a position among them.
  std::vector<int64_t> gaps;       ///< As in Columns. Without ids, an empty row may be a node without a label.
  std::string column;              ///< Its name, if it came from a table with a header.
};

struct Parts {
  std::optional<GraphPart> graph;
  std::optional<FeaturePart> features;
  std::optional<LabelPart> labels;
};

/// What a file was given as.
enum class Role : std::uint8_t { graph, features, labels };

/// Whether a file that was given in one role is to supply a part. The graph's file supplies what no other does.
inline bool wants(Role given, Role part, const Sources& sources) {
  if (given == part) return true;
  if (part == Role::labels) return sources.labels.empty();
  return part == Role::features && given == Role::graph && sources.features.empty();
}

/// An option and its value, which is empty if it was not given.
struct Given {
  std::string value;
  std::string_view option;
};

/// How to read a file of labels or of clusters.
struct LabelOptions {
  Given column;
  Given id_column;
  Given header;
  bool are_clusters = false;
};

class Reading {
 public:
  Reading(const Sources& given, int64_t direct) : sources(given), ids(direct) {}

  const Sources& sources;
  IdTable ids;
  /// The graph's ids, by which a table's id column is found. For a matrix without names, 0 to n.
  const IdList* graph_ids = nullptr;
  std::optional<int64_t> graph_rows;         ///< If it is a matrix.
  std::string labels_column;                 ///< The name that labels have in their own file.
  std::vector<std::string_view> node_texts;  ///< The features' and labels' files, which may vouch for an id.
  bool read_edge_columns = false;
  bool read_feature_table = false;
  bool read_layout = false;
  bool has_edges = true;
  bool edges_are_spatial = false;                   ///< Whether they are known to link places.
  mutable std::set<std::string_view> options_read;  ///< Those that applied to some file, given or not.
  std::vector<std::string> kinds;                   ///< The names that ids start with, if there are two kinds of node.

  Facts counts;
  std::vector<std::string> notes;
  std::vector<FileAccount> files;

  bool in_graph(Key key) const { return graph_ids != nullptr && graph_ids->has(key); }

  /// Adds to a count of the summary and, unless it is zero, tells the user.
  void count(const std::string& name, int64_t amount, const std::string& note) {
    if (amount == 0) return;
    auto entry = std::ranges::find(counts, name, &Facts::value_type::first);
    if (entry == counts.end()) entry = counts.insert(entry, {name, int64_t{0}});
    std::get<int64_t>(entry->second) += amount;
    notes.push_back(note);
  }
  /// Two spellings of one id or category are often a slip.
  void note_lookalikes(const IdList& list) {
    if (const std::string remark = lookalikes(list, ids); !remark.empty()) notes.push_back(file().path + ": " + remark);
  }
  /// The file that is being read.
  FileAccount& file() { return files.back(); }
};

/// Runs `read`, and names the file in what it throws.
template <class Read>
auto in_file(const std::filesystem::path& path, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    refuse("cannot use {}: {}", path.string(), error.what());
  }
}

}  // namespace smoothcut::io
