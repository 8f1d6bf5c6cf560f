#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace smoothcut::cli {

struct OutputFile {
  std::string name;
  std::function<void(std::ostream&)> write;
};

/// Throws InputError unless files of these names can be written there. It leaves nothing behind.
void check_writable(const std::filesystem::path& folder, const std::vector<std::string>& names);

/// Writes all files under other names first. Then it removes the last file's old version and the `stale` ones, and
/// moves the new files in, in order. So while the last file is there, the others are those that belong to it.
void replace_files(const std::filesystem::path& folder, const std::vector<OutputFile>& files,
                   const std::vector<std::string>& stale = {});

}  // namespace smoothcut::cli
