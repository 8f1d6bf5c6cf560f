#include "host/io/formats.hpp"

#include "host/core/refuse.hpp"
#include "host/io/arrays/hdf5_file.hpp"
#include "host/io/arrays/npz.hpp"
#include "host/io/cells/readers.hpp"
#include "host/io/converted.hpp"
#include "host/io/kinds.hpp"
#include "host/io/numbering.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

enum class Format : std::uint8_t { table, json, sif, matrix_market, npy, npz, matlab, matlab4, hdf5 };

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
  if (is_hdf5(bytes)) return Format::hdf5;
  if (is_matrix_market(bytes)) return Format::matrix_market;
  // With these names and no signature, a file is broken, and its own reader can best say how.
  if (extension == ".npy") return Format::npy;
  if (extension == ".npz") return Format::npz;
  if (extension == ".mat") return bytes.substr(0, 4).find('\0') < 4 ? Format::matlab4 : Format::matlab;
  if (extension == ".h5ad") return Format::hdf5;
  if (extension == ".sif") return Format::sif;
  if (extension == ".json" || bytes.starts_with("{\"") || bytes.starts_with("{\n")) return Format::json;
  return Format::table;
}

// Formats that people try, and that would get a puzzling message as tables.
void refuse_other_formats(const File& file) {
  const std::string_view bytes = file.bytes;
  if (is_among(file.extension(), ".gexf .gml .pkl .pickle .pt") ||
      (first_letter(bytes) == '<' && bytes.substr(0, 256).find("<?xml") != std::string_view::npos)) {
    refuse("its format is not read here; load it in Python, and pass it to the smoothcut package");
  }
  if (file.extension() == ".mtx") refuse("it does not start with Matrix Market's banner, %%MatrixMarket");
  if (bytes.empty()) refuse("it is empty");
}

Parts from_matrix(const Matrix& matrix, Role role, Reading& reading) {
  if (role == Role::graph) return {.graph = graph_of(matrix)};
  if (role == Role::labels) return {.labels = labels_of(matrix, reading.ids)};
  reading.options_read.insert("--transpose-features");
  return {.features = FeaturePart{reading.sources.transpose_features ? transposed(matrix) : matrix}};
}

Parts read_table(const File& file, Role role, const LabelOptions& labels, Reading& reading) {
  std::set<std::string_view>& options = reading.options_read;
  if (!file.table) {
    refuse_other_formats(file);
    options.insert({"--separator", "--comments",
                    role == Role::graph      ? "--graph-header"
                    : role == Role::features ? "--features-header"
                                             : labels.header.option});
  }
  options.insert("--decimal");
  if (role == Role::graph) return {.graph = read_edge_list(file, reading)};
  if (role == Role::labels) {
    options.insert({labels.column.option, labels.id_column.option});
    return {.labels = read_label_table(file, labels, reading)};
  }
  if (reading.sources.transpose_features) refuse("--transpose-features is for matrices, and this is a table");
  options.insert({"--id-column", "--feature-format"});
  Parts parts = read_feature_text(file, reading);
  if (reading.read_feature_table) options.insert("--label-column");
  return parts;
}

Parts read_file(const File& file, Role role, const LabelOptions& labels, Reading& reading) {
  switch (format_of(file)) {
    case Format::npy:
      return read_arrays(open_npy_file(file), role, reading);
    case Format::npz:
      return read_arrays(open_npz(file), role, reading);
    case Format::matlab:
      return read_arrays(open_matlab(file), role, reading);
    case Format::matlab4:
      return read_arrays(open_matlab4(file), role, reading);
    case Format::hdf5:
      return read_hdf5(file, role, labels, reading);
    case Format::sif:
      if (role != Role::graph || !reading.sources.source_column.empty()) break;
      return {.graph = read_sif(file, reading)};
    case Format::matrix_market:
      return from_matrix(read_matrix_market(file, reading), role, reading);
    case Format::json:
      if (role == Role::graph) refuse("JSON can hold features or labels, but not the graph");
      if (role == Role::labels) return {.labels = read_json_labels(file, reading)};
      reading.options_read.insert("--feature-format");
      return {.features = read_json_features(file, reading)};
    case Format::table:
      break;
  }
  return read_table(file, role, labels, reading);
}

