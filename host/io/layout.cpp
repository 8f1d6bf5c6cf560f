#include "host/io/layout.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "host/io/captions.hpp"
#include "host/io/layout_names.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr int32_t kMissing = -1;

// A column's distinct values, numbered as they first appear.
struct Levels {
  std::vector<int32_t> of_row;
  int32_t count = 0;

  template <class KeyOf>
  Levels(int64_t rows, const KeyOf& key_of) : of_row(rows) {
    std::unordered_map<typename decltype(key_of(0))::value_type, int32_t> known;
    for (int64_t row = 0; row < rows; ++row) {
      const auto key = key_of(row);
      of_row[row] = key ? known.try_emplace(*key, known.size()).first->second : kMissing;
    }
    count = static_cast<int32_t>(known.size());
  }
};

Levels levels_of(const Column& column) {
  return {column.rows(), [&](int64_t row) {
            const std::string text = column.text(row);
            // 1 and 1.0 are one slide.
            const std::optional<int64_t> whole =
                text.starts_with('0') && !text.starts_with("0.") ? std::nullopt : to_whole(text);
            return is_missing(text) ? std::nullopt : std::optional(whole ? std::to_string(*whole) : text);
          }};
}

// The levels of the pairs.
Levels crossed(const std::vector<int32_t>& first, const std::vector<int32_t>& second) {
  return {std::ssize(first),
          [&](int64_t row) { return std::optional((int64_t{first[row]} + 1) << 32U | (int64_t{second[row]} + 1)); }};
}

// The pairs of rows that share a level.
double equal_pairs(const Levels& levels) {
  std::vector<double> sizes(levels.count + 1);
  double pairs = 0;
  for (const int32_t level : levels.of_row) pairs += sizes[level + 1]++;
  return pairs;
}

class LayoutReader {
 public:
  LayoutReader(const LayoutSource& source, Reading& reading)
      : source_(source), reading_(reading), choice_{.roles = std::vector<LayoutRole>(source.entries.size())} {}

  LayoutChoice read() && {
    const Sources& sources = reading_.sources;
    if (!says_none(sources.coordinates)) settle_coordinates(sources.coordinates);
    if (!says_none(sources.batch)) settle_batches(sources.batch);
    return std::move(choice_);
  }

 private:
  const std::string& name(size_t entry) const { return source_.entries[entry].name; }
  bool has_places() const { return !choice_.part.coordinates.empty(); }

  std::vector<Column> take(std::span<const std::string> names, std::string_view option, LayoutRole role) {
    std::vector<size_t> entries;
    for (const std::string& given : names) {
      const size_t entry = entries.emplace_back(source_.require({given, option}));
      if (choice_.roles[entry] == role || choice_.roles[entry] == LayoutRole::coordinate)
        refuse("{} is given two roles", shown(name(entry)));
      choice_.roles[entry] = role;
    }
    return source_.read(entries);
  }

  std::vector<size_t> named_like_coordinates() const {
    std::vector<std::string> names;
    names.reserve(source_.entries.size());
    for (const LayoutSource::Entry& entry : source_.entries) names.push_back(entry.is_open ? entry.name : "");
    return coordinate_names(names);
  }

  void settle_coordinates(const std::vector<std::string>& given) {
    if (reading_.has_edges) return;
    const std::vector<size_t> suspects = named_like_coordinates();
    if (given.empty()) {
      if (suspects.empty()) return;
      std::vector<std::string> names;
      for (const size_t entry : first_coordinates(suspects)) names.push_back(printable(name(entry)));
      refuse(
          "there is no graph, and {0} may say where the rows are; say --coordinates {0} to link rows by their places, "
          "or --coordinates none to link them by their features",
          fmt::join(names, ","));
    }
    read_coordinates(take(given, "--coordinates", LayoutRole::coordinate));
    // The same places in other units would make clusters compact, whatever the tissue is.
    for (const size_t entry : suspects) {
      if (choice_.roles[entry] == LayoutRole::none) choice_.roles[entry] = LayoutRole::other_coordinate;
    }
  }

  // Of several sets, the one that comes first.
  std::vector<size_t> first_coordinates(std::span<const size_t> suspects) const {
    std::vector<size_t> first;
    for (const size_t entry : suspects) {
      if (are_of_one_set(name(entry), name(suspects.front()))) first.push_back(entry);
    }
    return first;
  }

  void read_coordinates(const std::vector<Column>& columns) {
    const auto width_of = [](const Column& column) {
      const auto* vectors = std::get_if<Column::Vectors>(&column.cells);
      return vectors == nullptr ? 1 : vectors->width;
    };
    const int64_t axes = std::transform_reduce(columns.begin(), columns.end(), int64_t{0}, std::plus(), width_of);
    if (axes != 2 && axes != 3)
      refuse("--coordinates names {} numbers for each row, and two or three are needed", axes);
    rows_ = columns.front().rows();
    std::vector<double>& all = choice_.part.coordinates;
    all.reserve(rows_ * axes);
    for (int64_t row = 0; row < rows_; ++row) {
      for (const Column& column : columns) {
        for (int64_t axis = 0; axis < width_of(column); ++axis) {
          all.push_back(number_in(column, row, axis));
          if (!std::isfinite(all.back()))
            refuse("the coordinate {} is missing or no finite number for {}", shown(column.name), nth(row));
        }
      }
    }
  }

