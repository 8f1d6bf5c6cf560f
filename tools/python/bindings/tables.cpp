// Tables in memory go through the readers as CSV text, so that they follow the very rules that files do.
#include <array>
#include <charconv>
#include <cmath>

#include "host/io/input.hpp"
#include "host/io/words.hpp"
#include "tools/python/bindings/arrays.hpp"

namespace smoothcut::python {
namespace {

using Texts = std::vector<std::string>;
template <class T>
using Cells = nb::ndarray<const T, nb::ndim<1>, nb::device::cpu>;

struct Column {
  std::string name;
  std::variant<Cells<int64_t>, Cells<float>, Cells<double>> cells;  // NaN is missing.
  std::optional<Texts> texts;  // If given, the cells are places in it, and -1 is missing.
};

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

template <class T>
void append_number(std::string& out, T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) return;
    // A whole number may be an id, and keeps all its digits. The others become float32 in any case.
    if (number == std::trunc(number) && std::abs(number) <= 0x1p53)
      return append_number(out, static_cast<int64_t>(number));
  }
  std::array<char, 32> digits{};
  using Written = std::conditional_t<std::is_floating_point_v<T>, float, T>;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<Written>(number)).ptr);
}

void append_row(std::string& out, const std::vector<Column>& columns, int64_t row) {
  const size_t begin = out.size();
  for (const Column& column : columns) {
    if (!column.texts) {
      std::visit([&](const auto& cells) { append_number(out, cells(row)); }, column.cells);
    } else if (const int64_t place = std::get<0>(column.cells)(row); place >= 0) {
      append_quoted(out, (*column.texts)[place]);
    }
    out += ',';
  }
  out.back() = '\n';
  // The readers would pass over a row that has nothing in it.
  if (out.find_first_not_of(",\"\n", begin) == std::string::npos) out.insert(out.size() - 1, "NA");
}

// A file for `read`. Its text is shared, so that opening it copies nothing.
struct Text {
  std::shared_ptr<std::string> bytes = std::make_shared<std::string>();
};

Text csv_of(const std::vector<Column>& columns, int64_t rows) {
  constexpr int64_t kBlockRows = 1024;
  Text text;
  for (const Column& column : columns) {
    append_quoted(*text.bytes, column.name);
    *text.bytes += &column == &columns.back() ? '\n' : ',';
  }
#pragma omp parallel for ordered schedule(dynamic) if (rows * std::ssize(columns) > 10 * kParallelItems)
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    std::string block;
    for (int64_t row = first; row < std::min(rows, first + kBlockRows); ++row) append_row(block, columns, row);
#pragma omp ordered
    *text.bytes += block;
  }
  return text;
}

Text empty_graph(int64_t nodes) {
  return {std::make_shared<std::string>(
      fmt::format("%%MatrixMarket matrix coordinate pattern general\n{0} {0} 0\n", nodes))};
}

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

nb::dict read(Sources sources, const Text& graph, const std::optional<Text>& features) {
  sources.graph = "adjacency";
  sources.features = features ? "X" : "";
  sources.graph_header = sources.features_header = "1";
  sources.separator = "comma";
  sources.decimal = "point";
  sources.comments = false;
  const auto open = [&](const std::filesystem::path& path) {
    const auto& bytes = (path == sources.graph ? graph : *features).bytes;
    return io::Source{path, io::File{path, *bytes, bytes}};
  };
  auto held = std::make_unique<Input>();
  {
    const nb::gil_scoped_release released;
    *held = io::read_all(sources, nullptr, open).input;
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
      .def(nb::init<std::string, decltype(Column::cells), std::optional<Texts>>(), "name"_a, "cells"_a.noconvert(),
           "texts"_a.none());
  nb::class_<Text>(module, "Text")
      .def_static("csv", csv_of, nb::call_guard<nb::gil_scoped_release>())
      .def_static("empty_graph", empty_graph);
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
  module.def("read_tables", read, "sources"_a, "graph"_a, "features"_a.none());
  module.def("names_a_role", [](std::string_view name) { return io::is_id_name(name) || io::is_label_name(name); });
}

}  // namespace smoothcut::python
