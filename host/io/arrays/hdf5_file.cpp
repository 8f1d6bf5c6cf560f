#include "host/io/arrays/hdf5_file.hpp"

#include <numeric>

#include "host/core/module.hpp"
#include "host/core/refuse.hpp"
#include "host/io/matlab/module.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

template <class T>
Shared<T> shared(const StoredArray& array) {
  const Array<T> read = read_values<T>(array);
  return {read.values, read.owner};
}

}  // namespace

Hdf5File::Hdf5File(const File& file)
    : reader_(load_module<hdf5::Module, Error>(matlab::kModuleFile, hdf5::kModuleSymbol, "the HDF5 reader")
                  .make_reader(room_of(file))),
      room_(room_of(file)) {
  const std::string problem = reader_->open(file.on_disk ? file.path.string() : "", file.bytes, entries_);
  if (!problem.empty()) refuse("it {}", problem);
}

const hdf5::Entry& Hdf5File::entry(const std::string& name) const {
  if (!has(name)) refuse("it has no {}", printable(name));
  return entries_.at(name);
}

std::vector<std::string> Hdf5File::children(const std::string& group) const {
  const std::string prefix = group.empty() ? "" : group + '/';
  std::vector<std::string> names;
  for (const auto& [name, ignored] : entries_) {
    if (name.starts_with(prefix) && name.find('/', prefix.size()) == std::string::npos)
      names.push_back(name.substr(prefix.size()));
  }
  return names;
}

std::vector<std::string> Hdf5File::attribute(const std::string& name, const std::string& key) const {
  const auto& attributes = entry(name).attributes;
  return attributes.contains(key) ? attributes.at(key) : std::vector<std::string>();
}

// Pieces that were never written take no room in the file, so its size does not bound a data set's.
int64_t Hdf5File::checked_count(const std::string& name) const {
  const hdf5::Entry& found = entry(name);
  if (found.type.empty() || found.shape.size() > 2)
    refuse("{} is no array of numbers or text in this file", printable(name));
  int64_t bytes = found.type == "O" ? int64_t{sizeof(std::string)} : found.type[1] - '0';
  const int64_t item_bytes = bytes;
  for (const int64_t extent : found.shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes) || std::cmp_greater(bytes, room_))
      refuse("{} claims more than the limit of {} bytes for this file", printable(name), room_);
  }
  return bytes / item_bytes;
}

StoredArray Hdf5File::array(const std::string& name) const {
  const hdf5::Entry& found = entry(name);
  const int64_t count = checked_count(name);
  if (found.type == "O") refuse("{} holds text, not numbers", printable(name));
  const size_t bytes = count * (found.type[1] - '0');
  const std::shared_ptr<char> memory = allocate_bytes(bytes);
  if (const std::string problem = reader_->read(name, {memory.get(), bytes}); !problem.empty())
    refuse("{} {}", printable(name), problem);
  return {.type = found.type,
          .shape = found.shape,
          .data = source_in_memory(printable(name), {memory.get(), bytes}, memory)};
}

Matrix Hdf5File::matrix(const std::string& name) const {
  ArrayStore store{.names = {name}, .open = [&](const std::string& part) { return array(part); }};
  if (!is_group(name)) return read_matrix(store, {name});
  if (!has(name + "/indptr")) refuse("{} is not a matrix", printable(name));
  // 10x keeps the shape as a data set. Its columns are compressed, and are read as the rows.
  std::vector<int64_t> shape;
  for (const std::string& extent : attribute(name, "shape")) shape.push_back(to_digits(extent).value_or(-1));
  if (has(name + "/shape"))
    std::ranges::reverse_copy(shared<int64_t>(array(name + "/shape")), std::back_inserter(shape));
  const bool by_columns = attribute(name, "encoding-type") == std::vector<std::string>{"csc_matrix"};
  const std::string prefix = name + '/';
  store.names = {prefix + "data", prefix + "indices", prefix + "indptr", prefix + "shape", prefix + "format"};
  store.open = [&](const std::string& part) {
    if (part == prefix + "format") return array_of("S3", std::vector{'c', 's', by_columns ? 'c' : 'r'});
    return part == prefix + "shape" ? array_of("i8", shape) : array(part);
  };
  return read_matrix(store, {name, prefix});
}

Column Hdf5File::levels(const std::string& codes, const std::string& categories) const {
  return {"", Column::Texts{shared<int32_t>(array(codes)), texts(categories), true}};
}

Column Hdf5File::column(const std::string& name) const {
  const hdf5::Entry& found = entry(name);
  const size_t slash = name.rfind('/') + 1;
  const std::string old_categories = name.substr(0, slash) + "__categories/" + name.substr(slash);  // AnnData 0.7.
  Column column;
  if (has(name + "/codes")) {
    column = levels(name + "/codes", name + "/categories");
  } else if (has(old_categories)) {
    column = levels(name, old_categories);
  } else if (has(name + "/mask") && !is_group(name + "/values")) {
    const Column values = this->column(name + "/values");
    std::vector<int32_t> rows;
    for (const int32_t is_masked : shared<int32_t>(array(name + "/mask")))
      rows.push_back(is_masked != 0 ? -1 : static_cast<int32_t>(rows.size()));
    if (std::ssize(rows) != values.rows()) refuse("the mask of {} is not of its length", printable(name));
    column = values.take(rows);
  } else if (found.type == "O") {
    std::vector<int32_t> places(checked_count(name));
    std::iota(places.begin(), places.end(), 0);
    std::vector<std::string> values;
    if (const std::string problem = reader_->read(name, values); !problem.empty())
      refuse("{} {}", printable(name), problem);
    column.cells = Column::Texts{std::move(places), std::move(values)};
  } else if (found.shape.size() == 2) {
    column.cells = Column::Vectors{found.shape[1], shared<float>(array(name))};
  } else if (found.type == "f4") {
    column.cells = shared<float>(array(name));
  } else if (found.type == "f8") {
    column.cells = shared<double>(array(name));
  } else {
    column.cells = shared<int64_t>(array(name));
  }
  column.name = printable(name.substr(slash));
  validate(smoothcut::Table{{column}});
  return column;
}

std::vector<std::string> Hdf5File::texts(const std::string& name) const {
  const Column cells = column(name);
  std::vector<std::string> texts(cells.rows());
  for (int64_t row = 0; row < std::ssize(texts); ++row) texts[row] = cells.text(row);
  return texts;
}

}  // namespace smoothcut::io
