// What Cell Ranger and Space Ranger write: a matrix with a column for each cell, and the names of its rows and columns.
#include "host/core/refuse.hpp"
#include "host/io/cells/readers.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr std::string_view kMatrix = "matrix.mtx";
constexpr std::string_view kGenes = "Gene Expression";

// One of the columns of a file of tabs, or the last that a row has.
std::vector<std::string> column_in(const File& file, size_t column) {
  const std::string_view text = as_text(file.bytes);
  std::vector<std::string> cells;
  for (Records records(text, 0, text.size(), '\t', false); records.next();)
    cells.push_back(printable(records.cells()[std::min(column, records.cells().size() - 1)]));
  return cells;
}

}  // namespace

IdList cell_ids(const std::vector<std::string>& names, int64_t cells, Reading& reading) {
  if (std::ssize(names) != cells) refuse("it has {} cells, and names for {}", cells, names.size());
  IdList ids;
  for (const std::string& name : names) {
    if (!name.empty()) ids.add(reading.ids.add(name));
  }
  if (ids.size() == cells) return ids;
  reading.count("ignored_arrays", 1,
                reading.file().path + ": some cells' names are empty or alike, so the cells are numbered");
  return {};
}

Parts parts_of(TenxCounts counts, Role role, Reading& reading) {
  if (role == Role::graph) refuse("it holds counts and no graph; give it as --features");
  if (std::ssize(counts.genes) != counts.matrix.cols() ||
      (!counts.types.empty() && counts.types.size() != counts.genes.size()))
    refuse("it has {} features, and names for {}", counts.matrix.cols(), counts.genes.size());
  // Antibodies and guides are counted on other scales.
  const int64_t kept = std::ranges::count(counts.types, kGenes);
  if (const int64_t others = std::ssize(counts.types) - kept; kept > 0 && others > 0) {
    std::vector<int32_t> columns;
    std::vector<std::string> genes;
    for (int32_t column = 0; column < std::ssize(counts.types); ++column) {
      if (counts.types[column] != kGenes) continue;
      columns.push_back(column);
      genes.push_back(counts.genes[column]);
    }
    counts.matrix = transposed(take_rows(transposed(counts.matrix), columns));
    counts.genes = std::move(genes);
    reading.count("ignored_columns", others,
                  fmt::format("{}: left out {} features that are not genes", reading.file().path, others));
  }
  return {.features = FeaturePart{counts.matrix, cell_ids(counts.barcodes, counts.matrix.rows(), reading),
                                  std::move(counts.genes)}};
}

bool is_tenx_folder(const Folder& folder) {
  return !folder.ending_in(kMatrix).empty() && !folder.ending_in("barcodes.tsv").empty();
}

Parts read_tenx_folder(const Folder& folder, Role role, Reading& reading) {
  const std::vector<std::string> matrices = folder.ending_in(kMatrix);
  if (matrices.size() > 1)
    refuse("it holds {} of 10x's matrices; put one with its barcodes and features in a folder", matrices.size());
  // GEO puts the sample's name first.
  const std::string prefix = matrices[0].substr(0, plain_name(matrices[0]).size() - kMatrix.size());
  const std::optional<std::string> barcodes = folder.find(prefix + "barcodes.tsv");
  const std::optional<std::string> features = folder.find(prefix + "features.tsv");
  const std::optional<std::string> genes = features ? features : folder.find(prefix + "genes.tsv");
  if (!barcodes || !genes) refuse("it has 10x's {0}matrix.mtx without {0}barcodes.tsv and {0}features.tsv", prefix);
  if (role == Role::graph) return parts_of({}, role, reading);

  const File matrix = folder.open(matrices[0]);
  const File names = folder.open(*genes);
  TenxCounts counts{transposed(in_file(matrices[0], [&] { return read_matrix_market(matrix, reading); })),
                    column_in(folder.open(*barcodes), 0), column_in(names, 1), column_in(names, 2)};
  reading.file().format = "10x Genomics folder";
  reading.file().parts = {{matrices[0], "features"}, {*barcodes, "node names"}, {*genes, "feature names"}};
  return parts_of(std::move(counts), role, reading);
}

}  // namespace smoothcut::io
