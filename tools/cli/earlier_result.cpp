#include "tools/cli/earlier_result.hpp"

#include <fmt/format.h>

#include "smoothcut/errors.hpp"

namespace smoothcut::cli {

void add_known_options(CLI::App& command, Known& known, CLI::Option* needed) {
  CLI::Option* none = command.add_flag_callback(
      "--all-new", [&known] { known = Known::none; }, "No node is one of the earlier result's, whatever its id or row");
  CLI::Option* rows = command.add_flag_callback(
      "--same-rows", [&known] { known = Known::rows; },
      "The first rows are the earlier result's nodes, in their order");
  none->excludes(rows);
  for (CLI::Option* option : {none, rows}) {
    if (needed != nullptr) option->needs(needed);
  }
}

std::vector<int32_t> known_rows(const Model& model, const Input& input, Known known) {
  std::optional<std::vector<int32_t>> rows = match_nodes(model, input.layout, input.features, input.names, known);
  if (rows) return std::move(*rows);
  throw InputError(fmt::format(
      "there are no ids to join by, and the input does not begin with the earlier result's {} nodes as they were; say "
      "--all-new if it is another graph, or --same-rows if its first rows are those nodes",
      model.nodes()));
}

}  // namespace smoothcut::cli
