#include "host/io/arrays/store.hpp"

#include <cmath>
#include <map>

#include "host/core/refuse.hpp"
#include "host/io/limits.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 9> kSparseMembers{"data",   "offsets", "indices", "indptr",   "shape",
                                                         "format", "row",     "col",     "_is_array"};

Matrix read_coordinates(const ArrayStore& store, const std::string& prefix, int64_t rows, int64_t cols,
                        std::span<const float> values) {
  std::vector<int32_t> places(2 * values.size());
  for (const size_t side : {0, 1}) {
    const std::string name = prefix + (side == 0 ? "row" : "col");
    const Array<int32_t> indices = read_values<int32_t>(store.require(name));
    if (indices.values.size() != values.size())
      refuse("{} has {} indices but there are {} values", name, indices.values.size(), values.size());
    for (size_t e = 0; e < values.size(); ++e) {
      const int32_t index = places[2 * e + side] = indices.values[e];
      if (index < 0 || index >= (side == 0 ? rows : cols))
        refuse("{} holds {}, outside a matrix of {} x {}", name, index, rows, cols);
    }
  }
  return from_entries(rows, cols, places, values);
}

Matrix read_sparse(const ArrayStore& store, const std::string& prefix) {
  std::string format = store.find(prefix + "indptr") ? "csr" : "coo";
  if (store.find(prefix + "format")) {
    const std::vector<std::string> stated = read_texts(store.require(prefix + "format"));
    format = stated.empty() ? "" : stated.front();
  }
  if (!is_among(format, "csr csc coo"))
    refuse("it holds a sparse matrix of the kind {}; save it after calling tocsr()", shown(format));
  const Array<int64_t> shape = read_values<int64_t>(store.require(prefix + "shape"));
  if (shape.values.size() != 2) refuse("{}shape has {} numbers, not 2", prefix, shape.values.size());
  int64_t rows = shape.values[0];
  int64_t cols = shape.values[1];
  const Array<float> values = read_values<float>(store.require(prefix + "data"));
  if (format == "coo") {
    check_claim(rows, cols, std::ssize(values.values));
    return read_coordinates(store, prefix, rows, cols, values.values);
  }

  if (format == "csc") std::swap(rows, cols);
  const Array<int64_t> offsets = read_values<int64_t>(store.require(prefix + "indptr"));
  const Array<int32_t> indices = read_values<int32_t>(store.require(prefix + "indices"));
  if (std::ssize(offsets.values) - 1 != rows)
    refuse("{0}shape says {1} rows but {0}indptr has {2}", prefix, rows, std::ssize(offsets.values) - 1);
  check_claim(rows, cols, std::ssize(values.values) + rows);
  const Matrix matrix{SparseView{rows, cols, offsets.values, indices.values, values.values},
                      {offsets.owner, indices.owner, values.owner}};
  return format == "csc" ? transposed(matrix) : matrix;
}

StoredArray open_loaded(const File& file, const std::string& name) {
  return open_npy(source_in_memory(name, file.bytes, file.owner));
}

}  // namespace

std::optional<std::string> ArrayStore::find(std::string_view name) const {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, lower(name), lower);
  return found == names.end() ? std::nullopt : std::optional(*found);
}

StoredArray ArrayStore::require(std::string_view name) const {
  const std::optional<std::string> found = find(name);
  if (!found) refuse("it has no array {}", name);
  return open(*found);
}

ArrayStore open_npy_file(const File& file) {
  const std::string name = printable(file.path.stem().string());
  return {"NumPy array", {name}, [file](const std::string& /*name*/) { return open_loaded(file, "the array"); }};
}

ArrayStore open_npy_folder(const fs::path& folder) {
  ArrayStore store{.format = "folder of NumPy arrays"};
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".npy") store.names.push_back(entry.path().stem());
  }
  std::ranges::sort(store.names);
  store.open = [folder](const std::string& name) { return open_loaded(load_file(folder / (name + ".npy")), name); };
  return store;
}

std::vector<Item> items_of(const ArrayStore& store) {
  std::vector<Item> items;
  std::map<std::string, bool> is_member;
  for (const std::string& name : store.names) {
    const std::string word = lower(name);
    // Any one of these marks a sparse matrix, so that a part which is missing is named.
    for (const std::string_view mark : {"indptr", "format", "col", "data"}) {
      if (!word.ends_with(mark) || is_member[word]) continue;
      const std::string prefix = word.substr(0, word.size() - mark.size());
      if (!prefix.empty() && !prefix.ends_with('_') && !prefix.ends_with('.')) continue;
      if (mark != "indptr" && !store.find(prefix + "shape")) continue;
      items.push_back({prefix.empty() ? "matrix" : name.substr(0, prefix.size() - 1), prefix});
      for (const std::string_view member : kSparseMembers) is_member[prefix + std::string(member)] = true;
    }
  }
  for (const std::string& name : store.names) {
    if (!is_member[lower(name)]) items.push_back({name});
  }
  return items;
}

Matrix read_matrix(const ArrayStore& store, const Item& item) {
  if (item.prefix) return read_sparse(store, *item.prefix);
  const StoredArray array = store.require(item.name);
  const Array<float> values = read_values<float>(array);
  if (array.shape.empty()) refuse("{} is one number, not a matrix", item.name);
  const int64_t cols = array.shape.size() == 2 ? array.shape[1] : 1;
  check_claim(array.shape[0], cols, std::ssize(values.values));
  return {DenseView{array.shape[0], cols, values.values, false, is_mapping(values.owner)}, {values.owner}};
}

GraphPart graph_of(const Matrix& matrix) {
  if (matrix.rows() != matrix.cols())
    refuse("the adjacency matrix is {} x {}, and must be square", matrix.rows(), matrix.cols());
  return {.matrix = as_sparse(matrix)};
}

LabelPart labels_of(const Matrix& matrix, IdTable& ids) {
  const Matrix sparse = as_sparse(matrix.rows() == 1 ? transposed(matrix) : matrix);
  const auto& view = std::get<SparseView>(sparse.view);
  const std::vector<int32_t> places = places_of(view);
  const bool is_vector = view.cols == 1;
  LabelPart labels{.classes = std::vector<Key>(view.rows, is_vector ? 0 : kNoKey)};
  for (size_t e = 0; e < view.values.size(); ++e) {
    const float value = view.values[e];
    Key& label = labels.classes[places[2 * e]];
    if (value != std::trunc(value) || std::abs(value) > 0x1p24)
      refuse("the labels hold {}, where a whole number is needed", value);
    if (is_vector) {
      label = value < 0 ? kNoKey : ids.add(static_cast<int64_t>(value));
    } else if (value != 0) {
      if (label != kNoKey) refuse("row {} has several labels, and a node can have only one", places[2 * e]);
      label = ids.add(int64_t{places[2 * e + 1]});
    }
  }
  return labels;
}

}  // namespace smoothcut::io
