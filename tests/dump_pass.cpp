// dump_pass GRAPH DEVICE OUT: writes one forward and backward pass of NAS-GC with the Cora preset, for
// python/test_reference.py to repeat in PyTorch from the same weights.
#include <cstdio>

#include "host/features/prepare.hpp"
#include "host/graph/graph.hpp"
#include "host/io/arrays/npz.hpp"
#include "host/sensor/cluster_loss.hpp"
#include "host/sensor/sensor.hpp"
#include "smoothcut/smoothcut.hpp"

namespace smoothcut {
namespace {

void dump(const char* graph_file, const char* device_name, const char* out) {
  const Dataset data = read_dataset(graph_file);
  const SensorOptions options = std::get<Nasgc>(make_options("nasgc", "cora").method);
  const Device device({.name = device_name});
  Backend& backend = device.backend();
  InputCounts counts;
  const Monitor monitor;
  const Graph graph(backend, data.adjacency.view(), Symmetrize::max, counts);
  const CsrBuffer filter = graph.filter(EdgeWeights::stored, SelfLoops::keep);
  const Features features = prepare(backend, data.feature_view(), Preparation::none, counts).matrix;
  const auto orders = projected_orders({backend, monitor, filter.view(), features}, options.max_order);

  const SensorParameters parameters(backend, features.cols(), options, 0);
  NodeSensor sensor(backend, *orders, parameters);
  const ops::Halting halting = sensor.forward();
  RunningPartition partition(backend, *orders, halting, 7, 1, 0, monitor);
  ClusterLoss loss(backend, *orders, partition, options, 0, monitor);
  partition.update(halting);
  sensor.backward(loss.evaluate(halting));

  io::NpzWriter file(out);
  file.add("parameters", parameters.values.download());
  file.add("gradient", parameters.gradient.download());
  file.add("labels", partition.labels().download());
  file.add("loss", std::vector{static_cast<float>(loss.objective().loss)});
  file.commit();
}

}  // namespace
}  // namespace smoothcut

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  smoothcut::dump(argv[1], argv[2], argv[3]);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
