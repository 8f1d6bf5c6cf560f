// A whole fit. It leaves only arrays and text, which outlive the inputs and can be pickled.
#include <algorithm>

#include "tools/python/bindings/model.hpp"
#include "tools/python/bindings/released.hpp"

namespace smoothcut::python {
namespace {

using namespace nb::literals;

template <class T>
nb::object unless_empty(std::vector<T> values) {
  return values.empty() ? nb::none() : to_numpy(std::move(values));
}

nb::object cut_tree(const HostVector<int32_t>& leaves, const HostVector<int32_t>& ends, int64_t clusters) {
  Tree tree{.leaves = {span_of(leaves).begin(), span_of(leaves).end()}};
  for (size_t at = 0; at + 1 < ends.size(); at += 2) tree.joins.emplace_back(ends.data()[at], ends.data()[at + 1]);
  return to_numpy(cut(tree, clusters));
}

nb::dict fit(Device& device, const Sparse& adjacency, const Features& features, const HostVector<int32_t>& labels,
             Input input, Outcome outcome, nb::handle show, bool has_edges, const HostVector<double>& coordinates,
             const HostVector<int32_t>& batches, const Model* previous, std::string_view known) {
  std::optional<Model> model;
  std::string summary;
  std::string report;
  Profiles profiles;
  std::optional<std::vector<Edge>> learned;
  run_released(show, [&](const ProgressCallback& progress) {
    const auto started = std::chrono::steady_clock::now();
    const auto elapsed = [&] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    };
    outcome.device = device.info();
    const Layout layout{has_edges ? std::optional(adjacency.view) : std::nullopt, span_of(coordinates),
                        span_of(batches)};
    std::tie(input.features, input.layout) = std::tuple(view_of(features), layout);
    outcome.options.keep_memberships = true;
    outcome.result = previous == nullptr ? cluster(device, layout, input.features, outcome.options, progress)
                                         : cluster(device, layout, input.features, outcome.options,
                                                   {*previous, known_rows(*previous, input, known, device)}, progress);
    if (outcome.result.best().diagnosis) {
      model = model_of(outcome.result, layout, input.features, input.names, &device);
      model->encoding = input.encoding;
    }
    const SparseView edges = layout.adjacency.value_or(outcome.result.layout.edges.view());
    score_runs(outcome, edges, span_of(labels));
    if (std::holds_alternative<Hole>(outcome.options.method) && !edges.on_device)
      learned = learned_edges(edges, outcome.result.best().rounds);
    const double fitted = elapsed();
    outcome.total_seconds = outcome.load_seconds + outcome.start_seconds + fitted;
    std::tie(input.adjacency, input.labels) = std::tuple(edges, span_of(labels));
    profiles = profile_clusters(outcome.result, input);
    report = report_data(outcome, input, profiles);
    outcome.report_seconds = elapsed() - fitted;
    outcome.total_seconds += outcome.report_seconds;
    summary = summary_json(outcome, input.names);
  });

  nb::dict found;
  found["summary"] = summary;
  found["report"] = report;
  found["profiles"] = lists_of(profiles_table(profiles, input.names));
  found["description"] = describe(outcome);
  Run& run = outcome.result.runs[outcome.result.best_run];
  take_nodes(run, found);
  found["model"] = std::move(model);
  found["orders"] = unless_empty(std::move(run.orders));
  found["tree"] = run.diagnosis ? tree_arrays(std::move(run.diagnosis->tree), run.numbers) : nb::none();
  found["embedding"] = outcome.options.keep_embedding ? to_numpy(std::move(outcome.result.embedding)) : nb::none();
  found["learned_edges"] = learned ? edge_array(*learned) : nb::none();
  found["edges"] = has_edges ? nb::none() : edge_array(learned_edges(outcome.result.layout.edges.view(), {}));
  return found;
}

}  // namespace

void bind_fit(nb::module_& module) {
  nb::class_<Outcome>(module, "Outcome")
      .def(nb::init<std::string, Options, DeviceOptions>())
      .def_rw("input_counts", &Outcome::input_counts)
      .def_rw("input_notes", &Outcome::input_notes)
      .def_rw("load_seconds", &Outcome::load_seconds)
      .def_rw("start_seconds", &Outcome::start_seconds);
  module.def("fit", fit, "device"_a, "adjacency"_a, "features"_a, "labels"_a.none(), "names"_a, "outcome"_a,
             "show"_a.none(), "has_edges"_a, "coordinates"_a, "batches"_a, "previous"_a.none(), "known"_a);
  module.def("cut_tree", cut_tree);
}

}  // namespace smoothcut::python
