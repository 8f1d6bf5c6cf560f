#include "host/io/folder.hpp"

#include <algorithm>

#include "host/io/words.hpp"

namespace smoothcut::io {

namespace fs = std::filesystem;

std::vector<std::string> Folder::ending_in(std::string_view ending) const {
  std::vector<std::string> found;
  std::ranges::copy_if(names, std::back_inserter(found),
                       [&](const std::string& name) { return plain_name(name).ends_with(ending); });
  return found;
}

std::optional<std::string> Folder::find(const std::string& name) const {
  const auto found = std::ranges::find(names, lower(name), plain_name);
  return found == names.end() ? std::nullopt : std::optional(*found);
}

Folder open_folder(const fs::path& path) {
  Folder folder{.path = path, .open = [path](const std::string& name) { return load_file(path / name); }};
  for (const fs::path inner : {"", "raw"}) {
    if (!fs::is_directory(path / inner)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(path / inner)) {
      const fs::path name = inner / entry.path().filename();
      if (std::error_code unknown; !entry.is_directory(unknown) && !is_hidden(name)) folder.names.push_back(name);
    }
  }
  std::ranges::sort(folder.names);
  return folder;
}

std::string first_few(const std::vector<std::string>& names) {
  constexpr size_t kShown = 20;
  std::string text;
  for (size_t i = 0; i < std::min(kShown, names.size()); ++i) text += (i > 0 ? ", " : "") + printable(names[i]);
  return names.size() > kShown ? text + ", ..." : text;
}

bool is_hidden(const fs::path& name) {
  return std::any_of(name.begin(), name.end(), [](const fs::path& part) {
    return part.native().starts_with('.') || is_among(part.native(), "__MACOSX _SUCCESS Thumbs.db desktop.ini");
  });
}

}  // namespace smoothcut::io
