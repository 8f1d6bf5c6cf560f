// One column's cells as the values of its features, and the matrix that those make together.
#pragma once

#include "host/io/columns/cells.hpp"

namespace smoothcut::io {

struct Values {
  Shared<float> numbers;  ///< Rows x width, where NaN is missing.
  /// Or, for each row, a row of `terms`; -1 is missing.
  Shared<int32_t> places;
  SparseMatrix terms;
};

struct FittedColumn {
  ColumnEncoding encoding;  ///< The kind of numbers and vectors is yet to be found, from their values.
  Values values;
  std::string left_out;  ///< If it is, why.
};

FittedColumn fit_column(const Column& column, std::optional<Kind> stated, const EncodingOptions& options);
Values read_column(const Column& column, const ColumnEncoding& encoding, const EncodingOptions& options);

/// `values` are those of the encoding's columns.
Encoded assemble(const Encoding& encoding, std::span<const Values> values, int64_t rows);

/// For each name, the kind that `kinds` states for it. Throws InputError for an entry that names no kind or no column.
std::vector<std::optional<Kind>> stated_kinds(std::span<const std::string> kinds, std::span<const std::string> names);
std::optional<Kind> kind_named(std::string_view name);

/// Makes those that repeat distinct.
std::vector<std::string> distinct_names(std::vector<std::string> names);

}  // namespace smoothcut::io
