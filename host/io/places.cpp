#include "smoothcut/places.hpp"

#include "host/io/layout.hpp"
#include "host/io/layout_names.hpp"
#include "host/io/words.hpp"

namespace smoothcut {

Places find_places(const PlaceColumns& columns) {
  const Sources sources{.coordinates = columns.coordinates, .batch = columns.batch};
  io::Reading reading(sources, 0);
  reading.has_edges = columns.has_edges;
  reading.edges_are_spatial = columns.edges_are_spatial;
  io::LayoutSource source;
  for (const PlaceColumns::Entry& entry : columns.entries)
    source.entries.push_back({entry.name, entry.is_open, entry.may_be_batch});
  source.require = [&](const io::Given& given) -> size_t {
    const auto found = std::ranges::find(columns.entries, given.value, &PlaceColumns::Entry::name);
    if (found == columns.entries.end())
      refuse("there is no column {}, which {} names", io::shown(given.value), given.option);
    return found - columns.entries.begin();
  };
  source.read = [&](std::span<const size_t> entries) {
    Table table;
    for (const size_t entry : entries) table.columns.push_back(columns.read(entry));
    validate(table);
    return table.columns;
  };
  io::LayoutChoice choice = io::read_layout(source, reading);
  Places places{std::move(choice.part.coordinates), std::move(choice.part.batches), {}, reading.counts, reading.notes};
  places.batch_names = std::move(choice.part.batch_names);
  for (const io::LayoutRole role : choice.roles) places.roles.push_back(static_cast<int>(role));
  return places;
}

bool names_a_sample(std::string_view column) { return io::is_sample_name(column, true); }

}  // namespace smoothcut
