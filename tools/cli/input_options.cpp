#include "tools/cli/input_options.hpp"

#include <fmt/format.h>

#include "tools/cli/on_ranks.hpp"

namespace smoothcut::cli {

CLI::Option* add_input_options(CLI::App& command, Sources& sources) {
  const auto add_file = [&](const char* name, std::filesystem::path& path, const char* help) {
    // As text: CLI11 would read a path only up to its first space. An empty one is often a variable that is not set.
    const auto set = [name, &path](const std::string& text) {
      if (text.empty()) throw CLI::ValidationError(name, "the file's name is empty");
      path = text;
    };
    return command.add_option_function<std::string>(name, set, help)->type_name("FILE");
  };
  CLI::Option* graph = add_file(
      "GRAPH", sources.graph,
      "An edge list, a matrix, or a file or folder that also holds the features; without it, nearest neighbours");
  add_file("--features", sources.features, "A table, triplets, JSON lists or a matrix");
  add_file("--labels", sources.labels, "Known classes, only to score the result");

  const auto add_list = [&](const char* name, std::vector<std::string>& field, const char* type, const char* help) {
    command.add_option(name, field, help)->type_name(type)->delimiter(',')->allow_extra_args(false);
  };
  add_list("--coordinates", sources.coordinates, "X,Y[,Z]|ARRAY|none",
           "Without GRAPH, link rows by these places, and not by their features");
  add_list("--batch", sources.batch, "COLUMN,|none", "Each row's sample or slide, whose offset is taken out");

  constexpr const char* kGroup = "When the files leave it open (a column is a name, or a position from 1)";
  const auto add = [&](const char* name, auto& field, const char* type, const char* help) {
    return command.add_option(name, field, help)->type_name(type)->group(kGroup);
  };
  const auto add_choice = [&](const char* name, std::string& field, const char* choices, const char* help) {
    add(name, field, choices, help)->check(CLI::IsMember(CLI::detail::split(choices, '|')).description(""));
  };
  add("--index-base", sources.index_base, "0|1", "The number of the first row, where ids are row numbers");
  add("--source-column", sources.source_column, "COLUMN", "One end of each edge");
  add("--target-column", sources.target_column, "COLUMN", "The other end");
  add("--bipartite", sources.bipartite, "yes|no",
      "Whether the two ends are different kinds of node, as users and items");
  add("--weight-column", sources.weight_column, "COLUMN|none", "The edges' weights");
  add("--id-column", sources.id_column, "COLUMN|none", "The ids in the features' table");
  add("--label-column", sources.label_column, "COLUMN|none", "The labels, in their own table or the features'");
  add("--label-id-column", sources.label_id_column, "COLUMN|none", "The ids in the labels' table");
  add("--categorical", sources.categorical, "COLUMN,",
      "Features that are categories, although numbers or nearly unique")
      ->delimiter(',')
      ->allow_extra_args(false);
  add("--ignore", sources.ignore, "COLUMN,", "Columns that are not features")->delimiter(',')->allow_extra_args(false);
  add("--text", sources.text, "COLUMN,", "Features that are free text")->delimiter(',')->allow_extra_args(false);
  add("--kind", sources.kinds, "COLUMN=KIND,",
      "number, amount, count, flag, category, date, text or vector; x* names all that start with x")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_choice("--date-order", sources.date_order, "dmy|mdy", "Whether the day or the month comes first in 01/02/2024");
  add_choice("--feature-format", sources.feature_format, "table|triplets",
             "A value for each feature, or a list of them");
  add("--graph-header", sources.graph_header, "LINE|none", "The line that names the edges' columns");
  add("--features-header", sources.features_header, "LINE|none", "The same for the features");
  add("--labels-header", sources.labels_header, "LINE|none", "The same for the labels");
  add_choice("--separator", sources.separator, "comma|semicolon|tab|pipe|space", "Between cells, in all tables");
  add_choice("--decimal", sources.decimal, "point|comma", "The decimal mark, in all tables");
  add("--comments", sources.comments, "yes|no", "Whether lines that start with # or % are comments");
  add("--graph-array", sources.graph_array, "NAME", "The graph in an .npz, .mat or .h5ad file");
  add("--features-array", sources.features_array, "NAME|none", "The features there");
  add("--labels-array", sources.labels_array, "NAME|none", "The labels there");
  command.add_flag("--transpose-features", sources.transpose_features, "The feature matrix has a column for each node")
      ->group(kGroup);
  command.add_flag("--allow-unmatched", sources.allow_unmatched, "Join the files although their ids look mismatched")
      ->group(kGroup);
  return graph;
}

void add_mpi_flag(CLI::App& command) {
  command.add_flag(kMpiFlag)
      ->description("Share the work among the ranks of mpirun or srun; GRAPH is a converted folder")
      ->disable_flag_override();
}

void print_notes(std::span<const std::string> notes) {
  if (!is_writer()) return;
  for (const std::string& note : notes) fmt::print(stderr, "note: {}\n", note);
}

}  // namespace smoothcut::cli
