// Coordinates and batches among Python's columns, by the readers' rule.
#include <nanobind/stl/function.h>

#include "smoothcut/places.hpp"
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
  PlaceColumns columns{{},          [&](size_t entry) { return column_of(names[entry], cells_of(entry)); },
                       coordinates, batch,
                       has_edges,   edges_are_spatial};
  for (size_t entry = 0; entry < names.size(); ++entry)
    columns.entries.push_back({names[entry], is_open.at(entry), may_be_batch.at(entry)});
  Places places = find_places(columns);
  return nb::make_tuple(to_numpy(std::move(places.coordinates)), to_numpy(std::move(places.batches)), places.roles,
                        places.counts, places.notes, places.batch_names);
}

}  // namespace

void bind_layout(nb::module_& module) {
  module.def("read_layout", read_layout);
  module.def("names_a_sample", names_a_sample);
}

}  // namespace smoothcut::python
