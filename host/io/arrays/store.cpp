#include "host/io/arrays/store.hpp"

#include <cmath>
#include <set>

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
    const std::string part = side == 0 ? "row" : "col";
    const std::string name = prefix + part;
    const Array<int32_t> indices = read_values<int32_t>(store.require_part(prefix, part));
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
  std::string format = store.find_part(prefix, "indptr") ? "csr" : "coo";
  if (store.find_part(prefix, "format")) {
    const std::vector<std::string> stated = read_texts(store.require_part(prefix, "format"));
    format = stated.empty() ? "" : stated.front();
  }
  if (!is_among(format, "csr csc coo"))
    refuse("it holds a sparse matrix of the kind {}; save it after calling tocsr()", shown(format));
  const Array<int64_t> shape = read_values<int64_t>(store.require_part(prefix, "shape"));
  if (shape.values.size() != 2) refuse("{}shape has {} numbers, not 2", prefix, shape.values.size());
  int64_t rows = shape.values[0];
  int64_t cols = shape.values[1];
  const Array<float> values = read_values<float>(store.require_part(prefix, "data"));
  if (format == "coo") {
    check_claim(rows, cols, std::ssize(values.values));
    return read_coordinates(store, prefix, rows, cols, values.values);
  }

  if (format == "csc") std::swap(rows, cols);
  const Array<int64_t> offsets = read_values<int64_t>(store.require_part(prefix, "indptr"));
  const Array<int32_t> indices = read_values<int32_t>(store.require_part(prefix, "indices"));
  if (std::ssize(offsets.values) - 1 != rows)
    refuse("{0}shape says {1} rows but {0}indptr has {2}", prefix, rows, std::ssize(offsets.values) - 1);
  check_claim(rows, cols, std::ssize(values.values) + rows);
  const bool mapped = is_mapping(indices.owner) && is_mapping(values.owner);
  const Matrix matrix{
      SparseView{rows, cols, offsets.values, indices.values, values.values, false, nullptr, false, mapped},
      {offsets.owner, indices.owner, values.owner}};
  return format == "csc" ? transposed(matrix) : matrix;
}

StoredArray open_loaded(const File& file, const std::string& name) {
  return open_npy(source_in_memory(name, file.bytes, file.owner));
}

}  // namespace

std::optional<std::string> ArrayStore::find_part(std::string_view prefix, std::string_view part) const {
  const auto found = std::ranges::find_if(names, [&](const std::string& name) {
    return name.starts_with(prefix) && lower(name.substr(prefix.size())) == part;
  });
  return found == names.end() ? std::nullopt : std::optional(*found);
}

StoredArray ArrayStore::require_part(const std::string& prefix, const std::string& part) const {
  return require(find_part(prefix, part).value_or(prefix + part));
}

StoredArray ArrayStore::require(const std::string& name) const {
  if (!find(name)) refuse("it has no array {}", name);
  return open(name);
}

ArrayStore open_npy_file(const File& file) {
  const std::string name = printable(file.path.stem().string());
  return {"NumPy array", {name}, [file](const std::string& /*name*/) { return open_loaded(file, "the array"); }};
}

ArrayStore open_npy_folder(const Folder& folder) {
  ArrayStore store{.format = "folder of NumPy arrays"};
  for (const fs::path name : folder.names) {
    if (name.extension() == ".npy" && !name.has_parent_path()) store.names.push_back(name.stem());
  }
  store.open = [folder](const std::string& name) { return open_loaded(folder.open(name + ".npy"), name); };
  return store;
}

std::vector<Item> items_of(const ArrayStore& store) {
  std::vector<Item> items;
  std::set<std::string> members;
  for (const std::string& name : store.names) {
    // Any one of these marks a sparse matrix, so that a part which is missing is named.
    for (const std::string_view mark : {"indptr", "format", "col", "data"}) {
      if (!lower(name).ends_with(mark) || members.contains(name)) continue;
      const std::string prefix = name.substr(0, name.size() - mark.size());
      if (!prefix.empty() && !prefix.ends_with('_') && !prefix.ends_with('.')) continue;
      if (mark != "indptr" && !store.find_part(prefix, "shape")) continue;
      items.push_back({prefix.empty() ? "matrix" : name.substr(0, prefix.size() - 1), prefix});
      for (const std::string_view part : kSparseMembers) members.insert(store.find_part(prefix, part).value_or(name));
    }
  }
  for (const std::string& name : store.names) {
    if (!members.contains(name)) items.push_back({name});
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

const Item& item_named(const std::vector<Item>& items, const Given& given) {
  if (const auto exact = std::ranges::find(items, given.value, &Item::name); exact != items.end()) return *exact;
  const auto is_alike = [&](const Item& item) { return lower(item.name) == lower(given.value); };
  if (std::ranges::count_if(items, is_alike) != 1)
    refuse("{} is {}, but it has only: {}", given.option, shown(given.value), names_of(items));
  return *std::ranges::find_if(items, is_alike);
}

std::string names_of(const std::vector<Item>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Item::name);
  return first_few(names);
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
    if (std::isnan(value)) {
      if (is_vector) label = kNoKey;
      continue;
    }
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
