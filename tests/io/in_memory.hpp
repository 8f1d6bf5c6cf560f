#pragma once

#include <map>

#include "host/io/input.hpp"

namespace smoothcut::io {

/// Reads the files that `sources` names from these texts. Each is copied to a block of its own exact size, so that a
/// sanitizer sees a read past its end.
inline Input read_from_memory(const Sources& sources, const std::map<std::string, std::string>& files) {
  const auto open = [&](const std::filesystem::path& path) {
    const std::string& text = files.at(path);
    const auto bytes = std::make_shared<std::vector<char>>(text.begin(), text.end());
    return source_of(unwrapped({path, {bytes->data(), bytes->size()}, bytes}));
  };
  return read_all(sources, nullptr, open).input;
}

}  // namespace smoothcut::io
