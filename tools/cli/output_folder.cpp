#include "tools/cli/output_folder.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

#include "smoothcut/errors.hpp"

namespace smoothcut::cli {

namespace fs = std::filesystem;

Staging::Staging(const fs::path& folder) {
  std::error_code error;
  for (fs::path above = fs::absolute(folder); !fs::exists(fs::symlink_status(above, error));
       above = above.parent_path())
    made_.push_back(above);
  fs::create_directories(folder, error);
  std::string pattern = folder / ".smoothcut-XXXXXX";
  if (!error && mkdtemp(pattern.data()) == nullptr) error = {errno, std::generic_category()};
  if (error) {
    clean();
    throw InputError(fmt::format("cannot write to {}: {}", folder.string(), error.message()));
  }
  path_ = pattern;
}

void Staging::clean() noexcept {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
  for (const fs::path& made : made_) fs::remove(made, ignored);
}

void check_writable(const fs::path& folder, const std::vector<std::string>& names) {
  if (folder.empty()) throw InputError("the output folder's name is empty");
  const Staging probe(folder);
  for (const std::string& name : names) {
    if (fs::is_directory(folder / name))
      throw InputError(fmt::format("cannot write {}: it is a folder", (folder / name).string()));
  }
}

void replace_files(const fs::path& folder, const std::vector<OutputFile>& files,
                   const std::vector<std::string>& stale) {
  const Staging staging(folder);
  for (const OutputFile& file : files) {
    std::ofstream out(staging.path() / file.name, std::ios::binary);
    file.write(out);
    out.close();
    if (!out)
      throw Error(
          fmt::format("cannot write {}: {}", (folder / file.name).string(), std::generic_category().message(errno)));
    if (DeferInterrupt::is_pending()) return;
  }
  fs::remove(folder / files.back().name);
  for (const std::string& name : stale) fs::remove(folder / name);
  for (const OutputFile& file : files) fs::rename(staging.path() / file.name, folder / file.name);
}

}  // namespace smoothcut::cli
