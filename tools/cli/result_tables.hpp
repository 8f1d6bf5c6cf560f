// The result's CSV files, in the user's own ids.
#pragma once

#include <ostream>
#include <span>

#include "smoothcut/cluster.hpp"
#include "smoothcut/names.hpp"
#include "smoothcut/table.hpp"

namespace smoothcut::cli {

void write_clusters(std::ostream& out, const Run& run, const Names& names);
/// The columns of `write_clusters`. They refer to the arguments.
smoothcut::Table clusters_table(const Run& run, const Names& names);
/// Its doubles are shares, from 0 to 1.
void write_table(std::ostream& out, const smoothcut::Table& cells);
void write_levels(std::ostream& out, const Run& run, const Names& names);
void write_edges(std::ostream& out, std::span<const Edge> edges, const Names& names);

}  // namespace smoothcut::cli
