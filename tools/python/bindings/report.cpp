// What the profiles and the report need beside the arrays, and what they give.
#include <sstream>

#include "tools/python/bindings/bindings.hpp"

namespace smoothcut::python {
namespace {

using namespace nb::literals;
using Texts = std::vector<std::string>;

// An input without arrays, which `fit` adds.
void make_names(Input* self, Texts nodes, Texts features, Texts classes, Texts captions, Texts batches,
                const std::optional<std::string>& encoding, bool numbers_are_ids) {
  new (self) Input{.names = {.nodes = std::move(nodes),
                             .features = std::move(features),
                             .classes = std::move(classes),
                             .numbers_are_ids = numbers_are_ids,
                             .captions = std::move(captions),
                             .batches = std::move(batches)},
                   .encoding = encoding ? std::make_shared<Encoding>(encoding_from_json(*encoding)) : nullptr};
}

std::string report_page(std::string_view data) {
  std::ostringstream page;
  write_report(page, data);
  return std::move(page).str();
}

}  // namespace

nb::dict lists_of(const Table& table) {
  nb::dict lists;
  for (const Column& column : table.columns) {
    nb::list cells;
    for (int64_t row = 0; row < column.rows(); ++row) {
      if (std::holds_alternative<Column::Texts>(column.cells)) {
        cells.append(column.text(row));
      } else if (const auto* integers = std::get_if<Column::Integers>(&column.cells)) {
        cells.append((*integers)[row]);
      } else {
        cells.append(column.number(row));
      }
    }
    lists[column.name.c_str()] = cells;
  }
  return lists;
}

void bind_report(nb::module_& module) {
  nb::class_<Input>(module, "Names")
      .def("__init__", make_names, "nodes"_a, "features"_a, "classes"_a, "captions"_a, "batches"_a, "encoding"_a.none(),
           "numbers_are_ids"_a);
  module.def("report_page", report_page);
}

}  // namespace smoothcut::python
