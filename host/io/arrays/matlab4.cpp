// MATLAB's version 4: for each variable five numbers, a name, and the values column by column. A sparse matrix is a
// table of rows, columns and values, whose last row is its shape. matio takes that table to be sorted by columns, and
// SciPy's is not.
#include <cstring>
#include <map>

#include "host/core/refuse.hpp"
#include "host/io/arrays/store.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr std::string_view kBroken = "it is cut off, or is not a MATLAB file";
constexpr std::array<std::string_view, 6> kTypes{"f8", "f4", "i4", "i2", "u2", "u1"};

struct Variable {
  StoredArray array;
  bool is_sparse = false;
  bool is_real = true;
};

std::string_view take(std::string_view& bytes, uint64_t count, uint64_t item_bytes = 1) {
  if (count > bytes.size() / item_bytes) refuse("{}", kBroken);
  return std::exchange(bytes, bytes.substr(count * item_bytes)).substr(0, count * item_bytes);
}

Variable next_variable(std::string_view& bytes, const Owner& owner) {
  std::array<uint32_t, 5> header{};
  std::memcpy(header.data(), take(bytes, sizeof header).data(), sizeof header);
  // The first number's decimal digits are the byte order, a zero, the type and the class.
  const bool big_endian = header[0] > 99;
  for (uint32_t& number : header) number = big_endian ? __builtin_bswap32(number) : number;
  const auto [code, rows, cols, is_complex, name_length] = header;
  if (code / 100 != (big_endian ? 10 : 0) || code / 10 % 10 >= kTypes.size() || code % 10 > 2 || is_complex > 1)
    refuse("{}", kBroken);
  const std::string_view name = take(bytes, name_length);
  const std::string type(kTypes[code / 10 % 10]);
  const std::string_view values = take(bytes, uint64_t{rows} * cols, (type[1] - '0') * (1 + uint64_t{is_complex}));
  const bool is_sparse = code % 10 == 2;
  return {{type,
           big_endian,
           true,
           {rows, cols},
           source_in_memory(printable(name.substr(0, name.find('\0'))), values, owner)},
          is_sparse,
          is_complex == 0 && code % 10 != 1 && (!is_sparse || (cols == 3 && rows > 0))};
}

// One of the arrays that SciPy would save for this sparse matrix.
StoredArray sparse_part(StoredArray table, std::string_view part) {
  table.column_major = false;
  const Array<double> cells = read_values<double>(table);
  const auto column = [&, rows = table.shape[0]](int64_t at) { return cells.values.subspan(at * rows, rows); };
  if (part == ".shape") return array_of("f8", std::vector{column(0).back(), column(1).back()}, table.data.name);
  const std::span<const double> stored = column(part == ".row" ? 0 : part == ".col" ? 1 : 2);
  std::vector<double> values(stored.begin(), stored.end() - 1);
  for (double& value : values) value -= part == ".data" ? 0 : 1;
  return array_of("f8", std::move(values), table.data.name);
}

}  // namespace

ArrayStore open_matlab4(const File& file) {
  ArrayStore store{.format = "MATLAB file"};
  std::map<std::string, Variable> variables;
  for (std::string_view bytes = file.bytes; !bytes.empty();) {
    const Variable variable = next_variable(bytes, file.owner);
    const std::string& name = variable.array.data.name;
    if (name.find('.') != std::string::npos || !variables.emplace(name, variable).second) continue;
    if (!variable.is_sparse) store.names.push_back(name);
    for (const char* part : {".row", ".col", ".data", ".shape"}) {
      if (variable.is_sparse) store.names.push_back(name + part);
    }
  }
  if (variables.empty()) refuse("{}", kBroken);
  store.open = [variables](const std::string& full_name) {
    const std::string name = full_name.substr(0, full_name.find('.'));
    const Variable& variable = variables.at(name);
    if (!variable.is_real) refuse("{} is not a matrix of real numbers", name);
    return variable.is_sparse ? sparse_part(variable.array, full_name.substr(name.size())) : variable.array;
  };
  return store;
}

}  // namespace smoothcut::io
