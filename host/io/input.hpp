#pragma once

#include "host/io/formats.hpp"

namespace smoothcut::io {

using Opener = std::function<Source(const std::filesystem::path&)>;

/// How much of the joined arrays is checked. Rows that are not must be checked by whoever uses them.
enum class Checked : std::uint8_t { all, offsets };

/// Reads and joins all files; `clustering` may be null. Tests open them from memory.
Clustering read_all(const Sources& sources, const ClusteringSource* clustering, const Opener& open,
                    Checked checked = Checked::all);

}  // namespace smoothcut::io
