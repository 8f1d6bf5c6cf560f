#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "smoothcut/io.hpp"
#include "tools/cli/interrupt.hpp"

namespace smoothcut::cli {

/// A private folder inside `folder`. When it goes, so do the folders that were made for it and are still empty.
/// Interrupts wait for that.
class Staging {
 public:
  explicit Staging(const std::filesystem::path& folder);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { clean(); }

  const std::filesystem::path& path() const { return path_; }

 private:
  void clean() noexcept;

  DeferInterrupt defer_;
  std::vector<std::filesystem::path> made_;
  std::filesystem::path path_;
};

/// Throws InputError unless files of these names can be written there. It leaves nothing behind.
void check_writable(const std::filesystem::path& folder, const std::vector<std::string>& names);

/// Writes all files under other names first. Then it removes the last file's old version and the `stale` ones, and
/// moves the new files in, in order. So while the last file is there, the others are those that belong to it.
/// `stale` is asked once no other run can change the folder.
void replace_files(const std::filesystem::path& folder, const std::vector<OutputFile>& files,
                   const std::function<std::vector<std::string>()>& stale = {});

}  // namespace smoothcut::cli
