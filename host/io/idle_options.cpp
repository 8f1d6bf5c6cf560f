#include "host/io/idle_options.hpp"

namespace smoothcut::io {

void note_idle_options(Reading& reading) {
  const Sources& sources = reading.sources;
  const auto check = [&](std::string_view option, bool is_given, std::string_view use) {
    if (is_given && !reading.options_read.contains(option))
      reading.count("idle_options", 1, fmt::format("{} does nothing here: it is for {}", option, use));
  };
  check("--index-base", sources.index_base.has_value(), "ids that are row numbers");
  check("--allow-unmatched", sources.allow_unmatched, "files that are joined by their ids");
  check("--bipartite", sources.bipartite.has_value(), "a graph that is a table");
  check("--source-column", !sources.source_column.empty(), "a graph that is a table");
  check("--id-column", !sources.id_column.empty(), "features that are a table");
  check("--label-column", !sources.label_column.empty(), "labels that are a table");
  check("--label-id-column", !sources.label_id_column.empty(), "labels that are a table");
  check("--feature-format", !sources.feature_format.empty(), "features that are a table or JSON");
  check("--graph-header", !sources.graph_header.empty(), "a graph that is a table in text");
  check("--features-header", !sources.features_header.empty(), "features that are a table in text");
  check("--labels-header", !sources.labels_header.empty(), "labels that are a table in text");
  check("--separator", !sources.separator.empty(), "tables in text");
  check("--decimal", !sources.decimal.empty(), "tables in text");
  check("--comments", sources.comments.has_value(), "tables in text");
  check("--graph-array", !sources.graph_array.empty(), "a graph among named arrays");
  check("--features-array", !sources.features_array.empty(), "features among named arrays");
  check("--labels-array", !sources.labels_array.empty(), "labels among named arrays");
  check("--transpose-features", sources.transpose_features, "features that are a matrix");
}

}  // namespace smoothcut::io
