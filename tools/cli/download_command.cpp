#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nettle/sha2.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "tools/cli/commands.hpp"
#include "tools/cli/data_sets.hpp"
#include "tools/cli/fetch.hpp"
#include "tools/cli/output_folder.hpp"

namespace smoothcut::cli {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string name;
  std::string cache;
  std::string mirror;
  bool force = false;
};

const DataSet& data_set_named(const std::string& name) {
  std::vector<std::string_view> names;
  for (const DataSet& set : kDataSets) {
    if (set.name == name) return set;
    names.push_back(set.name);
  }
  throw InputError(fmt::format("there is no data set '{}'; there are {}", name, fmt::join(names, ", ")));
}

// By the XDG Base Directory Specification, which ignores a relative path.
fs::path default_cache() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return fs::path(value == nullptr ? "" : value);
  };
  if (const fs::path cache = folder_in("XDG_CACHE_HOME"); cache.is_absolute()) return cache / "smoothcut";
  if (const fs::path home = folder_in("HOME"); home.is_absolute()) return home / ".cache/smoothcut";
  throw InputError("neither XDG_CACHE_HOME nor HOME names a folder; give --cache");
}

std::string address_of(const DataSet& set, const std::string& mirror, const std::string& file_name) {
  if (mirror.empty()) return fmt::format("https://github.com/{}/raw/master/{}", set.repository, set.path);
  if (!mirror.starts_with("https://") && !mirror.starts_with("http://"))
    throw InputError(fmt::format("the mirror {} must begin with https:// or http://", mirror));
  return mirror + (mirror.ends_with('/') ? "" : "/") + file_name;
}

std::string sha256_of(const fs::path& path) {
  sha256_ctx state{};
  sha256_init(&state);
  std::array<char, 1U << 16U> piece{};
  for (std::ifstream file(path, std::ios::binary); file.read(piece.data(), piece.size()).gcount() > 0;)
    sha256_update(&state, file.gcount(), reinterpret_cast<const uint8_t*>(piece.data()));
  std::array<uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&state, digest.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

// Without a checksum, the whole file is read and its shape compared with the published one.
void check_content(const DataSet& set, const fs::path& file, const std::string& url) {
  if (!set.sha256.empty()) {
    if (const std::string found = sha256_of(file); found != set.sha256)
      throw Error(fmt::format("what {} sent is not {}: its SHA-256 is {}, not {}", url, set.name, found, set.sha256));
    return;
  }
  Input input;
  try {
    input = read_input({.graph = file});
  } catch (const InputError& error) {
    throw Error(fmt::format("what {} sent is not {}: {}", url, set.name, error.what()));
  }
  const int64_t features = std::visit([](const auto& view) { return view.cols; }, input.features);
  if (input.adjacency.rows != set.nodes || features != set.features) {
    throw Error(fmt::format("what {} sent is not {}: it has {} nodes and {} features, not {} and {}", url, set.name,
                            input.adjacency.rows, features, set.nodes, set.features));
  }
}

void download(const Arguments& arguments) {
  const DataSet& set = data_set_named(arguments.name);
  const fs::path cache = arguments.cache.empty() ? default_cache() : fs::absolute(arguments.cache);
  const std::string file_name = std::string(set.name) + fs::path(set.path).extension().string();
  const std::string url = address_of(set, arguments.mirror, file_name);
  if (arguments.force || !fs::is_regular_file(cache / file_name)) {
    check_writable(cache, {file_name});
    const Staging staging(cache);
    fmt::print(stderr, "fetching {}\n", url);
    fetch(url, staging.path() / file_name, isatty(STDERR_FILENO) != 0);
    check_content(set, staging.path() / file_name, url);
    fs::rename(staging.path() / file_name, cache / file_name);
  }
  fmt::print(stderr, "{}: {} nodes, {} classes. Please credit {}; this copy is that of github.com/{}\n", set.name,
             set.nodes, set.classes, set.credit, set.repository);
  fmt::print("{}\n", (cache / file_name).string());
}

std::string listing() {
  constexpr std::string_view kRow = "  {:<14}{:>6}{:>10}{:>9}  {}\n";
  std::string text = fmt::format(kRow, "name", "nodes", "features", "classes", "made and labelled by");
  for (const DataSet& set : kDataSets)
    text += fmt::format(kRow, set.name, set.nodes, set.features, set.classes, set.credit);
  return text;
}

}  // namespace

void add_download(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("download", "Fetch a public data set, and print its path");
  command.add_option("NAME", arguments->name, "One of the data sets below")->required()->type_name("");
  command.add_option("--cache", arguments->cache, "Where to keep it; by default smoothcut in the user's cache folder")
      ->type_name("DIR");
  command.add_option("--mirror", arguments->mirror, "A server that has the cache's files, to ask instead of GitHub")
      ->envname("SMOOTHCUT_MIRROR")
      ->type_name("URL");
  command.add_flag("--force", arguments->force, "Fetch it even if it is in the cache");
  command.footer("Data sets:\n" + listing() +
                 "\nExample:\n  smoothcut cluster \"$(smoothcut download cora)\" --out out");
  command.callback([arguments] { download(*arguments); });
}

}  // namespace smoothcut::cli
