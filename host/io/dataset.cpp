// Arrays that own their memory, and the gnn-benchmark layout (Shchur et al., 2018).
#include "host/core/overloaded.hpp"
#include "host/core/refuse.hpp"
#include "host/io/arrays/npz.hpp"
#include "host/io/words.hpp"

namespace smoothcut {
namespace {

template <class T>
std::vector<T> copied(std::span<const T> values) {
  return {values.begin(), values.end()};
}

SparseMatrix copied(const SparseView& matrix) {
  return {matrix.cols, copied(matrix.offsets), copied(matrix.indices), copied(matrix.values), matrix.pattern};
}

DenseMatrix copied(const DenseView& matrix) { return {matrix.rows, matrix.cols, copied(matrix.values)}; }

void write_sparse(io::NpzWriter& file, const std::string& prefix, const SparseMatrix& matrix) {
  file.add(prefix + "_data", matrix.values);
  file.add(prefix + "_indices", matrix.indices);
  file.add(prefix + "_indptr", matrix.offsets);
  file.add(prefix + "_shape", std::vector{matrix.rows(), matrix.cols});
}

}  // namespace

Dataset read_dataset(const std::filesystem::path& path) {
  const Input input = read_input({path});
  Dataset dataset{.adjacency = copied(input.adjacency), .labels = copied(input.labels)};
  std::visit([&](const auto& matrix) { dataset.features = copied(matrix); }, input.features);
  // A Dataset has no names, so classes that the file numbers keep their numbers.
  for (int32_t& label : dataset.labels) {
    const int64_t number = label < 0 ? -1 : io::to_digits(input.names.class_name(label)).value_or(-1);
    if (label >= 0 && (number < 0 || number > kMaxExtent)) {
      dataset.labels = copied(input.labels);
      break;
    }
    label = static_cast<int32_t>(number);
  }
  return dataset;
}

void write_dataset(const std::filesystem::path& path, const Dataset& dataset) {
  try {
    io::NpzWriter file(path);
    write_sparse(file, "adj", dataset.adjacency);
    std::visit(
        Overloaded{[&](const SparseMatrix& sparse) { write_sparse(file, "attr", sparse); },
                   [&](const DenseMatrix& dense) { file.add("attr_matrix", dense.values, {dense.rows, dense.cols}); }},
        dataset.features);
    if (!dataset.labels.empty()) file.add("labels", dataset.labels);
    file.commit();
  } catch (const InputError& error) {
    refuse("cannot write {}: {}", path.string(), error.what());
  }
}

}  // namespace smoothcut
