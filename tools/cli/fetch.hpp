#pragma once

#include <filesystem>
#include <string>

namespace smoothcut::cli {

/// Saves what an http or https address holds. Throws Error if that fails, and Cancelled on a deferred interrupt; either
/// may leave part of the file.
void fetch(const std::string& url, const std::filesystem::path& path, bool show_progress);

}  // namespace smoothcut::cli
