// From a table to a matrix of features, by the rules of docs/columns.md. These functions are in the target
// smoothcut::io.
#pragma once

#include <functional>
#include <string_view>

#include "smoothcut/data.hpp"
#include "smoothcut/table.hpp"

namespace smoothcut {

/// "number", "amount" and so on.
std::string_view name_of(Kind kind);

/// What a table's cells leave open.
struct EncodingOptions {
  /// Each is COLUMN=KIND, and a later one wins. A name that ends in * stands for all that start so.
  std::vector<std::string> kinds;
  std::string decimal;  ///< "point" or "comma".
  /// The mark that is likelier, where a column itself does not tell; or 0.
  char likely_decimal = '.';
  std::string date_order;  ///< "dmy" or "mdy".
  /// Names a row in a message. By default it counts from 1.
  std::function<std::string(std::int64_t)> place;
};

/// How one column becomes features.
struct ColumnEncoding {
  /// A vector gives a feature for each entry, a category one for each level, and a text one for each word.
  enum class Form : std::uint8_t { numbers, dates, vectors, levels, words };

  std::string name;
  Form form = Form::numbers;
  Kind kind = Kind::number;
  std::vector<std::string> terms;  ///< The levels or the words.
  std::vector<float> medians;      ///< Otherwise, what stands for a missing value in each of its features.
  bool blank_is_zero = false;      ///< As in a flag that is 1 or nothing.
  char decimal = '.';
  bool day_first = false;
  double first_day = 0;  ///< A date's feature counts days from this one, and this from 1970-01-01.

  bool has_terms() const { return form == Form::levels || form == Form::words; }
  std::int64_t width() const { return std::ssize(terms) + std::ssize(medians); }
  bool operator==(const ColumnEncoding&) const = default;
};

/// What was learned from a table. It is a plain value.
struct Encoding {
  /// In the order of their features: numbers, dates and vectors; then categories; then texts.
  std::vector<ColumnEncoding> columns;
  std::vector<Block> blocks;
  /// Names, and why: "empty", "constant" or "nearly unique".
  std::vector<std::pair<std::string, std::string>> left_out;

  /// Such as age, city=Oslo, title:graph and embedding[3].
  std::vector<std::string> feature_names() const;
  bool operator==(const Encoding&) const = default;
};

/// Numbers in the user's own units, a 1 for a row's level, and the counts of its words.
struct Encoded {
  std::variant<SparseMatrix, DenseMatrix> matrix;  ///< Sparse if there are categories or texts.
  FeatureDescription description;
  std::int64_t missing_values = 0;

  /// It refers to this object.
  FeatureView view() const;
};

/// Columns that share a name are called "x", "x (2)" and so on. These three throw InputError for a cell that does not
/// fit its column, and where the cells leave a doubt that an option must settle.
Encoding fit_encoding(const Table& table, const EncodingOptions& options = {});
/// Finds the columns by their names, and passes over any others. A level or a word that the fit did not see is zero.
Encoded apply_encoding(const Encoding& encoding, const Table& table, const EncodingOptions& options = {});
/// Both, with each cell read once.
std::pair<Encoding, Encoded> encode(const Table& table, const EncodingOptions& options = {});

/// A column's cells as numbers, whether they are stored so or as text. NaN is missing.
std::vector<double> read_numbers(const Column& column, const EncodingOptions& options = {});

std::string to_json(const Encoding& encoding);
/// Throws InputError unless it is what `to_json` gives.
Encoding encoding_from_json(std::string_view json);

/// The blocks that a fit finds in a plain matrix, apart from the columns whose kinds are stated as above. Without
/// names, the columns are called by their numbers from 0.
std::vector<Block> find_blocks(const FeatureView& features, std::span<const std::string> names = {},
                               std::span<const std::string> kinds = {});

}  // namespace smoothcut
