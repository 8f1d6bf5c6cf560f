// A libFuzzer target for the project's own parsers; tools/fuzz builds and runs it. Any bytes must give either an
// InputError or an Input that keeps its promises.
//
// The first byte chooses options. The rest is up to three files, cut at "\n@@\n": graph, features and labels.
// One that starts with SIF or MAT loses those letters and is named so, since these formats have no signature.
#include <cstdlib>

#include "host/io/words.hpp"
#include "tests/io/in_memory.hpp"

namespace smoothcut::io {
namespace {

void require(bool promise) {
  if (!promise) std::abort();
}

void check(const Input& input) {
  const auto nodes = static_cast<size_t>(input.adjacency.rows);
  const Names& names = input.names;
  require(input.labels.empty() || input.labels.size() == nodes);
  require(names.nodes.empty() || names.nodes.size() == nodes);
  require(names.features.empty() || std::ssize(names.features) == cols_of(input.features));
  for (const int32_t label : input.labels)
    require(label >= -1 && (names.classes.empty() || label < std::ssize(names.classes)));
  for (const auto* texts : {&names.nodes, &names.features, &names.classes, &input.notes}) {
    for (const std::string& text : *texts) require(printable(text) == text);
  }
}

void read(uint8_t choices, std::string_view bytes) {
  constexpr std::string_view kCut = "\n@@\n";
  Sources sources{.threads = 1};
  std::map<std::string, std::string> files;
  for (auto [path, name] : {std::pair(&sources.graph, "g"), {&sources.features, "f"}, {&sources.labels, "l"}}) {
    const std::string_view file = bytes.substr(0, bytes.find(kCut));
    bytes.remove_prefix(std::min(bytes.size(), file.size() + kCut.size()));
    if (file.empty() && path != &sources.graph) continue;
    const std::string mark(file.starts_with("SIF") || file.starts_with("MAT") ? file.substr(0, 3) : "");
    *path = std::string(name) + '.' + mark;
    files[*path] = file.substr(mark.size());
  }
  if ((choices & 1U) != 0) sources.index_base = 1;
  if ((choices & 2U) != 0) sources.weight_column = "3";
  if ((choices & 4U) != 0) sources.feature_format = "triplets";
  if ((choices & 8U) != 0) sources.allow_unmatched = true;
  if ((choices & 16U) != 0) sources.categorical = {"2"};
  if ((choices & 32U) != 0) sources.features_header = "2";
  if ((choices & 64U) == 0) sources.bipartite = true;
  if ((choices & 128U) != 0) sources.id_column = "1";
  try {
    check(read_from_memory(sources, files));
  } catch (const InputError& error) {
    require(error.what()[0] != '\0');
  } catch (const Error& error) {  // The parsers of matio, HDF5 and Arrow are not here.
    require(std::string_view(error.what()).find("could not be loaded") != std::string_view::npos);
  }
}

}  // namespace
}  // namespace smoothcut::io

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) smoothcut::io::read(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