Parts read_folder(const Folder& folder, Role role, Reading& reading) {
  if (is_ogb_folder(folder)) return read_ogb_folder(folder, role, reading);
  if (is_tenx_folder(folder)) return read_tenx_folder(folder, role, reading);
  const ArrayStore store = open_npy_folder(folder);
  if (is_converted(store) && !fs::is_directory(folder.path)) refuse("it holds a converted folder; unpack it");
  if (is_converted(store)) return read_converted(folder.path, store, role, reading);
  if (!store.names.empty()) return read_arrays(store, role, reading);
  if (folder.names.empty()) refuse("it is a folder with no files");
  refuse("it is {} of no known layout; name one of its files, as in {}: it has {}",
         fs::is_directory(folder.path) ? "a folder" : "an archive", (folder.path / folder.names.front()).string(),
         first_few(folder.names));
}

Parts read_parts(const Source& source, Role role, const LabelOptions& labels, Reading& reading) {
  if (source.folder) return read_folder(*source.folder, role, reading);
  Parts parts = read_file(source.nodes && role != Role::graph ? *source.nodes : *source.file, role, labels, reading);
  if (!source.format.empty()) reading.file().format = source.format + ", " + reading.file().format;
  reading.count("ignored_columns", std::ssize(source.left_out),
                fmt::format("{}: left out {}", reading.file().path, listed(source.left_out)));
  if (parts.graph && source.nodes && source.nodes->table) {  // Nodes without edges are the graph's too.
    const Column& ids = source.nodes->table->columns.front();
    for (int64_t row = 0, rows = ids.rows(); row < rows; ++row) parts.graph->ids.add(reading.ids.add(ids.text(row)));
  }
  return parts;
}

// A table may know nodes of one kind by their bare ids.
Parts read_for_two_kinds(const Source& source, Role role, const LabelOptions& labels, Reading& reading) {
  const IdList both = with_bare_ids(reading);
  const IdList* const own = std::exchange(reading.graph_ids, &both);
  Parts parts = read_parts(source, role, labels, reading);
  reading.graph_ids = own;
  if (parts.features) give_kinds(parts.features->ids, reading);
  if (parts.labels) give_kinds(parts.labels->ids, reading);
  return parts;
}

}  // namespace

std::optional<std::string_view> Source::text() const {
  if (file && file->table) return "";
  return file && format_of(*file) <= Format::json ? std::optional(file->bytes) : std::nullopt;
}

Parts read_source(const Source& source, Role role, const LabelOptions& labels, Reading& reading) {
  reading.files.push_back({printable(source.path.string())});
  return in_file(source.path, [&] {
    const bool has_kinds = !reading.kinds.empty() && reading.graph_ids != nullptr;
    Parts parts = (has_kinds ? read_for_two_kinds : read_parts)(source, role, labels, reading);
    if (role == Role::features && !parts.features) refuse("it has no features");
    if (role == Role::labels && !parts.labels) refuse("it has no labels");
    if (parts.graph) check_utf8(parts.graph->ids, reading.ids);
    for (const IdList* ids :
         {parts.features ? &parts.features->ids : nullptr, parts.labels ? &parts.labels->ids : nullptr}) {
      if (ids == nullptr) continue;
      check_utf8(*ids, reading.ids);
      refuse_rounded_ids(*ids, reading);
    }
    if (parts.graph) reading.note_lookalikes(parts.graph->ids);
    if (parts.labels) reading.note_lookalikes(IdList(parts.labels->classes));
    return parts;
  });
}

}  // namespace smoothcut::io
