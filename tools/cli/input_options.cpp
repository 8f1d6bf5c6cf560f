#include "tools/cli/input_options.hpp"

namespace smoothcut::cli {

CLI::Option* add_input_options(CLI::App& command, Sources& sources) {
  return command.add_option("GRAPH", sources.graph, "A gnn-benchmark .npz file")->type_name("FILE");
}

}  // namespace smoothcut::cli
