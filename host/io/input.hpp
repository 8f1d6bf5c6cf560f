#pragma once

#include "host/io/formats.hpp"

namespace smoothcut::io {

using Opener = std::function<Source(const std::filesystem::path&)>;

/// Reads and joins all files; `clustering` may be null. Tests open them from memory.
Clustering read_all(const Sources& sources, const ClusteringSource* clustering, const Opener& open);

}  // namespace smoothcut::io
