// Two kinds of node, such as users and items, whose ids may coincide. Where any do, each id is given its column's name,
// as in user_id:1.
#pragma once

#include "host/io/parts.hpp"

namespace smoothcut::io {

/// Whether these two columns' names are known to stand for different things, or for the same.
std::optional<bool> name_two_kinds(const std::string& source, const std::string& target);

/// Whether some id stands at both ends of edges.
bool ends_share_ids(std::span<const Key> ends);

/// Parts the two ends of a list of edges if they are of two kinds: as --bipartite, the format (`stated`) or the
/// columns' `names` say. Throws InputError if that is left open.
void separate_kinds(GraphPart& graph, std::array<std::string, 2> names, std::optional<bool> stated, Reading& reading);

/// The graph's ids both with and without their kinds, by which a table's id column is found.
IdList with_bare_ids(Reading& reading);

/// Gives the bare ids of the file that is being read the kind that their column or the file is named after.
void give_kinds(IdList& ids, Reading& reading);

}  // namespace smoothcut::io
