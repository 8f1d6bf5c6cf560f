// Coordinates and batches among Python's columns, by the readers' rule.
#include "host/io/layout.hpp"

#include <nanobind/stl/function.h>

#include "host/io/layout_names.hpp"
#include "host/io/words.hpp"
#include "tools/python/bindings/arrays.hpp"

namespace smoothcut::python {
namespace {

using Texts = std::vector<std::string>;
/// Numbers, or places among texts.
using Cells = std::variant<HostVector<double>, std::pair<HostVector<int32_t>, Texts>>;

template <class T>
std::vector<T> copied(const HostVector<T>& values) {
  return {values.data(), values.data() + values.size()};
}

smoothcut::Column column_of(const std::string& name, const Cells& cells) {
  if (const auto* numbers = std::get_if<HostVector<double>>(&cells))
    return {name, smoothcut::Column::Doubles(copied(*numbers))};
  const auto& [places, texts] = std::get<1>(cells);
  return {name, smoothcut::Column::Texts{copied(places), texts}};
}

nb::tuple read_layout(const Texts& names, const std::vector<bool>& is_open, const std::vector<bool>& may_be_batch,
                      const std::function<Cells(size_t)>& cells_of, const Texts& coordinates, const Texts& batch,
                      bool has_edges, bool edges_are_spatial) {
  const Sources sources{.coordinates = coordinates, .batch = batch};
  io::Reading reading(sources, 0);
  reading.has_edges = has_edges;
  reading.edges_are_spatial = edges_are_spatial;
  io::LayoutSource source;
  for (size_t entry = 0; entry < names.size(); ++entry)
    source.entries.push_back({names[entry], is_open.at(entry), may_be_batch.at(entry)});
  source.require = [&](const io::Given& given) -> size_t {
    const auto found = std::ranges::find(names, given.value);
    if (found == names.end()) refuse("there is no column {}, which {} names", io::shown(given.value), given.option);
    return found - names.begin();
  };
  source.read = [&](std::span<const size_t> entries) {
    Table table;
    for (const size_t entry : entries) table.columns.push_back(column_of(names[entry], cells_of(entry)));
    validate(table);
    return table.columns;
  };
  io::LayoutChoice choice = io::read_layout(source, reading);
  std::vector<int> roles;
  roles.reserve(choice.roles.size());
  for (const io::LayoutRole role : choice.roles) roles.push_back(static_cast<int>(role));
  return nb::make_tuple(to_numpy(std::move(choice.part.coordinates)), to_numpy(std::move(choice.part.batches)), roles,
                        reading.counts, reading.notes);
}

}  // namespace

void bind_layout(nb::module_& module) {
  module.def("read_layout", read_layout);
  module.def("names_a_sample", [](std::string_view name) { return io::is_sample_name(name, true); });
}

}  // namespace smoothcut::python
