// Arrays cross the boundary without a copy, in both directions.
#pragma once

#include "tools/python/bindings/bindings.hpp"

namespace smoothcut::python {

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig>;
template <class T>
using HostVector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class... Traits>
bool on_device(const nb::ndarray<Traits...>& array) {
  return array.device_type() == nb::device::cuda::value || array.device_type() == nb::device::cuda_managed::value;
}

template <class... Traits>
auto span_of(const nb::ndarray<Traits...>& array) {
  return std::span(array.data(), array.size());
}

/// A view, and the arrays that keep it valid.
template <class View>
struct Held {
  View view;
  std::vector<nb::ndarray<nb::ro>> arrays;
  nb::object description;
};
using Sparse = Held<SparseView>;
using Dense = Held<DenseView>;
using Features = std::variant<const Sparse*, const Dense*>;

inline FeatureView view_of(const Features& features) {
  return std::visit([](const auto* held) -> FeatureView { return held->view; }, features);
}

/// A NumPy array that takes the vector's memory.
template <class T>
nb::object to_numpy(std::vector<T> values, std::initializer_list<size_t> shape) {
  auto* kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return nb::ndarray<nb::numpy, T>(kept->data(), shape, owner).cast();
}

template <class T>
nb::object to_numpy(std::vector<T> values) {
  const size_t size = values.size();
  return to_numpy(std::move(values), {size});
}

nb::object edge_array(const std::vector<Edge>& edges);
nb::object to_numpy(DenseMatrix matrix);
/// The columns, offsets, indices and values.
nb::object to_numpy(SparseMatrix matrix);

}  // namespace smoothcut::python
