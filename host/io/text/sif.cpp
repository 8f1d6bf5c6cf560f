// Cytoscape's simple interaction format. A line is a node, a relation and any number of targets, or a node alone.
#include "host/core/refuse.hpp"
#include "host/io/text/readers.hpp"

namespace smoothcut::io {

GraphPart read_sif(const File& file, Reading& reading) {
  const std::string_view text = as_text(file.bytes);
  reading.file().format = "SIF";
  GraphPart graph;
  // Names may hold spaces only in a file that has tabs.
  for (Records records(text, 0, text.size(), text.find('\t') == std::string_view::npos ? kBlanks : '\t', true);
       records.next();) {
    std::vector<std::string_view>& cells = records.cells();
    std::erase(cells, "");
    if (cells.size() == 2) refuse("line {} has a node and a relation, and no target", line_at(text, records.offset()));
    const Key source = reading.ids.add(cells[0]);
    graph.ids.add(source);
    for (size_t at = 2; at < cells.size(); ++at) {
      graph.ends.insert(graph.ends.end(), {source, reading.ids.add(cells[at])});
      graph.ids.add(graph.ends.back());
    }
  }
  if (graph.ids.empty()) refuse("it has no rows");
  return graph;
}

}  // namespace smoothcut::io
