// A table in memory, as the CSV file that the readers are shown.
#pragma once

#include "host/io/file.hpp"
#include "tools/python/bindings/bindings.hpp"

namespace smoothcut::python {

template <class T>
using Cells = nb::ndarray<const T, nb::ndim<1>, nb::device::cpu>;

struct Column {
  std::string name;
  std::variant<Cells<int64_t>, Cells<float>, Cells<double>> cells;  ///< NaN is missing.
  std::optional<std::vector<std::string>> texts;  ///< If given, the cells are places in it, and -1 is missing.
};

/// Writing and parsing numbers would take most of a large table's time. So below the rows that settle the layout, a
/// column of features that has fractions is left empty, and its numbers are handed over as they are.
class TableText {
 public:
  /// What `file` throws if a column that was left empty is wanted as text. The next `file` has it.
  struct NeedsMoreText {};

  TableText(const std::vector<Column>& columns, bool are_features);

  io::File file(const std::filesystem::path& path);

 private:
  bool leaves_out(size_t column, int64_t row) const;
  void append_row(std::string& out, int64_t row) const;
  void fill_numbers(std::span<const size_t> which, std::span<float> numbers);

  const std::vector<Column>& columns_;
  int64_t rows_;
  std::vector<bool> is_bypassed_;
};

}  // namespace smoothcut::python
