// Parquet, and Arrow's file (Feather 2) and stream formats.
#include <omp.h>

#include <algorithm>

#include "host/core/module.hpp"
#include "host/core/refuse.hpp"
#include "host/io/arrow/module.hpp"
#include "host/io/typed/arrow_stream.hpp"
#include "host/io/typed/readers.hpp"
#include "host/io/words.hpp"
#include "smoothcut/io.hpp"

namespace smoothcut::io {
namespace {

const columnar::Module& arrow() {
  return load_module<columnar::Module, Error>(
      columnar::kModuleFile, columnar::kModuleSymbol,
      "the module for Parquet and Arrow, which pip installs with 'smoothcut[parquet]',");
}

// pandas saves an index without a name as a last column. In a text file it is the first, and has no name.
void bring_index_forward(std::vector<Column>& columns) {
  const auto index = std::ranges::find(columns, "__index_level_0__", &Column::name);
  if (index == columns.end()) return;
  index->name.clear();
  std::rotate(columns.begin(), index, index + 1);
}

Source open_parts(const std::filesystem::path& path, const std::vector<File>& files) {
  struct Memory {
    std::vector<File> files;
    Owner arrows;
  };
  const auto memory = std::make_shared<Memory>(files);
  std::vector<std::string_view> bytes;
  size_t room = 0;
  for (const File& file : files) {
    bytes.push_back(file.bytes);
    room += room_of(file);
  }
  room = std::min(room, room_of({}));
  ArrowStream stream{};
  const std::string problem = arrow().read({bytes, omp_get_max_threads(), room}, &stream, memory->arrows);
  if (problem.starts_with("Out of memory")) refuse("it unpacks to more than the limit of {} bytes for this file", room);
  if (!problem.empty()) refuse("it is damaged or cut off, or is neither Parquet nor Arrow: {}", printable(problem));
  auto [table, left_out] = read_arrow_stream(stream, memory, room);
  bring_index_forward(table.columns);
  File result = files.front();
  result.table = std::make_shared<const smoothcut::Table>(std::move(table));
  return {.path = path,
          .file = result,
          .format = bytes.front().starts_with("PAR1") ? "Parquet" : "Arrow",
          .left_out = left_out};
}

}  // namespace

bool is_columnar(const File& file) {
  const std::string_view bytes = file.bytes;
  // PAR1 is also a gene.
  return (bytes.starts_with("PAR1") && bytes.ends_with("PAR1") && bytes.find('\0') != std::string_view::npos) ||
         bytes.starts_with(std::string_view("ARROW1\0", 7)) || bytes.starts_with("\xff\xff\xff\xff") ||
         is_among(file.extension(), ".parquet .arrow .arrows .feather");
}

Source open_columnar(const File& file) { return open_parts(file.path, {file}); }

Source open_columnar_parts(const Folder& folder, const std::vector<std::string>& names) {
  // Dask's part.10 comes after its part.9.
  std::vector<std::string> sorted = names;
  std::ranges::stable_sort(sorted, {}, &std::string::size);
  std::vector<File> files(sorted.size());
  std::ranges::transform(sorted, files.begin(), folder.open);
  return open_parts(folder.path, files);
}

}  // namespace smoothcut::io

void smoothcut::write_parquet(std::ostream& out, const Table& table) {
  validate(table);
  std::string bytes;
  if (const std::string problem = io::arrow().write_parquet(table, bytes); !problem.empty())
    throw Error("cannot write Parquet: " + problem);
  out << bytes;
}
