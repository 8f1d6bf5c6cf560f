#include "tools/python/bindings/arrays.hpp"

#include <numeric>

namespace smoothcut::python {
namespace {

using namespace nb::literals;
using Kept = nb::ndarray<nb::ro>;

const FeatureDescription* description_in(nb::handle description) {
  return description.is_none() ? nullptr : nb::cast<const FeatureDescription*>(description);
}

void make_sparse(Sparse* self, int64_t cols, const Vector<int64_t>& offsets, const Vector<int32_t>& indices,
                 const Vector<float>& values, bool pattern, const nb::object& description) {
  new (self) Sparse{{static_cast<int64_t>(offsets.size()) - 1, cols, span_of(offsets), span_of(indices),
                     span_of(values), on_device(offsets), description_in(description), pattern},
                    {Kept(offsets), Kept(indices), Kept(values)},
                    description};
}

void make_dense(Dense* self, const nb::ndarray<const float, nb::ndim<2>, nb::c_contig>& values,
                const nb::object& description) {
  new (self) Dense{{values.shape_ptr()[0], values.shape_ptr()[1], span_of(values), on_device(values), false,
                    description_in(description)},
                   {Kept(values)},
                   description};
}

FeatureDescription with_absent_rows(int32_t first, int32_t end) {
  FeatureDescription description{.absent_rows = std::vector<int32_t>(std::max(0, end - first))};
  std::iota(description.absent_rows.begin(), description.absent_rows.end(), first);
  return description;
}

FeatureDescription with_kinds(const Features& features, const std::vector<std::string>& kinds) {
  const FeatureView view = view_of(features);
  const FeatureDescription* known = std::visit([](const auto& matrix) { return matrix.description; }, view);
  FeatureDescription description = known == nullptr ? FeatureDescription{} : *known;
  description.blocks = find_blocks(view, {}, kinds);
  return description;
}

// A counting sort, which NumPy lacks. Returns the offsets of the rows, and the order of the entries.
nb::tuple sort_by_row(const HostVector<int32_t>& entries, int32_t rows) {
  std::vector<int64_t> offsets(int64_t{rows} + 1);
  std::vector<int64_t> order(entries.size());
  {
    const nb::gil_scoped_release released;
    for (const int32_t row : span_of(entries)) ++offsets.at(row);
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    for (int64_t entry = std::ssize(order) - 1; entry >= 0; --entry) order[--offsets[entries(entry)]] = entry;
  }
  return nb::make_tuple(to_numpy(std::move(offsets)), to_numpy(std::move(order)));
}

}  // namespace

nb::object edge_array(const std::vector<Edge>& edges) {
  std::vector<int32_t> ends;
  ends.reserve(2 * edges.size());
  for (const auto& [source, target] : edges) ends.insert(ends.end(), {source, target});
  return to_numpy(std::move(ends), {edges.size(), 2});
}

nb::object to_numpy(DenseMatrix matrix) {
  return to_numpy(std::move(matrix.values), {static_cast<size_t>(matrix.rows), static_cast<size_t>(matrix.cols)});
}

nb::object to_numpy(SparseMatrix matrix) {
  return nb::make_tuple(matrix.cols, to_numpy(std::move(matrix.offsets)), to_numpy(std::move(matrix.indices)),
                        to_numpy(std::move(matrix.values)));
}

void bind_arrays(nb::module_& module) {
  // Converting is left to the package, so that no copy is ever hidden here.
  nb::class_<Sparse>(module, "Sparse")
      .def("__init__", make_sparse, "cols"_a, "offsets"_a.noconvert(), "indices"_a.noconvert(),
           "values"_a.noconvert().none(), "pattern"_a = false, "description"_a = nb::none());
  nb::class_<Dense>(module, "Dense").def("__init__", make_dense, "values"_a.noconvert(), "description"_a = nb::none());
  const nb::class_<FeatureDescription> opaque(module, "Description");
  module.def("with_absent_rows", with_absent_rows);
  module.def("with_kinds", with_kinds);
  module.def("sort_by_row", sort_by_row);
}

}  // namespace smoothcut::python
