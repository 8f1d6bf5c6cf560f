#include "host/io/numbering.hpp"

#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {

int index_base(std::span<const Key> ids, int64_t rows, std::optional<int> fixed, const Reading& reading) {
  if (!fixed) reading.options_read.insert("--index-base");
  if (!fixed) fixed = reading.sources.index_base;
  if (ids.empty()) return fixed.value_or(0);
  const std::optional<NumberRange> range = number_range(ids, reading.ids);
  if (!range) {
    const Key word = *std::ranges::find_if(ids, [&](Key key) { return !reading.ids.number(key); });
    refuse("one has {} rows without ids, and the other has ids such as {}, which are not row numbers", rows,
           shown(reading.ids.text(word)));
  }
  if (!fixed && range->least > 0 && range->most < rows) {
    refuse("the ids run from {} to {}, so the {} rows may be numbered from 0 or from 1; say which with --index-base",
           range->least, range->most, rows);
  }
  const int base = fixed.value_or(range->least == 0 ? 0 : 1);
  if (range->least < base || range->most - base >= rows) {
    refuse("one has {} rows without ids, numbered from {}, and the other has ids from {} to {}", rows, base,
           range->least, range->most);
  }
  return base;
}

void refuse_rounded_ids(const IdList& ids, const Reading& reading) {
  const std::optional<Key> rounded = rounded_id(ids, reading.ids);
  if (!rounded) return;
  reading.options_read.insert("--allow-unmatched");
  if (reading.sources.allow_unmatched) return;
  refuse(
      "the id {} looks rounded, as by a spreadsheet, so that several nodes may have become one; export the ids as "
      "text, or say --allow-unmatched to take them as they are",
      shown(reading.ids.text(*rounded)));
}

Numbered edges_as_rows(GraphPart& edges, int64_t rows, const Reading& reading) {
  const int base = index_base(edges.ids.keys(), rows, edges.base, reading);
  std::vector<int32_t> places = std::move(edges.ends);
#pragma omp parallel for if (std::ssize(places) > 10 * kParallelItems)
  for (int32_t& end : places) end = static_cast<int32_t>((end >= 0 ? end : *reading.ids.number(end)) - base);
  return {from_entries(rows, rows, places, edges.weights), base};
}

}  // namespace smoothcut::io
