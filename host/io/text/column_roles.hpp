// The roles of a feature table's columns, as far as they are settled before its cells are read.
#pragma once

#include <algorithm>
#include <array>

#include "host/io/text/node_table.hpp"
#include "host/io/text/readers.hpp"

namespace smoothcut::io {

enum class Use : std::uint8_t {
  open,
  id,
  label,
  feature,
  spelled,  // A feature whose cells are wanted as they are spelled, even if they are digits.
  // These are read apart.
  coordinate,
  batch,
  // The rest are left out.
  ignored,
  other_id,
  other_label,
  other_coordinate
};
inline constexpr std::array<std::string_view, 11> kUseNames{
    "", "id", "label", "", "", "coordinate", "batch", "ignored", "another id", "a label", "other coordinates"};

inline bool is_feature(Use use) { return use == Use::feature || use == Use::spelled; }

using Uses = std::vector<Use>;

inline std::optional<size_t> column_used(const Uses& uses, Use use) {
  const auto found = std::ranges::find(uses, use);
  return found == uses.end() ? std::nullopt : std::optional<size_t>(found - uses.begin());
}

struct StatedKind {
  std::optional<size_t> column;  // Nothing for a pattern.
  std::string name;
  std::string kind;  // With its sign.
};

std::vector<StatedKind> stated_kinds(const Table& table, const Sources& sources);

/// The roles that options, names and the format give.
Uses stated_uses(const File& file, const Table& table, std::span<const std::string> names, const Reading& reading);

}  // namespace smoothcut::io
