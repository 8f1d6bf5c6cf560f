// What `assign` and `cluster --previous` share.
#pragma once

#include <CLI/CLI.hpp>

#include "smoothcut/io.hpp"
#include "smoothcut/model.hpp"

namespace smoothcut::cli {

/// --all-new and --same-rows, which need `needed` if it is given.
void add_known_options(CLI::App& command, Known& known, CLI::Option* needed = nullptr);

/// `match_nodes`, which throws InputError, naming those options, where the input leaves it open.
std::vector<std::int32_t> known_rows(const Model& model, const Input& input, Known known);

}  // namespace smoothcut::cli
