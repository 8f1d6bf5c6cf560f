// The extension module smoothcut._core. _core.pyi describes what it offers.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "smoothcut/smoothcut.hpp"

namespace smoothcut::python {

namespace nb = nanobind;

void bind_arrays(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_model(nb::module_& module);
void bind_options(nb::module_& module);
void bind_layout(nb::module_& module);
void bind_report(nb::module_& module);
void bind_stages(nb::module_& module);
void bind_tables(nb::module_& module);

/// A list for each column, by its name.
nb::dict lists_of(const Table& table);

}  // namespace smoothcut::python
