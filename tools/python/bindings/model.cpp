// Saved models, and placing nodes by them.
#include "tools/python/bindings/model.hpp"

#include <nanobind/stl/filesystem.h>

#include <sstream>

#include "tools/python/bindings/released.hpp"

namespace smoothcut::python {
namespace {

using namespace nb::literals;

Model of_clusters(const HostVector<int32_t>& numbers, std::vector<std::string> ids, double modularity) {
  Model model = model_of(span_of(numbers), {.nodes = std::move(ids)});
  model.tree.levels.front().modularity = modularity;
  return model;
}

nb::bytes bytes_of(const Model& model) {
  std::ostringstream out;
  write_model(out, model);
  return nb::bytes(out.view().data(), out.view().size());
}

nb::dict place(Device& device, const Sparse& adjacency, const Features& features, Input input, Outcome outcome,
               nb::handle show, bool has_edges, const HostVector<double>& coordinates,
               const HostVector<int32_t>& batches, const Model& model, std::string_view known, bool are_listed) {
  std::string summary;
  run_released(show, [&](const ProgressCallback& progress) {
    input.features = view_of(features);
    input.layout = {has_edges ? std::optional(adjacency.view) : std::nullopt, span_of(coordinates), span_of(batches)};
    match_columns(model, input, are_listed);
    // Rows without edges are each judged alone, so as in scikit-learn they need not extend the fitted ones.
    const bool may_be_new = known == "auto" && input.layout.origin() == GraphOrigin::features;
    const std::vector<int32_t> rows =
        may_be_new ? match_nodes(model, input.layout, input.features, input.names, Known::automatic, &device)
                         .value_or(std::vector<int32_t>(adjacency.view.rows, -1))
                   : known_rows(model, input, known, device);
    outcome.device = device.info();
    outcome.result = assign(device, input.layout, input.features, {model, rows}, true, progress);
    outcome.total_seconds = outcome.load_seconds + outcome.start_seconds + outcome.result.fit_seconds;
    summary = summary_json(outcome, input.names);
  });
  nb::dict found;
  found["summary"] = summary;
  found["description"] = describe(outcome);
  take_nodes(outcome.result.runs.front(), found);
  return found;
}

}  // namespace

std::vector<int32_t> known_rows(const Model& model, const Input& input, std::string_view known, Device& device) {
  if (known != "auto" && known != "rows" && known != "none") throw InputError("known must be 'auto', 'rows' or 'none'");
  const Known how = known == "auto" ? Known::automatic : known == "rows" ? Known::rows : Known::none;
  std::optional<std::vector<int32_t>> rows =
      match_nodes(model, input.layout, input.features, input.names, how, &device);
  if (rows) return std::move(*rows);
  throw InputError("there are no ids to join by, and the input does not begin with the " +
                   std::to_string(model.nodes()) +
                   " fitted nodes as they were; say known='none' if it is another graph, or known='rows' if its first "
                   "rows are those nodes");
}

void take_nodes(Run& run, nb::dict& found) {
  found["labels"] = to_numpy(run.numbered(std::move(run.clusters)));
  for (const char* name : {"confidence", "second", "misfits", "memberships"}) found[name] = nb::none();
  if (!run.diagnosis) return;
  Diagnosis& diagnosis = *run.diagnosis;
  found["confidence"] = to_numpy(std::move(diagnosis.confidence));
  found["second"] = to_numpy(run.numbered(std::move(diagnosis.second)));
  found["misfits"] = to_numpy(std::move(diagnosis.misfits));
  SparseMatrix& shares = diagnosis.memberships;
  found["memberships"] =
      nb::make_tuple(to_numpy(std::move(shares.offsets)), to_numpy(run.numbered(std::move(shares.indices))),
                     to_numpy(std::move(shares.values)));
}

nb::object tree_arrays(Tree tree, std::span<const int32_t> numbers) {
  for (int32_t& cluster : tree.levels[tree.chosen].of_leaves) cluster = numbers.empty() ? cluster : numbers[cluster];
  nb::list levels;
  for (Tree::Level& level : tree.levels) levels.append(to_numpy(std::move(level.of_leaves)));
  return nb::make_tuple(to_numpy(std::move(tree.leaves)), levels, edge_array(tree.joins));
}

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("from_bytes", [](const nb::bytes& bytes) { return model_from_bytes({bytes.c_str(), bytes.size()}); })
      .def_static("read", read_model)
      .def_static("of_clusters", of_clusters)
      .def("to_bytes", bytes_of)
      .def_rw("coordinates", &Model::coordinates)
      .def_rw("batch", &Model::batch)
      .def_ro("columns", &Model::columns)
      .def_prop_ro("can_predict", [](const Model& model) { return model.statistics != nullptr; })
      .def_prop_ro(
          "encoding",
          [](const Model& model) { return model.encoding ? std::optional(to_json(*model.encoding)) : std::nullopt; })
      .def_prop_ro("chosen", [](const Model& model) { return model.tree.chosen; })
      .def("tree", [](const Model& model) { return tree_arrays(model.tree, model.numbers); });
  module.def("assign", place, "device"_a, "adjacency"_a, "features"_a, "names"_a, "outcome"_a, "show"_a.none(),
             "has_edges"_a, "coordinates"_a, "batches"_a, "model"_a, "known"_a, "are_listed"_a);
}

}  // namespace smoothcut::python
