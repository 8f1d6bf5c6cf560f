// Tables in memory go through the readers, so that they follow the very rules that files do.
#include "host/io/input.hpp"
#include "host/io/typed/arrow_stream.hpp"
#include "host/io/words.hpp"

namespace smoothcut {

Input read_tables(const Tables& tables, Sources options) {
  if (options.graph.empty()) options.graph = "edges";
  if (options.features.empty()) options.features = "features";
  if (options.graph == options.features) refuse("the two tables need different names");
  if (!tables.features) options.features.clear();
  io::File edges{options.graph};
  std::string no_edges;
  if (const auto* table = std::get_if<Table>(&tables.graph)) {
    edges.table = std::make_shared<Table>(*table);
  } else if (const auto* rows = std::get_if<int64_t>(&tables.graph)) {
    no_edges = fmt::format("%%MatrixMarket matrix coordinate pattern general\n{0} {0} 0\n", *rows);
    edges.bytes = no_edges;
  } else {
    options.graph.clear();
  }
  const auto open = [&](const std::filesystem::path& path) -> io::Source {
    if (path == options.graph) return {path, edges};
    if (path == options.features)
      return {path, io::File{.path = path, .table = std::make_shared<Table>(*tables.features)}};
    return io::open_source(path);
  };
  return io::read_all(options, nullptr, open).input;
}

Table read_arrow(void* stream, std::vector<std::string>& left_out) {
  auto* const source = static_cast<io::ArrowStream*>(stream);
  if (source == nullptr || source->release == nullptr) refuse("the table's stream was read already");
  io::StreamedTable read = io::read_arrow_stream(*source);
  left_out = std::move(read.left_out);
  return std::move(read.table);
}

bool names_a_role(std::string_view column) { return io::is_id_name(column) || io::is_label_name(column); }

bool means_unlabelled(std::string_view label) { return io::is_unlabelled(label); }

}  // namespace smoothcut
