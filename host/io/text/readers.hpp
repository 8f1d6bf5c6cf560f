// The text formats. Each reader describes its file in `reading.file()`.
#pragma once

#include "host/io/folder.hpp"
#include "host/io/text/table.hpp"

namespace smoothcut::io {

/// A list of edges, or a table that is a matrix.
GraphPart read_edge_list(const File& file, Reading& reading);
/// Nothing unless the table, whose header is yet to be found, is a matrix.
std::optional<GraphPart> read_adjacency_table(Table table, Reading& reading);
GraphPart read_sif(const File& file, Reading& reading);

/// A table, LINQS `.content` or triplets. A table may also hold the labels.
Parts read_feature_text(const File& file, Reading& reading);

LabelPart read_label_table(const File& file, const LabelOptions& options, Reading& reading);

/// An object with an entry for each id, or an array with one for each row.
FeaturePart read_json_features(const File& file, Reading& reading);
LabelPart read_json_labels(const File& file, Reading& reading);

bool is_matrix_market(std::string_view bytes);
Matrix read_matrix_market(const File& file, Reading& reading);

/// Whether the Open Graph Benchmark's raw files are in this folder.
bool is_ogb_folder(const Folder& folder);
Parts read_ogb_folder(const Folder& folder, Role role, Reading& reading);

}  // namespace smoothcut::io
