#include "tools/cli/output_folder.hpp"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cstdlib>
#include <fstream>
#include <thread>

#include "smoothcut/errors.hpp"

namespace smoothcut::cli {

namespace fs = std::filesystem;

Staging::Staging(const fs::path& folder) {
  std::error_code error;
  std::string pattern;
  // Another run may make the folder for its own staging, and remove it between these steps.
  for (int attempt = 0; attempt == 0 || (error && attempt < 8); ++attempt) {
    for (fs::path above = fs::absolute(folder); !fs::exists(fs::symlink_status(above, error));
         above = above.parent_path())
      made_.push_back(above);
    fs::create_directories(folder, error);
    pattern = folder / ".smoothcut-XXXXXX";
    if (!error && mkdtemp(pattern.data()) == nullptr) error = {errno, std::generic_category()};
  }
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
                   const std::function<std::vector<std::string>()>& stale) {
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
  // Runs into one folder take turns. A file system without locks still gets its result.
  const std::unique_ptr<DIR, int (*)(DIR*)> turn(opendir(folder.c_str()), closedir);
  // A lock that is held for so long is the user's own, as in `flock out smoothcut ...`.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (turn != nullptr && flock(dirfd(turn.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (DeferInterrupt::is_pending()) return;
    if (std::chrono::steady_clock::now() > deadline) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  const std::vector<std::string> old = stale ? stale() : std::vector<std::string>();
  fs::remove(folder / files.back().name);
  for (const std::string& name : old) fs::remove(folder / name);
  for (const OutputFile& file : files) fs::rename(staging.path() / file.name, folder / file.name);
}

}  // namespace smoothcut::cli
