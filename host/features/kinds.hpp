// Which columns of numbers are alike, and what each of the others holds. Their order and their names play no part.
#pragma once

#include <optional>

#include "host/features/sample.hpp"

namespace smoothcut {

/// A column's kind, and the whole that it is part of, if any.
struct Membership {
  Kind kind = Kind::number;
  int whole = -1;
};

/// `stated` is empty, or has an entry for each column. Several that are stated as counts, words or a vector are one
/// whole.
std::vector<Membership> find_kinds(const RowSample& sample, std::span<const std::optional<Kind>> stated = {});

/// A block for each lone column and each run of a whole. Without names, the columns are called by their numbers.
std::vector<Block> blocks_of(std::span<const Membership> columns, std::span<const std::string> names = {});

}  // namespace smoothcut
