#include "host/io/source.hpp"

#include "host/core/refuse.hpp"
#include "host/io/archive.hpp"
#include "host/io/parts.hpp"
#include "host/io/typed/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestNesting = 3;

Source source_of(File file, int depth);

bool is_about_the_data(const std::string& name) {
  return is_among(lower(fs::path(name).stem().string()), "readme license licence copying citation");
}

Source source_of(Folder folder, int depth) {
  const std::vector<std::string> cites = folder.ending_in(".cites");
  const std::vector<std::string> contents = folder.ending_in(".content");
  if (cites.size() > 1) refuse("it holds {} graphs; name one .cites file", cites.size());
  if (cites.size() == 1 && contents.size() == 1) {
    return {.path = folder.path / cites[0], .file = folder.open(cites[0]), .nodes = folder.open(contents[0])};
  }
  std::vector<std::string> data = folder.names;
  std::erase_if(data, is_about_the_data);
  if (depth > 0 && data.size() == 1) return source_of(folder.open(data[0]), depth);
  // Spark and Dask write a table as a folder of parts.
  const auto is_part = [](const std::string& name) { return name.starts_with("part") && name.ends_with(".parquet"); };
  std::erase_if(data, [](const std::string& name) { return name.starts_with('_'); });
  if (!data.empty() && std::ranges::all_of(data, is_part)) return open_columnar_parts(folder, data);
  return {.path = folder.path, .folder = std::move(folder)};
}

Source source_of(File file, int depth) {
  if (is_columnar(file)) return open_columnar(file);
  if (is_graphml(file)) return open_graphml(file);
  if (!is_archive(file.bytes) || file.extension() == ".npz") return {file.path, std::move(file)};
  if (depth == kDeepestNesting) refuse("it holds archives more than {} deep", kDeepestNesting);
  Folder folder = open_archive(file);
  // NumPy's own archives are read in place.
  if (file.bytes.starts_with("PK") && !folder.ending_in(".npy").empty()) return {file.path, std::move(file)};
  if (folder.find("[Content_Types].xml") || folder.find("mimetype")) refuse("it is a workbook; save its sheet as CSV");
  return source_of(std::move(folder), depth + 1);
}

File open_member(const fs::path& archive, const fs::path& path) {
  const File file = load_file(archive);
  if (!is_archive(file.bytes)) refuse("there is no such file");
  const Folder folder = open_archive(file);
  const std::string wanted = path.lexically_relative(archive);
  for (const std::string& name : folder.names) {
    if (name == wanted || folder.top + name == wanted) return folder.open(name);
  }
  refuse("the archive has no such member, only {}", first_few(folder.names));
}

}  // namespace

Source Source::own_features() const {
  return nodes ? Source{.path = nodes->path, .file = nodes, .format = format} : Source{};
}

Source source_of(File file) { return source_of(std::move(file), 0); }

Source open_source(const fs::path& path) {
  return in_file(path, [&] {
    try {
      std::error_code unknown;
      if (fs::is_directory(path, unknown)) return source_of(open_folder(path), 0);
      fs::path above = path;
      while (above.has_relative_path() && !fs::exists(above, unknown)) above = above.parent_path();
      const bool is_member = above != path && fs::is_regular_file(above, unknown);
      return source_of(is_member ? open_member(above, path) : load_file(path));
    } catch (const fs::filesystem_error& error) {
      refuse("{}", error.code().message());
    }
  });
}

}  // namespace smoothcut::io
