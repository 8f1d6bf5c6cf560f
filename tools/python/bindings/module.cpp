#include "tools/python/bindings/bindings.hpp"

namespace {

// nanobind makes a RuntimeError of the library's other errors, and a MemoryError of std::bad_alloc.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const smoothcut::InputError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const smoothcut::MemoryError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  }
}

}  // namespace

NB_MODULE(_core, extension) {  // NOLINT(readability-identifier-naming)
  using namespace smoothcut::python;
  extension.attr("version") = SMOOTHCUT_VERSION;
  nb::register_exception_translator(translate);
  // A notebook or a daemon thread may hold a device until the interpreter exits.
  nb::set_leak_warnings(false);
  bind_arrays(extension);
  bind_options(extension);
  bind_report(extension);
  bind_model(extension);
  bind_fit(extension);
  bind_layout(extension);
  bind_stages(extension);
  bind_tables(extension);
}
