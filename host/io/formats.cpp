#include "host/io/formats.hpp"

#include "host/core/refuse.hpp"
#include "host/io/arrays/npz.hpp"
#include "host/io/converted.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

enum class Format : std::uint8_t { table, json, matrix_market, npy, npz, matlab };

char first_letter(std::string_view bytes) {
  const size_t at = bytes.substr(0, 256).find_first_not_of("\xef\xbb\xbf \t\r\n");
  return at == std::string_view::npos ? '\0' : bytes[at];
}

Format format_of(const File& file) {
  const std::string_view bytes = file.bytes;
  const std::string extension = file.extension();
  if (file.table) return Format::table;
  if (is_npy(bytes)) return Format::npy;
  if (bytes.starts_with("PK\3\4")) return Format::npz;
  if (bytes.starts_with("MATLAB ") && bytes.substr(0, 32).find("MAT-file") != std::string_view::npos)
    return Format::matlab;
  if (is_matrix_market(bytes)) return Format::matrix_market;
  // With these names and no signature, a file is broken, and its own reader can best say how.
  if (extension == ".npy") return Format::npy;
  if (extension == ".npz") return Format::npz;
  if (extension == ".mat") return Format::matlab;
  if (extension == ".json" || bytes.starts_with("{\"") || bytes.starts_with("{\n")) return Format::json;
  return Format::table;
}

// Formats that people try, and that would get a puzzling message as tables.
void refuse_other_formats(const File& file) {
  const std::string_view bytes = file.bytes;
  if (bytes.size() > 262 && bytes.substr(257, 5) == "ustar")
    refuse("it is a tar archive; unpack it, and name its folder");
  if (bytes.starts_with("\x89HDF") || is_among(file.extension(), ".graphml .gexf .gml .parquet .pkl .pickle .pt") ||
      (first_letter(bytes) == '<' && bytes.substr(0, 256).find("<?xml") != std::string_view::npos)) {
    refuse("its format is not read here; load it in Python, and pass it to the smoothcut package");
  }
  if (file.extension() == ".mtx") refuse("it does not start with Matrix Market's banner, %%MatrixMarket");
  if (bytes.empty()) refuse("it is empty");
}

Parts from_matrix(const Matrix& matrix, Role role, Reading& reading) {
  if (role == Role::graph) return {.graph = graph_of(matrix)};
  if (role == Role::labels) return {.labels = labels_of(matrix, reading.ids)};
  return {.features = FeaturePart{reading.sources.transpose_features ? transposed(matrix) : matrix}};
}

Parts read_file(const File& file, Role role, const LabelOptions& labels, Reading& reading) {
  switch (format_of(file)) {
    case Format::npy:
      return read_arrays(open_npy_file(file), role, reading);
    case Format::npz:
      return read_arrays(open_npz(file), role, reading);
    case Format::matlab:
      return read_arrays(open_matlab(file), role, reading);
    case Format::matrix_market:
      return from_matrix(read_matrix_market(file, reading), role, reading);
    case Format::json:
      if (role == Role::graph) refuse("JSON can hold features or labels, but not the graph");
      if (role == Role::labels) return {.labels = read_json_labels(file, reading)};
      return {.features = read_json_features(file, reading)};
    case Format::table:
      break;
  }
  if (!file.table) refuse_other_formats(file);
  if (role == Role::graph) return {.graph = read_edge_list(file, reading)};
  if (role == Role::labels) return {.labels = read_label_table(file, labels, reading)};
  if (reading.sources.transpose_features) refuse("--transpose-features is for matrices, and this is a table");
  return read_feature_text(file, reading);
}

Parts read_folder(const fs::path& folder, Role role, Reading& reading) {
  for (const fs::path& raw : {folder, folder / "raw"}) {
    if (is_ogb_folder(raw)) return read_ogb_folder(raw, role, reading);
  }
  const ArrayStore store = open_npy_folder(folder);
  if (is_converted(store)) return read_converted(folder, store, role, reading);
  if (store.names.empty())
    refuse("it is a folder with no .npy arrays, no LINQS pair and no Open Graph Benchmark files");
  return read_arrays(store, role, reading);
}

}  // namespace

std::optional<std::string_view> Source::text() const {
  return file && format_of(*file) <= Format::json ? std::optional(file->bytes) : std::nullopt;
}

Source open_source(const fs::path& path) {
  if (std::error_code unknown; fs::is_directory(path, unknown)) return {path};
  return {path, in_file(path, [&] { return load_file(path); })};
}

Sources resolve_linqs_folder(Sources sources) {
  std::vector<fs::path> cites;
  std::vector<fs::path> contents;
  std::error_code unknown;
  for (const fs::directory_entry& entry : fs::directory_iterator(sources.graph, unknown)) {
    const std::string extension = File{entry.path()}.extension();
    if (extension == ".cites") cites.push_back(entry.path());
    if (extension == ".content") contents.push_back(entry.path());
  }
  if (cites.size() > 1)
    refuse("cannot use {}: it holds {} graphs; name one .cites file", sources.graph.string(), cites.size());
  if (cites.size() != 1 || contents.size() != 1) return sources;
  sources.graph = cites.front();
  if (sources.features.empty()) sources.features = contents.front();
  return sources;
}

Parts read_source(const Source& source, Role role, const LabelOptions& labels, Reading& reading) {
  reading.files.push_back({printable(source.path.string())});
  return in_file(source.path, [&] {
    Parts parts;
    try {
      parts = source.file ? read_file(*source.file, role, labels, reading) : read_folder(source.path, role, reading);
    } catch (const fs::filesystem_error& error) {
      refuse("{}", error.code().message());
    }
    if (role == Role::features && !parts.features) refuse("it has no features");
    if (role == Role::labels && !parts.labels) refuse("it has no labels");
    if (parts.graph) check_utf8(parts.graph->ids, reading.ids);
    if (parts.features) check_utf8(parts.features->ids, reading.ids);
    if (parts.labels) check_utf8(parts.labels->ids, reading.ids);
    if (parts.graph) reading.note_lookalikes(parts.graph->ids);
    if (parts.labels) reading.note_lookalikes(IdList(parts.labels->classes));
    return parts;
  });
}

}  // namespace smoothcut::io
