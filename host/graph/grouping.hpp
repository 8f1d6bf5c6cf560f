// Rows sorted by a label, on the device.
#pragma once

#include "kernels/buffer.hpp"

namespace smoothcut {

class Grouping {
 public:
  Grouping() = default;
  /// `labels` are below `groups`, and are those of `rows`, or else of the rows from 0. A group keeps their order.
  Grouping(Backend& backend, const int32_t* labels, int64_t count, int64_t groups, const int32_t* rows = nullptr)
      : offsets_(backend, groups + 1), rows_(backend, count) {
    const Buffer<int64_t> one_each(backend, count + 1);
    backend.for_each(count + 1, ops::OneEntryEach{one_each.data()});
    backend.transpose({{count, groups, count, one_each.data(), labels}, offsets_.data(), rows_.data(), nullptr});
    if (rows != nullptr) backend.for_each(count, ops::LookUpRows{rows, rows_.data()});
  }

  const Buffer<int32_t>& rows() const { return rows_; }
  RowGroups view() const { return {rows_.size(), rows_.data(), offsets_.data(), offsets_.size() - 1}; }
  /// It waits for the device.
  RowGroups first_groups(int64_t groups) const {
    return {offsets_.download(groups, 1).front(), rows_.data(), offsets_.data(), groups};
  }

  static int64_t held_bytes(int64_t count, int64_t groups) { return 4 * count + 8 * (groups + 1); }
  /// While it is made: the offsets, and the CPU's counters or the keys of a GPU's sort.
  static int64_t peak_bytes(int64_t count, int64_t groups) {
    return held_bytes(count, groups) + 28 * count + 8 * groups + (int64_t{1} << 16);
  }

 private:
  Buffer<int64_t> offsets_;
  Buffer<int32_t> rows_;
};

}  // namespace smoothcut