  double number_in(const Column& column, int64_t row, int64_t axis) const {
    if (const auto* vectors = std::get_if<Column::Vectors>(&column.cells))
      return vectors->values[row * vectors->width + axis];
    if (!std::holds_alternative<Column::Texts>(column.cells)) return column.number(row);
    return to_number(column.text(row), source_.decimal).value_or(NAN);
  }

  static std::string nth(int64_t row) { return fmt::format("row {} (counting from 0)", row); }

  void settle_batches(std::vector<std::string> given) {
    // Squidpy's name for the slide says so beyond doubt.
    const auto library = std::ranges::find(source_.entries, "library_id", &LayoutSource::Entry::name);
    if (given.empty() && is_tissue() && library != source_.entries.end() && library->may_be_batch) {
      given = {library->name};
      reading_.notes.emplace_back("'library_id' is taken for the slides; --batch none says that there is only one");
    }
    if (!given.empty()) read_batches(take(given, "--batch", LayoutRole::batch));
    if (given.empty() && (is_tissue() || !reading_.has_edges)) refuse_named_samples();
    if (has_places()) refuse_stacked_slides(given);
  }

  bool is_tissue() const { return has_places() || reading_.edges_are_spatial; }

  void read_batches(const std::vector<Column>& columns) {
    std::vector<int32_t>& batches = choice_.part.batches;
    for (const Column& column : columns) {
      Levels levels = levels_of(column);
      if (const auto gap = std::ranges::find(levels.of_row, kMissing); gap != levels.of_row.end())
        refuse("{} names no batch for {}", shown(column.name), nth(gap - levels.of_row.begin()));
      if (!batches.empty()) levels = crossed(batches, levels.of_row);
      if (levels.count > kMostBatches || (levels.count > 9 && 2 * int64_t{levels.count} > column.rows())) {
        refuse("--batch gives {} batches of {} rows, which is too many; it names the samples or slides", levels.count,
               column.rows());
      }
      batches = std::move(levels.of_row);
    }
    choice_.part.batch_names = batch_names(columns, batches);
  }

  // Calls `visit(entry, levels)` for those with the test's name that divide the rows into a few groups.
  template <class Test, class Visit>
  void for_each_grouping(const Test& test, const Visit& visit) const {
    std::vector<size_t> entries;
    for (size_t entry = 0; entry < source_.entries.size(); ++entry) {
      const LayoutSource::Entry& each = source_.entries[entry];
      if (choice_.roles[entry] == LayoutRole::none && each.may_be_batch && (each.is_open || is_tissue()) &&
          test(each.name))
        entries.push_back(entry);
    }
    if (entries.empty()) return;
    const std::vector<Column> columns = source_.read(entries);
    for (size_t index = 0; index < entries.size(); ++index) {
      if (has_places() && columns[index].rows() != rows_) continue;
      const Levels levels = levels_of(columns[index]);
      if (levels.count > 1 && 4 * int64_t{levels.count} <= columns[index].rows()) visit(entries[index], levels);
    }
  }

  void refuse_named_samples() const {
    for_each_grouping([&](const std::string& text) { return is_sample_name(text, is_tissue()); },
                      [&](size_t entry, const Levels& levels) {
                        refuse(
                            "{0} has {1} values, and may name samples or slides; say --batch {2} if it does, or "
                            "--batch none",
                            shown(name(entry)), levels.count, printable(name(entry)));
                      });
  }

  // Any column with many values parts most rows that lie on one spot. One of slides parts far more than chance would.
  void refuse_stacked_slides(std::vector<std::string> given) {
    const std::vector<double>& all = choice_.part.coordinates;
    const size_t bytes = all.size() / rows_ * sizeof(double);
    Levels spots(rows_, [&](int64_t row) {
      return std::optional(std::string_view(reinterpret_cast<const char*>(all.data()) + row * bytes, bytes));
    });
    if (!choice_.part.batches.empty()) spots = crossed(spots.of_row, choice_.part.batches);
    const double repeats = equal_pairs(spots);
    if (repeats == 0) return;
    const double all_pairs = static_cast<double>(rows_) * static_cast<double>(rows_ - 1) / 2;
    std::map<std::pair<double, int32_t>, size_t> suspects;  // The best first.
    for_each_grouping(std::not_fn(is_kind_name), [&](size_t entry, const Levels& levels) {
      const double by_chance = repeats * equal_pairs(levels) / all_pairs;
      const double left = equal_pairs(crossed(spots.of_row, levels.of_row));
      if (by_chance >= 5 && left <= by_chance / 10) suspects.try_emplace({left, levels.count}, entry);
    });
    if (!suspects.empty()) {
      const std::string& best = given.emplace_back(printable(name(suspects.begin()->second)));
      refuse(
          "{} rows lie where others do, and {} tells them apart, as if it named slides; say --batch {} if it does, or "
          "--batch none",
          rows_ - spots.count, shown(best), fmt::join(given, ","));
    }
    reading_.count("repeated_coordinates", rows_ - spots.count,
                   fmt::format("{} rows lie where others do; if they are on other slides, name those with --batch",
                               rows_ - spots.count));
  }

  const LayoutSource& source_;
  Reading& reading_;
  LayoutChoice choice_;
  int64_t rows_ = 0;  // Of the coordinates.
};

}  // namespace

bool says_none(std::span<const std::string> names) { return names.size() == 1 && names.front() == "none"; }

LayoutChoice read_layout(const LayoutSource& source, Reading& reading) {
  reading.read_layout = true;
  return LayoutReader(source, reading).read();
}

}  // namespace smoothcut::io
