// A table of typed columns. Readers of files and the Python package fill it, and encoding.hpp turns it into features.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace smoothcut {

/// An array that never changes, so that copies share it.
template <class T>
class Shared : public std::span<const T> {
 public:
  Shared() = default;
  Shared(std::vector<T> items) : Shared(std::make_shared<const std::vector<T>>(std::move(items))) {}
  /// Items that stay where they are, for as long as `owner` lives.
  Shared(std::span<const T> items, std::shared_ptr<const void> owner)
      : std::span<const T>(items), owner_(std::move(owner)) {}

 private:
  explicit Shared(const std::shared_ptr<const std::vector<T>>& items) : Shared(*items, items) {}

  std::shared_ptr<const void> owner_;
};

struct Column {
  /// NaN is missing.
  using Floats = Shared<float>;
  using Doubles = Shared<double>;
  /// Also for true and false, as 1 and 0.
  using Integers = Shared<std::int64_t>;
  static constexpr std::int64_t kNoInteger = std::numeric_limits<std::int64_t>::min();

  /// UTF-8. What the cells say is read as in a text file: they may be numbers, dates, vectors or free text.
  struct Texts {
    Shared<std::int32_t> places;  ///< For each row, a place in `values`, or -1 if it is missing.
    Shared<std::string> values;   ///< They may repeat, and need not all be used.
    bool are_levels = false;      ///< Whether the source calls it a category, which it then is even if of digits.
  };
  struct Times {
    Shared<double> seconds;  ///< Since 1970 began, or since midnight. NaN is missing.
  };
  struct Vectors {
    std::int64_t width = 1;
    Shared<float> values;  ///< One row after another. NaN is missing.
  };

  std::string name;
  std::variant<Floats, Doubles, Integers, Texts, Times, Vectors> cells;

  std::int64_t rows() const;
  /// NaN if it is missing, text or a vector.
  double number(std::int64_t row) const;
  /// Empty if it is missing. A whole number has no point, and any other all the digits that tell it apart.
  std::string text(std::int64_t row) const;
  /// Row i of the result is row `chosen[i]`, or missing if that is -1.
  Column take(std::span<const std::int32_t> chosen) const;
};

struct Table {
  std::vector<Column> columns;

  std::int64_t rows() const { return columns.empty() ? 0 : columns.front().rows(); }
};

/// Throws InputError unless the columns are of one length, and all places are those of values.
void validate(const Table& table);

}  // namespace smoothcut
