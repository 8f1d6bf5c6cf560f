// Files. These functions are in the target smoothcut::io.
#pragma once

#include <filesystem>
#include <memory>
#include <ostream>

#include "smoothcut/cluster.hpp"
#include "smoothcut/encoding.hpp"
#include "smoothcut/names.hpp"
#include "smoothcut/table.hpp"

namespace smoothcut {

/// A graph's files, and what they leave open. Each field is the command line's option of the same name, and one that
/// is empty is worked out from the files. A column is a name or a position from 1; "none" says that there is none.
struct Sources {
  std::filesystem::path graph;     ///< It may be left out if there are features.
  std::filesystem::path features;  ///< In place of those in `graph`.
  std::filesystem::path labels;

  std::optional<int> index_base;  ///< The number of the first row, where ids are row numbers.
  bool allow_unmatched = false;   ///< Joins files even if their ids look mismatched.
  std::optional<bool> bipartite;  ///< Whether the two ends of the edges are different kinds of node.

  std::string source_column;
  std::string target_column;
  std::string weight_column;
  std::string id_column;
  std::string label_column;
  std::string label_id_column;
  std::vector<std::string> categorical;
  std::vector<std::string> ignore;
  std::vector<std::string> text;
  std::vector<std::string> kinds;            ///< Each is COLUMN=KIND.
  std::string date_order;                    ///< "dmy" or "mdy".
  std::shared_ptr<const Encoding> encoding;  ///< If given, a table of features is read by it, and nothing is fitted.
  std::string feature_format;                ///< "table", or "triplets" for features that are listed one by one.

  std::string graph_header;  ///< The line that names the columns, or "none".
  std::string features_header;
  std::string labels_header;
  std::string separator;         ///< "comma", "semicolon", "tab", "pipe" or "space".
  std::string decimal;           ///< "point" or "comma".
  std::optional<bool> comments;  ///< Whether a line that starts with # or % is a comment.

  std::string graph_array;  ///< A name in an .npz or .mat file.
  std::string features_array;
  std::string labels_array;
  bool transpose_features = false;

  int threads = 0;  ///< Zero for all cores.

  std::vector<std::string> coordinates;  ///< Columns of the features' table, or an array beside them.
  std::vector<std::string> batch;
};

/// How one file was understood.
struct FileAccount {
  struct Part {
    std::string name;  ///< Of a column or an array.
    std::string role;
  };
  std::string path;
  std::string format;
  std::vector<Part> parts;
};

/// What was read. Copies share the arrays.
struct Input {
  SparseView adjacency;
  FeatureView features;
  std::span<const std::int32_t> labels;  ///< Empty, or one class for each node, where -1 means unlabelled.
  Names names;
  Facts counts;                         ///< What was merged, filled in or ignored.
  std::vector<std::string> notes;       ///< What a user should know about that.
  std::shared_ptr<const void> storage;  ///< Keeps the views valid.
  std::vector<FileAccount> files;
  Layout layout;  ///< What `cluster` takes. Where it has no adjacency, the one above has no edges.
  std::shared_ptr<const Encoding> encoding;  ///< How the features came from a table, if they did.
};

/// Throws InputError, naming the file and the cause.
Input read_input(const Sources& sources);

struct Tables {
  /// No graph, a list of edges, or the number of rows of a matrix that the caller has.
  std::variant<std::monostate, Table, std::int64_t> graph;
  std::optional<Table> features;
};

/// `read_input` for tables in memory, which messages call `options.graph` and `options.features`.
Input read_tables(const Tables& tables, Sources options = {});

/// Reads an `ArrowArrayStream`, of Arrow's C stream interface, to its end, and releases it. Columns that no Column can
/// hold, such as structs, are named in `left_out`.
Table read_arrow(void* stream, std::vector<std::string>& left_out);

/// Whether a column of this name is taken for ids or for labels.
bool names_a_role(std::string_view column);
/// Whether a label is empty, NA, -1 or the like.
bool means_unlabelled(std::string_view label);

/// A file that gives nodes their clusters, in any form that labels can have.
struct ClusteringSource {
  std::filesystem::path path;
  std::string cluster_column;
  std::string id_column;
  std::string header;
};

struct Clustering {
  Input input;
  std::vector<std::int32_t> clusters;  ///< For each node of `input`, from 0 without gaps; -1 if the file gives none.
  std::vector<std::string> names;      ///< Of the clusters, unless the file numbers them just so.
};

/// Joins a clustering to a graph, to labels or to both. Without a graph the nodes are the clustering's, with no edges.
Clustering read_clustering(const ClusteringSource& clustering, const Sources& sources);

/// A file that is yet to be written.
struct OutputFile {
  std::string name;
  std::function<void(std::ostream&)> write;
};

/// The files of a folder that `read_input` maps without copying. The last one marks the folder as complete. They refer
/// to `input`, which must outlive them.
std::vector<OutputFile> converted_files(const Input& input);
/// Every name that `converted_files` can give, in its order.
std::vector<std::string> converted_file_names();

/// `read_input` for one file, such as a gnn-benchmark .npz, into arrays that own their memory and have no names.
Dataset read_dataset(const std::filesystem::path& path);

/// Writes a gnn-benchmark .npz: `adj_*` in compressed rows, `attr_*` likewise or a dense `attr_matrix`, and perhaps
/// `labels`. The file appears whole or not at all.
void write_dataset(const std::filesystem::path& path, const Dataset& dataset);

/// Writes NumPy's .npy format.
void write_npy(std::ostream& out, const DenseView& matrix);

/// Writes columns of integers, floats and texts. Throws Error if the module for Parquet cannot be loaded.
void write_parquet(std::ostream& out, const Table& table);

}  // namespace smoothcut
