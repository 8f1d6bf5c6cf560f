// The gnn-benchmark layout (Shchur et al., 2018).
#include <fmt/ranges.h>

#include "host/input/validate.hpp"
#include "host/io/npz.hpp"
#include "host/support.hpp"
#include "smoothcut/io.hpp"

namespace smoothcut {
namespace {

SparseMatrix read_sparse(const NpzReader& file, const std::string& prefix) {
  const std::vector<int64_t> shape = file.read<int64_t>(prefix + "_shape").values;
  if (shape.size() != 2) refuse("{}_shape has {} numbers, not 2", prefix, shape.size());
  SparseMatrix matrix{shape[1], file.read<int64_t>(prefix + "_indptr").values,
                      file.read<int32_t>(prefix + "_indices").values, file.read<float>(prefix + "_data").values};
  if (matrix.rows() != shape[0])
    refuse("{0}_shape says {1} rows but {0}_indptr has {2}", prefix, shape[0], matrix.rows());
  return matrix;
}

Dataset read_arrays(const NpzReader& file) {
  if (!file.has("adj_indptr")) {
    refuse("it has no gnn-benchmark graph (adj_data, adj_indices, adj_indptr, adj_shape), only: {}",
           fmt::join(file.names(), ", "));
  }
  Dataset dataset{.adjacency = read_sparse(file, "adj")};
  const int64_t nodes = dataset.adjacency.rows();
  if (file.has("attr_data") || file.has("attr_indptr")) {
    dataset.features = read_sparse(file, "attr");
  } else if (file.has("attr_matrix")) {
    Array<float> dense = file.read<float>("attr_matrix");
    if (dense.shape.empty()) refuse("attr_matrix is one number, not a matrix");
    dataset.features =
        DenseMatrix{dense.shape[0], dense.shape.size() == 2 ? dense.shape[1] : 1, std::move(dense.values)};
  } else {
    dataset.features = DenseMatrix{.rows = nodes};
  }
  validate(dataset.adjacency.view(), dataset.feature_view());
  if (file.has("labels")) {
    dataset.labels = file.read<int32_t>("labels").values;
    if (std::ssize(dataset.labels) != nodes)
      refuse("the graph has {} nodes but there are {} labels", nodes, dataset.labels.size());
  }
  return dataset;
}

void write_sparse(NpzWriter& file, const std::string& prefix, const SparseMatrix& matrix) {
  file.add(prefix + "_data", matrix.values);
  file.add(prefix + "_indices", matrix.indices);
  file.add(prefix + "_indptr", matrix.offsets);
  file.add(prefix + "_shape", std::vector{matrix.rows(), matrix.cols});
}

}  // namespace

Dataset read_dataset(const std::filesystem::path& path) {
  try {
    return read_arrays(NpzReader(path));
  } catch (const InputError& error) {
    refuse("cannot use {}: {}", path.string(), error.what());
  }
}

Input read_input(const Sources& sources) {
  const auto data = std::make_shared<Dataset>(read_dataset(sources.graph));
  return {
      .adjacency = data->adjacency.view(), .features = data->feature_view(), .labels = data->labels, .storage = data};
}

void write_dataset(const std::filesystem::path& path, const Dataset& dataset) {
  try {
    NpzWriter file(path);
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
