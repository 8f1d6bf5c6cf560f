// What to run, and where.
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include <future>

#include "tools/python/bindings/arrays.hpp"

namespace smoothcut::python {
namespace {

nb::list settings_of(const Options& options) {
  nb::list listed;
  for (const Setting& setting : settings(options))
    listed.append(nb::make_tuple(setting.name, setting.value, setting.accepts, setting.help));
  return listed;
}

std::string as_parameter(std::string_view setting, std::string_view value) {
  const std::string name(setting == "clusters" ? "n_clusters" : setting);
  return value.empty() ? name : name + "='" + std::string(value) + "'";
}

// Importing PyTorch lowers the calling thread's count, and another count than the command's can give other clusters.
// A new thread has the count that the process started with.
Device start(DeviceOptions options) {
  static const int all_threads = std::async(std::launch::async, default_threads).get();
  if (options.threads == 0) options.threads = all_threads;
  return Device(options);
}

nb::list devices() {
  std::vector<DeviceInfo> found;
  {
    const nb::gil_scoped_release released;
    found = list_devices();
  }
  nb::list listed;
  for (const DeviceInfo& info : found)
    listed.append(nb::make_tuple(info.name, info.model, info.memory_bytes, info.problem));
  return listed;
}

}  // namespace

void bind_options(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Options>(module, "Options")
      .def_rw("clusters", &Options::clusters)
      .def_rw("keep_embedding", &Options::keep_embedding)
      .def("settings", settings_of)
      .def("configure", [](Options& options, const std::map<std::string, std::string>& given) {
        configure(options, given, as_parameter);
      });
  module.def("make_options", make_options);

  nb::class_<DeviceOptions>(module, "DeviceOptions").def(nb::init<std::string, int, int64_t>());
  nb::class_<Device>(module, "Device")
      .def(
          "__init__", [](Device* self, const DeviceOptions& options) { new (self) Device(start(options)); }, Released())
      .def_prop_ro("name", [](const Device& device) { return device.info().name; })
      .def_prop_ro("model", [](const Device& device) { return device.info().model; })
      .def_prop_ro("stream", &Device::stream)
      .def("trim", &Device::trim, Released());
  module.def("devices", devices);
  module.def(
      "choose_device",
      [](const Sparse& adjacency, const Features& features, const Options& options, int64_t memory_limit) {
        const DeviceChoice choice = choose_device(adjacency.view, view_of(features), options, memory_limit);
        return std::tuple(choice.name, choice.reason, choice.note);
      },
      Released());
}

}  // namespace smoothcut::python
