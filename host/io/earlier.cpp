// An earlier result's folder, and an input as its model needs it.
#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>

#include "host/io/matrix.hpp"
#include "host/io/parts.hpp"
#include "host/io/words.hpp"
#include "host/model/statistics.hpp"
#include "smoothcut/io.hpp"

namespace smoothcut {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Model read_model_file(const fs::path& path) {
  return io::in_file(path, [&] { return model_from_bytes(io::load_file(path).bytes); });
}

Model read_clusters(const fs::path& path, const Json& summary) {
  const Clustering read = read_clustering({path, "cluster", "node", "1"}, {.threads = 1});
  return io::in_file(path, [&] {
    std::vector<int32_t> of_clusters;
    for (const std::string& name : read.names) {
      const std::optional<int64_t> number = io::to_digits(name);
      if (!number || *number >= kMostNumbers) refuse("{} is not a cluster's number", io::shown(name));
      of_clusters.push_back(static_cast<int32_t>(*number));
    }
    std::vector<int32_t> numbers = read.clusters;
    if (std::ranges::count(numbers, -1) > 0) refuse("some nodes have no cluster");
    for (int32_t& number : numbers) number = of_clusters.empty() ? number : of_clusters[number];
    Model model = model_of(numbers, read.input.names);
    if (summary.contains("modularity") && summary["modularity"].is_number())
      model.tree.levels.front().modularity = summary["modularity"];
    if (summary.contains("next_number") && summary["next_number"].is_number_unsigned()) {
      const auto next = static_cast<int32_t>(std::min<uint64_t>(summary["next_number"].get<uint64_t>(), kMostNumbers));
      model.next_number = std::max(model.next_number, next);
    }
    return model;
  });
}

// The features that a table need not have, since no row may hold that level or word.
std::vector<bool> terms_of(const Model& model) {
  std::vector<bool> are_terms;
  for (const ColumnEncoding& column : model.encoding ? model.encoding->columns : std::vector<ColumnEncoding>())
    are_terms.insert(are_terms.end(), column.width(), column.has_terms());
  are_terms.resize(model.columns);
  return are_terms;
}

// For each of the input's columns the model's, or -1.
std::vector<int32_t> column_places(const Model& model, const Input& input, bool are_listed) {
  const int64_t cols = cols_of(input.features);
  std::vector<int32_t> places(cols, -1);
  if (model.names.features.empty() || input.names.features.empty()) {
    if (cols != model.columns && !(are_listed && model.names.features.empty() && input.names.features.empty()))
      refuse("there are {} features, and the model was fitted on {}", cols, model.columns);
    std::iota(places.begin(), places.begin() + std::min(cols, model.columns), 0);
    return places;
  }
  const std::vector<int32_t> found = io::match_names(model.names.features, input.names.features);
  const std::vector<bool> are_terms = terms_of(model);
  std::vector<std::string> missing;
  for (int32_t col = 0; col < model.columns; ++col) {
    if (found[col] >= 0) {
      places[found[col]] = col;
    } else if (!are_listed && !are_terms[col]) {
      missing.push_back(model.names.features[col]);
    }
  }
  if (!missing.empty()) refuse("the features lack {}, which the fit had", io::listed(missing));
  return places;
}

// A table that was encoded by itself, as in a converted folder, counts its days from its own first date.
void check_dates(const Encoding& fitted, const Encoding& given) {
  for (const ColumnEncoding& column : fitted.columns) {
    const auto twin = std::ranges::find(given.columns, column.name, &ColumnEncoding::name);
    if (twin != given.columns.end() && twin->first_day != column.first_day)
      refuse("the dates of column {} were converted apart from the fit's; give the table itself",
             io::shown(column.name));
  }
}

}  // namespace

Model read_model(const fs::path& path) {
  if (!fs::is_directory(path)) return read_model_file(path);
  const fs::path summary_path = path / "summary.json";
  Json summary = fs::is_regular_file(summary_path) ? Json::parse(std::ifstream(summary_path), nullptr, false) : Json();
  if (!summary.is_object()) summary = Json::object();
  // An older release may have written over the other files.
  const Json files = summary.value("files", Json());
  if (files.is_array() ? std::count(files.begin(), files.end(), std::string(kModelFile)) > 0
                       : fs::exists(path / kModelFile))
    return read_model_file(path / kModelFile);
  if (!fs::exists(path / "clusters.csv"))
    refuse("{} holds no result: it has neither {} nor clusters.csv", path.string(), kModelFile);
  return read_clusters(path / "clusters.csv", summary);
}

void match_columns(const Model& model, Input& input, bool are_listed) {
  if (!model.statistics || !model.statistics->uses_features()) return;
  if (cols_of(input.features) == 0)
    refuse("the model was fitted with {} features, and this input has none", model.columns);
  if (model.encoding && input.encoding) check_dates(*model.encoding, *input.encoding);
  const std::vector<int32_t> places = column_places(model, input, are_listed);
  if (std::ranges::equal(places, std::views::iota(0, static_cast<int32_t>(model.columns)))) return;
  if (std::visit([](const auto& view) { return view.on_device; }, input.features))
    refuse("features on a device must have the model's columns, in its order");
  validate_features(input.features);

  struct Kept {
    std::shared_ptr<const void> others;
    FeatureDescription description;
    SparseMatrix matrix;
  };
  const auto kept = std::make_shared<Kept>(
      input.storage, FeatureDescription{.absent_rows = description_of(input.features).absent_rows});
  const io::Matrix stored = io::as_sparse({input.features});
  const auto& given = std::get<SparseView>(stored.view);
  SparseMatrix& matrix = kept->matrix = {.cols = model.columns, .pattern = given.pattern};
  for (int64_t row = 0; row < given.rows; ++row) {
    for (int64_t e = given.offsets[row]; e < given.offsets[row + 1]; ++e) {
      if (places[given.indices[e]] < 0) continue;
      matrix.indices.push_back(places[given.indices[e]]);
      matrix.values.push_back(given.values[e]);
    }
    matrix.offsets.push_back(std::ssize(matrix.indices));
  }
  SparseView view = matrix.view();
  view.description = &kept->description;
  input.features = view;
  input.names.features = model.names.features;
  input.storage = kept;
}

Sources sources_for(const Model& model, Sources sources) {
  const bool has_graph = !sources.graph.empty() && !sources.features.empty();
  const bool were_places = model.statistics && model.statistics->origin == GraphOrigin::coordinates;
  if (sources.coordinates.empty() && !(has_graph && were_places)) sources.coordinates = model.coordinates;
  if (sources.batch.empty()) sources.batch = model.batch;
  return sources;
}

Input read_input(const Model& model, Sources sources) {
  sources.encoding = model.encoding;
  Input input = read_input(sources_for(model, std::move(sources)));
  match_columns(model, input, std::ranges::any_of(input.files, [](const FileAccount& file) {
                  return file.format.find("triplets") != std::string::npos ||
                         file.format.ends_with("features for each node");
                }));
  return input;
}

}  // namespace smoothcut
