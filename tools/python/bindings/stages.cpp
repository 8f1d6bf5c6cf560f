// The single stages, the scores and the generator.
#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/released.hpp"

namespace smoothcut::python {
namespace {

using namespace nb::literals;

void run_propagate(Device& device, const Sparse& adjacency, const Features& features,
                   const nb::ndarray<float, nb::ndim<2>, nb::c_contig>& out, int steps, bool stored, nb::handle show) {
  run_released(show, [&](const ProgressCallback& progress) {
    propagate(device, adjacency.view, view_of(features), {span_of(out), on_device(out)},
              {steps, stored ? Filter::stored : Filter::low_pass}, progress);
  });
}

nb::tuple run_kmeans(Device& device, const Dense& points, int clusters, int restarts, int max_iterations, bool cosine,
                     uint64_t seed, nb::handle show) {
  Partition found;
  run_released(show, [&](const ProgressCallback& progress) {
    found = kmeans(device, points.view,
                   {clusters, restarts, max_iterations, cosine ? Metric::cosine : Metric::euclidean, seed}, progress);
  });
  return nb::make_tuple(to_numpy(std::move(found.clusters)), to_numpy(std::move(found.centres)), found.inertia,
                        found.iterations);
}

nb::tuple run_neighbours(Device& device, const Dense& points, int count, bool exact, nb::handle show) {
  NearestRows found;
  run_released(show, [&](const ProgressCallback& progress) {
    found = nearest_neighbours(device, points.view, {count, exact}, progress);
  });
  return nb::make_tuple(to_numpy(std::move(found.rows)), to_numpy(std::move(found.distances)));
}

std::vector<double> run_score(const HostVector<int32_t>& labels, const HostVector<int32_t>& clusters) {
  const Metrics metrics = score(span_of(labels), span_of(clusters));
  return {metrics.acc, metrics.nmi, metrics.f1, metrics.ari};
}

nb::tuple run_generate(const GeneratorOptions& options) {
  Dataset data;
  run_released(nb::none(), [&](const ProgressCallback& /*progress*/) { data = generate(options); });
  return nb::make_tuple(std::visit([](auto& matrix) { return to_numpy(std::move(matrix)); }, data.features),
                        to_numpy(std::move(data.adjacency)), to_numpy(std::move(data.labels)));
}

}  // namespace

void bind_stages(nb::module_& module) {
  module.def("propagate", run_propagate, "device"_a, "adjacency"_a, "features"_a, "out"_a.noconvert(), "steps"_a,
             "stored"_a, "show"_a.none());
  module.def("kmeans", run_kmeans, "device"_a, "points"_a, "clusters"_a, "restarts"_a, "max_iterations"_a, "cosine"_a,
             "seed"_a, "show"_a.none());
  module.def("neighbours", run_neighbours, "device"_a, "points"_a, "count"_a, "exact"_a, "show"_a.none());
  module.def("score", run_score, nb::call_guard<nb::gil_scoped_release>());

  nb::class_<GeneratorOptions>(module, "GeneratorOptions")
      .def(nb::init<>())
      .def_rw("nodes", &GeneratorOptions::nodes)
      .def_rw("edges", &GeneratorOptions::edges)
      .def_rw("features", &GeneratorOptions::features)
      .def_rw("clusters", &GeneratorOptions::clusters)
      .def_rw("inside", &GeneratorOptions::inside)
      .def_rw("noise", &GeneratorOptions::noise)
      .def_rw("seed", &GeneratorOptions::seed);
  module.def("generate", run_generate);
}

}  // namespace smoothcut::python
