#include "host/features/raw.hpp"

#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {

RawFeatures::RawFeatures(Backend& backend, const FeatureView& features, bool streamed)
    : backend_(backend),
      share_(Share::of_input(backend, rows_of(features))),
      absent_(description_of(features).absent_rows),
      cols_(cols_of(features)),
      streamed_(streamed) {
  if (const auto* dense = std::get_if<DenseView>(&features)) {
    dense_ = *dense;
    // They are counted where they lie, so that they travel only once.
    const Readers readers(&backend);
    Backend& reader = backend.traits().shares_host_memory ? backend : *readers.of(dense->on_device);
    auto lengths = Buffer<int64_t>::zeros(reader, dense->rows + 1);
    for_each_block(reader, *dense, [&](int64_t first, ConstMatrix block) {
      reader.reduce(block.rows, block.cols, ops::CountNonzeros{block, lengths.data() + 1 + first});
    });
    offsets_ = lengths.download();
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    nonzeros_ = share_.sum(offsets_.back());
    return;
  }
  const auto& stored = std::get<SparseView>(features);
  const ResidentCsr resident(backend, stored);
  std::optional<BothWays> both;
  if (find_first(backend, stored.rows, ops::UnsortedRow{resident.view()}) >= 0) both.emplace(backend, resident.view());
  const Buffer<float> repeats(backend, stored.rows);
  sparse_ = build_rows(backend, stored.rows, stored.cols,
                       ops::DistinctEntries{both ? both->sorted : resident.view(), !stored.pattern, repeats.data()});
  repeats_ = static_cast<int64_t>(share_.sum(sum_of(backend, repeats.data(), stored.rows)));
  offsets_ = download(backend, sparse_.view().offsets, stored.rows + 1);
  nonzeros_ = share_.sum(offsets_.back());
}

int64_t RawFeatures::empty_rows() const {
  return share_.sum(std::transform_reduce(offsets_.begin() + 1, offsets_.end(), offsets_.begin(), int64_t{0},
                                          std::plus{}, std::equal_to{}));
}

double RawFeatures::described_nodes() const { return share_.sum(sum_of(backend_, described_.data(), rows())); }

void RawFeatures::make_dense() {
  if (dense_ && (streamed_ || dense_->on_device || backend_.traits().shares_host_memory)) return;
  if (dense_) {
    cells_ = {backend_, dense_->values};
  } else {
    cells_ = Buffer<float>::zeros(backend_, rows() * cols_);
    backend_.for_each(rows(), ops::ScatterColumns{sparse_.view(), 0, {cells_.data(), rows(), cols_, cols_}});
    sparse_ = {};
  }
  dense_ = {rows(), cols_, {cells_.data(), static_cast<size_t>(cells_.size())}, true};
  streamed_ = false;
}

void RawFeatures::make_sparse() {
  if (!dense_) return;
  const Buffer<int64_t> offsets(backend_, offsets_);
  Buffer<int32_t> indices(backend_, offsets_.back());
  Buffer<float> values(backend_, offsets_.back());
  for_each_block(backend_, *dense_, [&](int64_t first, ConstMatrix block) {
    if (indices.size() == 0) return;
    backend_.for_each(block.rows,
                      ops::BuildRows<ops::Nonzeros>{{block}, offsets.data() + first, indices.data(), values.data()});
  });
  sparse_ = {backend_, cols_, offsets_, std::move(indices), std::move(values)};
  dense_.reset();
}

void RawFeatures::arrange(bool dense, bool empty_rows_are_absent, std::span<const int32_t> filled) {
  described_ = {backend_, rows()};
  backend_.for_each(
      rows(), ops::MarkDescribed{empty_rows_are_absent ? Buffer<int64_t>(backend_, offsets_).data() : nullptr,
                                 Buffer<int32_t>(backend_, absent_).data(), std::ssize(absent_), described_.data()});
  if (dense) return make_dense();
  make_sparse();
  if (!filled.empty()) {
    const Buffer<int32_t> columns(backend_, filled);
    sparse_ = build_rows(backend_, rows(), cols_,
                         ops::FilledColumns{sparse_.view(), columns.data(), columns.size(), described_.data()});
  }
  transposed_ = transposed(backend_, sparse_.view());
}

Buffer<float> RawFeatures::row_factors(std::span<const ops::Curve> curves) const {
  int32_t groups = 0;
  int32_t root_groups = 0;
  for (const ops::Curve& curve : curves) {
    groups = std::max(groups, curve.group + 1);
    if (curve.function == ops::Curve::Function::root) root_groups = std::max(root_groups, curve.group + 1);
  }
  if (groups == 0) return {};
  Buffer<float> factors(backend_, rows() * groups);
  const Matrix out{factors.data(), rows(), groups, groups};
  const Buffer<ops::Curve> columns(backend_, curves);
  if (!dense_) {
    backend_.for_each(factors.size(), ops::RowFactors{columns.data(), root_groups, out, {}, sparse_.view()});
    return factors;
  }
  for_each_block(backend_, *dense_, [&](int64_t first, ConstMatrix block) {
    backend_.reduce(block.rows * groups, cols_,
                    ops::RowFactors{columns.data(), root_groups, out.row_range(first, block.rows), block});
  });
  return factors;
}

ops::MapEntries RawFeatures::entries(const ColumnMapping& mapping, bool transposed) const {
  const CsrBuffer& matrix = transposed ? transposed_ : sparse_;
  return {mapping.curves(), mapping.map(), mapping.described(), matrix.view(), transposed, matrix.values()};
}

Moments RawFeatures::moments(const ColumnMapping& mapping) const {
  const int64_t width = ops::kMoments * cols_;
  const Buffer<double> totals(backend_, width);
  if (dense_) {
    const int64_t step = std::min(rows(), block_rows(backend_, cols_));
    const int64_t runs = ceil_div(step, ops::AddMoments::kRun);
    const auto storage = Buffer<double>::zeros(backend_, runs * width);
    const MatrixOf<double> partial{storage.data(), runs, width, width};
    const MatrixBuffer scratch(backend_, mapping.curves().columns == nullptr ? 0 : step, cols_);
    for_each_block(backend_, *dense_, [&](int64_t first, ConstMatrix block) {
      backend_.for_each(
          ceil_div(block.rows, ops::AddMoments::kRun), cols_,
          ops::AddMoments{mapping.map(), mapping.described() + first, mapping.bend(first, block, scratch), partial});
    });
    backend_.reduce(width, runs, ops::SumDoubleColumns{partial, totals.data()});
  } else {
    backend_.for_each(cols_, ops::EntryMoments{entries(mapping, true), totals.data()});
  }
  const std::vector<double> all = share_.sum(totals.download());
  const auto part = [&](int64_t index) {
    return std::vector(all.begin() + index * cols_, all.begin() + (index + 1) * cols_);
  };
  return {part(0), part(1), part(2)};
}

Features RawFeatures::mapped(ColumnMapping mapping, std::vector<double>* sums) && {
  if (dense_) return {share_, *dense_, std::move(mapping), streamed_};
  backend_.for_each(rows(), entries(mapping, false));
  backend_.for_each(cols_, entries(mapping, true));
  if (sums != nullptr) *sums = row_sums(backend_, sparse_.view());
  return {share_, std::move(sparse_), std::move(transposed_)};
}

}  // namespace smoothcut
