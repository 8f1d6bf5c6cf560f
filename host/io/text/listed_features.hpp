// Features that a file lists one by one: as triplets, or in a list for each node.
#pragma once

#include "host/io/text/table.hpp"

namespace smoothcut::io {

/// `entries` holds a row and a feature's key for each. Features are column numbers if all are numbers, and otherwise
/// names. No values stand for ones.
FeaturePart from_listed(int64_t rows, std::vector<Key> entries, std::span<const float> values, IdTable& ids);

/// Whether its header says that each row is a node, a feature and perhaps a value.
bool is_headed_as_triplets(const Table& table);
FeaturePart read_triplets(const Table& table, Reading& reading);

}  // namespace smoothcut::io
