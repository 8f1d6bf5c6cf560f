// Each column is read by itself. Then its numbers get their kinds as those of a plain matrix do.
#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/refuse.hpp"
#include "host/features/kinds.hpp"
#include "host/io/columns/values.hpp"
#include "host/io/words.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

using Form = ColumnEncoding::Form;

struct Fitted {
  Encoding encoding;
  std::vector<io::Values> values;
  std::vector<std::optional<Kind>> stated;
};

std::vector<std::string> checked_names(const Table& table, const EncodingOptions& options) {
  validate(table);
  if (table.rows() > kMaxExtent) refuse("it has more than {} rows", kMaxExtent);
  if (!options.decimal.empty() && !io::is_among(options.decimal, "point comma"))
    refuse("there is no decimal mark {}", io::shown(options.decimal));
  if (!options.date_order.empty() && !io::is_among(options.date_order, "dmy mdy"))
    refuse("--date-order is {}, and must be dmy or mdy", io::shown(options.date_order));
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(io::printable(column.name));
  return io::distinct_names(std::move(names));
}

// Of the features of the listed columns.
std::vector<Membership> kinds_among(const Fitted& fitted, std::span<const size_t> which, int64_t rows) {
  std::vector<std::optional<Kind>> stated;
  for (const size_t at : which) stated.insert(stated.end(), fitted.encoding.columns[at].width(), fitted.stated[at]);
  const std::vector<int32_t> chosen = rows_to_sample(rows, {}, std::ssize(stated));
  RowSample sample{{.cols = std::ssize(chosen)}};
  SparseMatrix& columns = sample.columns;
  for (const size_t at : which) {
    for (int64_t j = 0, width = fitted.encoding.columns[at].width(); j < width; ++j) {
      int32_t& missing = sample.missing.emplace_back();
      for (int32_t place = 0; place < sample.size(); ++place) {
        const float value = fitted.values[at].numbers[chosen[place] * width + j];
        missing += std::isnan(value) ? 1 : 0;
        if (value == 0 || std::isnan(value)) continue;
        columns.indices.push_back(place);
        columns.values.push_back(value);
      }
      columns.offsets.push_back(std::ssize(columns.values));
    }
  }
  return find_kinds(sample, stated);
}

// Columns of numbers may be alike wherever they stand. A vector's entries are compared only with each other.
void settle_blocks(Fitted& fitted, int64_t rows) {
  std::vector<ColumnEncoding>& columns = fitted.encoding.columns;
  std::vector<size_t> numbers;
  for (size_t at = 0; at < columns.size(); ++at) {
    if (columns[at].form == Form::numbers) numbers.push_back(at);
  }
  const std::vector<Membership> of_numbers = kinds_among(fitted, numbers, rows);
  auto next = of_numbers.begin();
  int wholes = 0;
  for (const Membership& member : of_numbers) wholes = std::max(wholes, member.whole + 1);

  std::vector<Membership> members;
  std::vector<size_t> owners;
  for (size_t at = 0; at < columns.size() && !columns[at].has_terms(); ++at) {
    ColumnEncoding& column = columns[at];
    if (column.form == Form::vectors) {
      const int first = wholes;
      for (const auto [kind, whole] : kinds_among(fitted, std::array{at}, rows)) {
        members.push_back({kind, whole < 0 ? whole : first + whole});
        wholes = std::max(wholes, first + whole + 1);
      }
    } else {
      members.push_back(column.form == Form::numbers ? *next++ : Membership{Kind::date});
    }
    column.kind = column.form == Form::vectors ? Kind::vector : members.back().kind;
    owners.resize(members.size(), at);
  }

  std::vector<Block>& blocks = fitted.encoding.blocks = blocks_of(members, fitted.encoding.feature_names());
  for (Block& block : blocks) {
    const ColumnEncoding& owner = columns[owners[block.first]];
    if (owner.form == Form::vectors && owner.width() == block.width) block.name = owner.name;
  }
  int64_t first = std::ssize(members);
  for (const ColumnEncoding& column : columns) {
    if (column.has_terms())
      blocks.push_back({column.name, column.kind, std::exchange(first, first + column.width()), column.width()});
  }
}

Fitted fit(const Table& table, const EncodingOptions& options) {
  const std::vector<std::string> names = checked_names(table, options);
  const std::vector<std::optional<Kind>> stated = io::stated_kinds(options.kinds, names);
  Fitted fitted;
  std::vector<std::pair<io::FittedColumn, std::optional<Kind>>> kept;
  for (size_t at = 0; at < names.size(); ++at) {
    io::FittedColumn column = io::fit_column({names[at], table.columns[at].cells}, stated[at], options);
    if (column.left_out.empty()) {
      kept.emplace_back(std::move(column), stated[at]);
    } else {
      fitted.encoding.left_out.emplace_back(names[at], column.left_out);
    }
  }
  std::ranges::stable_sort(kept, {},
                           [](const auto& entry) { return std::max(entry.first.encoding.form, Form::vectors); });
  for (auto& [column, kind] : kept) {
    fitted.encoding.columns.push_back(std::move(column.encoding));
    fitted.values.push_back(std::move(column.values));
    fitted.stated.push_back(kind);
  }
  settle_blocks(fitted, table.rows());
  return fitted;
}

}  // namespace

std::vector<std::string> Encoding::feature_names() const {
  std::vector<std::string> names;
  for (const ColumnEncoding& column : columns) {
    for (const std::string& term : column.terms)
      names.push_back(column.name + (column.form == Form::words ? ':' : '=') + term);
    for (size_t j = 0; j < column.medians.size(); ++j)
      names.push_back(column.form == Form::vectors ? fmt::format("{}[{}]", column.name, j) : column.name);
  }
  return names;
}

FeatureView Encoded::view() const {
  return std::visit(
      [&](const auto& stored) -> FeatureView {
        auto seen = stored.view();
        seen.description = &description;
        return seen;
      },
      matrix);
}

Encoding fit_encoding(const Table& table, const EncodingOptions& options) { return fit(table, options).encoding; }

std::pair<Encoding, Encoded> encode(const Table& table, const EncodingOptions& options) {
  Fitted fitted = fit(table, options);
  Encoded encoded = io::assemble(fitted.encoding, fitted.values, table.rows());
  return {std::move(fitted.encoding), std::move(encoded)};
}

Encoded apply_encoding(const Encoding& encoding, const Table& table, const EncodingOptions& options) {
  std::vector<std::string> wanted(encoding.columns.size());
  std::ranges::transform(encoding.columns, wanted.begin(), &ColumnEncoding::name);
  const std::vector<int32_t> places = io::match_names(wanted, checked_names(table, options));
  std::vector<io::Values> values;
  for (size_t at = 0; at < wanted.size(); ++at) {
    if (places[at] < 0) refuse("it has no column {}, which the fit had", io::shown(wanted[at]));
    values.push_back(io::read_column(table.columns[places[at]], encoding.columns[at], options));
  }
  return io::assemble(encoding, values, table.rows());
}

}  // namespace smoothcut
