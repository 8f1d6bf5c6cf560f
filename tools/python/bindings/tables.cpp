// Tables in memory go through the readers, so that they follow the very rules that files do.
#include "host/io/input.hpp"
#include "host/io/words.hpp"
#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/table_text.hpp"

namespace smoothcut::python {
namespace {

// NumPy's view of an array of the input.
template <class T>
nb::object view_in(nb::handle owner, std::span<const T> values, std::initializer_list<size_t> shape) {
  return nb::ndarray<nb::numpy, const T>(values.data(), shape, owner).cast();
}

nb::object view_in(nb::handle owner, const DenseView& matrix) {
  return view_in(owner, matrix.values, {static_cast<size_t>(matrix.rows), static_cast<size_t>(matrix.cols)});
}

nb::object view_in(nb::handle owner, const SparseView& matrix) {
  const auto vector = [&](auto values) { return view_in(owner, values, {values.size()}); };
  return nb::make_tuple(matrix.cols, vector(matrix.offsets), vector(matrix.indices), vector(matrix.values));
}

using Columns = std::vector<Column>;
/// A number stands for a matrix with so many rows, which the caller has.
using Edges = std::variant<int64_t, Columns>;

Input read_input(Sources sources, const std::optional<Edges>& given, const std::optional<Columns>& features) {
  const Edges& edges = given ? *given : Edges(0);
  sources.graph = given ? "adjacency" : "";
  sources.coordinates = sources.batch = {"none"};  // The package has taken them out.
  sources.features = features ? "X" : "";
  sources.graph_header = sources.features_header = "1";
  sources.separator = "comma";
  sources.decimal = "point";
  sources.comments = false;
  io::File graph;
  if (const auto* nodes = std::get_if<int64_t>(&edges)) {
    const auto text = std::make_shared<std::string>(
        fmt::format("%%MatrixMarket matrix coordinate pattern general\n{0} {0} 0\n", *nodes));
    graph = {sources.graph, *text, text};
  } else {
    graph = TableText(std::get<Columns>(edges), false).file(sources.graph);
  }
  std::optional<TableText> table;
  if (features) table.emplace(*features, true);
  const auto open = [&](const std::filesystem::path& path) {
    return io::Source{path, table && path == sources.features ? table->file(path) : graph};
  };
  for (;;) {
    try {
      return io::read_all(sources, nullptr, open).input;
    } catch (const TableText::NeedsMoreText&) {
      continue;
    }
  }
}

nb::dict read(const Sources& sources, const std::optional<Edges>& edges, const std::optional<Columns>& features) {
  auto held = std::make_unique<Input>();
  {
    const nb::gil_scoped_release released;
    *held = read_input(sources, edges, features);
  }
  const Input& input = *held;
  const nb::capsule owner(held.release(), [](void* kept) noexcept { delete static_cast<Input*>(kept); });

  std::vector<std::vector<std::pair<std::string, std::string>>> roles;
  for (const FileAccount& file : input.files) {
    roles.emplace_back();
    for (const FileAccount::Part& part : file.parts) roles.back().emplace_back(part.name, part.role);
  }
  nb::dict found;
  found["adjacency"] = view_in(owner, input.adjacency);
  found["features"] = std::visit([&](const auto& matrix) { return view_in(owner, matrix); }, input.features);
  found["labels"] = input.labels.empty() ? nb::none() : view_in(owner, input.labels, {input.labels.size()});
  found["nodes"] = input.names.nodes;
  found["first_node"] = input.names.first_node;
  found["names"] = input.names.features;
  found["classes"] = input.names.classes;
  found["counts"] = input.counts;
  found["notes"] = input.notes;
  found["roles"] = roles;
  return found;
}

}  // namespace

void bind_tables(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Column>(module, "Column")
      .def(nb::init<std::string, decltype(Column::cells), decltype(Column::texts)>(), "name"_a, "cells"_a.noconvert(),
           "texts"_a.none());
  nb::class_<Sources>(module, "Sources")
      .def(nb::init<>())
      .def_rw("source_column", &Sources::source_column)
      .def_rw("target_column", &Sources::target_column)
      .def_rw("weight_column", &Sources::weight_column)
      .def_rw("id_column", &Sources::id_column)
      .def_rw("label_column", &Sources::label_column)
      .def_rw("categorical", &Sources::categorical)
      .def_rw("ignore", &Sources::ignore)
      .def_rw("feature_format", &Sources::feature_format)
      .def_rw("index_base", &Sources::index_base)
      .def_rw("allow_unmatched", &Sources::allow_unmatched);
  module.def("read_tables", read, "sources"_a, "edges"_a.none(), "features"_a.none());
  module.def("names_a_role", [](std::string_view name) { return io::is_id_name(name) || io::is_label_name(name); });
}

}  // namespace smoothcut::python
