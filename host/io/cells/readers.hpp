// The formats of single-cell and spatial biology, in which the nodes are cells and the features are genes.
#pragma once

#include "host/io/folder.hpp"
#include "host/io/parts.hpp"

namespace smoothcut::io {

/// AnnData's .h5ad, or 10x Genomics' .h5.
Parts read_hdf5(const File& file, Role role, const LabelOptions& labels, Reading& reading);

/// Whether it has 10x Genomics' matrix.mtx and barcodes.tsv.
bool is_tenx_folder(const Folder& folder);
Parts read_tenx_folder(const Folder& folder, Role role, Reading& reading);

/// What both of 10x Genomics' formats hold.
struct TenxCounts {
  Matrix matrix;  ///< A row for each cell.
  std::vector<std::string> barcodes;
  std::vector<std::string> genes;
  std::vector<std::string> types;  ///< Empty, or what each "gene" is.
};
Parts parts_of(TenxCounts counts, Role role, Reading& reading);

/// The ids of the cells. None, with a note, unless all are distinct.
IdList cell_ids(const std::vector<std::string>& names, int64_t cells, Reading& reading);

}  // namespace smoothcut::io
