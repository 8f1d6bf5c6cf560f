// Python's tables as the library's, and what the readers make of them.
#include "tools/python/bindings/arrays.hpp"

namespace smoothcut::python {
namespace {

using namespace nb::literals;
using Texts = std::vector<std::string>;
using Rows = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Cells = std::variant<HostVector<float>, HostVector<double>, HostVector<int64_t>, HostVector<int32_t>, Rows>;

template <class Array>
Shared<std::remove_const_t<typename Array::Scalar>> shared(const Array& array) {
  return {span_of(array), std::make_shared<Array>(array)};
}

// `is_special` says of texts that they are levels, and of doubles that they are times.
void make_column(Column* self, const std::string& name, const Cells& cells, const Texts& texts, bool is_special) {
  Column& column = *new (self) Column{name};
  if (const auto* floats = std::get_if<0>(&cells)) column.cells = shared(*floats);
  if (const auto* doubles = std::get_if<1>(&cells); doubles != nullptr && !is_special) column.cells = shared(*doubles);
  if (const auto* doubles = std::get_if<1>(&cells); doubles != nullptr && is_special)
    column.cells = Column::Times{shared(*doubles)};
  if (const auto* integers = std::get_if<2>(&cells)) column.cells = shared(*integers);
  if (const auto* places = std::get_if<3>(&cells)) column.cells = Column::Texts{shared(*places), texts, is_special};
  if (const auto* rows = std::get_if<4>(&cells)) column.cells = Column::Vectors{rows->shape_ptr()[1], shared(*rows)};
}

template <class T>
nb::capsule keeper_of(std::unique_ptr<T> kept) {
  return {kept.release(), [](void* object) noexcept { delete static_cast<T*>(object); }};
}

// NumPy's view of an array that `owner` keeps.
template <class T>
nb::object view_in(nb::handle owner, std::span<const T> values, int64_t width = -1, int64_t rows = 0) {
  using Array = nb::ndarray<nb::numpy, const T>;
  return (width < 0 ? Array(values.data(), {values.size()}, owner)
                    : Array(values.data(), {static_cast<size_t>(rows), static_cast<size_t>(width)}, owner))
      .cast();
}

nb::object view_in(nb::handle owner, const DenseView& matrix) {
  return view_in(owner, matrix.values, matrix.cols, matrix.rows);
}

nb::object view_in(nb::handle owner, const SparseView& matrix) {
  return nb::make_tuple(matrix.cols, view_in(owner, matrix.offsets), view_in(owner, matrix.indices),
                        view_in(owner, matrix.values), matrix.pattern);
}

// What `make_column` takes.
nb::tuple parts_of(nb::handle owner, const Column& column) {
  return std::visit(
      [&]<class Stored>(const Stored& cells) {
        if constexpr (std::is_same_v<Stored, Column::Texts>) {
          const Texts values(cells.values.begin(), cells.values.end());
          return nb::make_tuple(column.name, view_in(owner, cells.places), values, cells.are_levels);
        } else if constexpr (std::is_same_v<Stored, Column::Times>) {
          return nb::make_tuple(column.name, view_in(owner, cells.seconds), nb::none(), true);
        } else if constexpr (std::is_same_v<Stored, Column::Vectors>) {
          return nb::make_tuple(column.name, view_in(owner, cells.values, cells.width, column.rows()), nb::none(),
                                false);
        } else {
          return nb::make_tuple(column.name, view_in(owner, cells), nb::none(), false);
        }
      },
      column.cells);
}

// The lock stays held, since the stream's producer may be written in Python.
nb::tuple read_stream(const nb::capsule& stream) {
  Texts left_out;
  auto held = std::make_unique<Table>(read_arrow(stream.data("arrow_array_stream"), left_out));
  const Table& table = *held;
  const nb::capsule owner = keeper_of(std::move(held));
  nb::list columns;
  for (const Column& column : table.columns) columns.append(parts_of(owner, column));
  return nb::make_tuple(columns, left_out);
}

using Columns = std::vector<Column>;

nb::dict read(Sources sources, const std::optional<std::variant<int64_t, Columns>>& edges,
              const std::optional<Columns>& features) {
  sources.graph = "adjacency";
  sources.features = "X";
  sources.coordinates = sources.batch = {"none"};  // The package has taken them out.
  Tables tables;
  if (edges && edges->index() == 0) tables.graph = std::get<int64_t>(*edges);
  if (edges && edges->index() == 1) tables.graph = Table{std::get<Columns>(*edges)};
  if (features) tables.features = Table{*features};
  auto held = std::make_unique<Input>();
  {
    const nb::gil_scoped_release released;
    *held = read_tables(tables, sources);
  }
  const Input& input = *held;
  const nb::capsule owner = keeper_of(std::move(held));

  std::vector<std::vector<std::pair<std::string, std::string>>> roles;
  for (const FileAccount& file : input.files) {
    roles.emplace_back();
    for (const FileAccount::Part& part : file.parts) roles.back().emplace_back(part.name, part.role);
  }
  const FeatureDescription* description =
      std::visit([](const auto& matrix) { return matrix.description; }, input.features);
  nb::dict found;
  found["adjacency"] = view_in(owner, input.adjacency);
  found["features"] = std::visit([&](const auto& matrix) { return view_in(owner, matrix); }, input.features);
  found["description"] = description == nullptr ? FeatureDescription{} : *description;
  found["encoding"] = input.encoding ? nb::cast(to_json(*input.encoding)) : nb::none();
  found["labels"] = input.labels.empty() ? nb::none() : view_in(owner, input.labels);
  found["nodes"] = input.names.nodes;
  found["first_node"] = input.names.first_node;
  found["numbers_are_ids"] = input.names.numbers_are_ids;
  found["names"] = input.names.features;
  found["captions"] = input.names.captions;
  found["classes"] = input.names.classes;
  found["counts"] = input.counts;
  found["notes"] = input.notes;
  found["roles"] = roles;
  return found;
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<Column>(module, "Column")
      .def("__init__", make_column, "name"_a, "cells"_a.noconvert(), "texts"_a, "is_special"_a);
  nb::class_<Sources>(module, "Sources")
      .def(nb::init<>())
      .def_rw("source_column", &Sources::source_column)
      .def_rw("target_column", &Sources::target_column)
      .def_rw("weight_column", &Sources::weight_column)
      .def_rw("id_column", &Sources::id_column)
      .def_rw("label_column", &Sources::label_column)
      .def_rw("categorical", &Sources::categorical)
      .def_rw("text", &Sources::text)
      .def_rw("kinds", &Sources::kinds)
      .def_rw("ignore", &Sources::ignore)
      .def("use_encoding",
           [](Sources& sources, std::string_view json) {
             sources.encoding = std::make_shared<Encoding>(encoding_from_json(json));
           })
      .def_rw("decimal", &Sources::decimal)
      .def_rw("date_order", &Sources::date_order)
      .def_rw("feature_format", &Sources::feature_format)
      .def_rw("index_base", &Sources::index_base)
      .def_rw("bipartite", &Sources::bipartite)
      .def_rw("allow_unmatched", &Sources::allow_unmatched);
  module.def("read_tables", read, "sources"_a, "edges"_a.none(), "features"_a.none());
  module.def("read_stream", read_stream);
  module.def("names_a_role", names_a_role);
  module.def("means_unlabelled", means_unlabelled);
}

}  // namespace smoothcut::python
