#include "host/features/reduction.hpp"

#include <numeric>

#include "host/linalg/axes.hpp"
#include "host/nodes/bytes.hpp"

namespace smoothcut {
namespace {

// X^T with only the block's rows.
LinearMap transposed_block(Backend& backend, const Features& features, const Block& block) {
  return {block.width,
          features.rows(),
          [&](ConstMatrix in, Matrix out) {
            const MatrixBuffer all(backend, features.cols(), in.cols);
            features.multiply_transposed(in, all);
            backend.for_each(out, ops::Copy{all.view().row_range(block.first, block.width), out});
          },
          [&](ConstMatrix in, Matrix out) {
            MatrixBuffer all(backend, features.cols(), in.cols);
            all.zero();
            backend.for_each(in, ops::Copy{in, all.view().row_range(block.first, block.width)});
            features.multiply(all, out);
          },
          {},
          nullptr,
          features.share().blocks()};
}

}  // namespace

Reduction fit_reduction(Backend& backend, const Features& features, std::span<const Block> blocks,
                        const ReductionOptions& options, const Monitor& monitor) {
  Reduction reduction;
  int64_t columns = 0;
  for (int32_t b = 0; b < std::ssize(blocks); ++b) {
    const int64_t most = blocks[b].kind == Kind::category ? options.narrow : greater(options.width, options.narrow);
    reduction.parts.push_back(
        {{b}, columns, std::min({blocks[b].width, most, greater(features.nodes(), options.narrow)})});
    columns += reduction.parts.back().width;
  }
  if (blocks.size() == 1 || columns > options.most_columns) {
    reduction.parts = {{std::vector<int32_t>(blocks.size()), 0, features.cols()}};
    std::iota(reduction.parts[0].blocks.begin(), reduction.parts[0].blocks.end(), 0);
    if (features.cols() <= options.width) return reduction;
    reduction.projection = leading_directions(backend, features, options.width, monitor);
    reduction.parts[0].width = reduction.projection.view().cols;
    return reduction;
  }
  if (columns == features.cols()) return reduction;

  reduction.projection = MatrixBuffer(backend, features.cols(), columns);
  reduction.projection.zero();
  const Buffer<int32_t> diagonal(backend, columns);
  backend.for_each(columns, ops::Iota<int32_t>{diagonal.data()});
  for (const Part& part : reduction.parts) {
    const Block& block = blocks[part.blocks.front()];
    const Matrix out =
        reduction.projection.view().row_range(block.first, block.width).col_range(part.first, part.width);
    if (part.width == block.width) {
      backend.for_each(out, ops::OneHot{diagonal.data(), out});
      continue;
    }
    const Svd found = truncated_svd(backend, transposed_block(backend, features, block),
                                    {.rank = part.width, .max_iterations = 3}, monitor);
    backend.for_each(found.left, ops::Copy{found.left, out});
  }
  return reduction;
}

Features project(Backend& backend, const Features& features, ConstMatrix projection) {
  MatrixBuffer projected(backend, features.rows(), projection.cols);
  features.multiply(projection, projected);
  return {features.share(), std::move(projected)};
}

double reduction_bytes(const Backend& backend, double rows, double cols, double columns, bool sparse) {
  if (cols <= columns) return 0;
  const double applying = matrix_bytes(backend, rows + cols, columns);
  const bool by_gram = !sparse && cols <= kMostGramColumns && rows >= 16 * cols;
  return std::max(applying, by_gram ? 2 * matrix_bytes(backend, cols, cols) : svd_bytes(backend, cols, rows, columns));
}

}  // namespace smoothcut
