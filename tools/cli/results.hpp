// The files that `smoothcut cluster` and `assign` write. docs/output.md describes them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "smoothcut/io.hpp"
#include "smoothcut/report.hpp"

namespace smoothcut::cli {

struct Extras {
  bool embedding = false;
  bool learned_graph = false;
  bool parquet = false;
  bool no_report = false;
};

/// In the order of writing.
std::vector<std::string> result_file_names(const Method& method, const Extras& extras);
std::vector<std::string> assigned_file_names(bool parquet);

/// Throws InputError if these files would replace an input there, or a report, levels or edges that are not ours.
void refuse_replacing(const std::filesystem::path& folder, const std::vector<std::string>& names,
                      const Sources& sources, const Input& input);

/// Writes `outcome.files`, and fills in the last of the times. `elapsed` gives the seconds since the command began.
void write_results(const std::filesystem::path& folder, const Sources& sources, const Input& input, Outcome& outcome,
                   const std::function<double()>& elapsed);

}  // namespace smoothcut::cli
