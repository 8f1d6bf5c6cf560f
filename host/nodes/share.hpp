// Which nodes' rows this process holds. On ranks, the graph, the features and every embedding are cut into blocks of
// rows, while samples and arrays with one number for each node are whole on every rank. With one process all is whole,
// and nothing here does any work. All ranks must make the same calls, so what a stage decides may depend on `total` and
// on sums, but never on `count`.
#pragma once

#include <functional>

#include "kernels/buffer.hpp"

namespace smoothcut {

class Share {
 public:
  /// `blocks` are as in Csr; without them the rows are all there are.
  Share(Backend& backend, int64_t rows, const int64_t* blocks = nullptr);
  Share(Backend& backend, const Csr& matrix) : Share(backend, matrix.rows, matrix.blocks) {}
  /// Of an input of which each of the back end's ranks brings so many rows.
  static Share of_input(Backend& backend, int64_t rows);

  Backend& backend() const { return *backend_; }
  bool is_whole() const { return blocks_.empty(); }
  int64_t first() const { return first_; }
  int64_t count() const { return count_; }
  int64_t total() const { return is_whole() ? count_ : blocks_.back(); }
  const int64_t* blocks() const { return is_whole() ? nullptr : blocks_.data(); }

  /// Each rank has written its own nodes' values, and gets the others'.
  template <class T>
  void spread(T* values) const {
    if (!is_whole()) gather_parts(values, blocks_, sizeof(T));
  }

  /// The ranks' items, of any number, one rank after another.
  template <class T>
  Buffer<T> joined(Buffer<T> own) const {
    return is_whole() ? std::move(own) : joined(own.data(), own.size());
  }
  template <class T>
  Buffer<T> joined(const T* own, int64_t count) const {
    const Share parts = is_whole() ? Share(*backend_, count) : of_input(*backend_, count);
    Buffer<T> all(*backend_, parts.total());
    if (count > 0) backend_->copy(all.data() + parts.first(), own, count * int64_t{sizeof(T)});
    parts.spread(all.data());
    return all;
  }
  template <class T>
  std::vector<T> joined(std::vector<T> own) const {
    return is_whole() ? std::move(own) : joined(Buffer<T>(*backend_, own)).download();
  }
  MatrixBuffer joined(MatrixBuffer own) const;

  /// Over the ranks, in their order, so that all get the same bytes.
  void sum(Matrix table) const;
  std::vector<double> sum(std::vector<double> values) const;
  double sum(double value) const { return sum(std::vector{value}).front(); }
  int64_t sum(int64_t value) const;
  bool any(bool holds) const { return sum(int64_t{holds ? 1 : 0}) > 0; }

  /// For each listed node its row here, or -1.
  Buffer<int32_t> rows_of(const Buffer<int32_t>& nodes) const;
  /// The rows here of those of the listed nodes, which ascend, that are here.
  std::vector<int32_t> own_rows(std::span<const int32_t> nodes) const;
  /// The listed nodes' rows, on every rank.
  MatrixBuffer gather(ConstMatrix own, const Buffer<int32_t>& nodes) const;

  /// Shows the rows of all nodes, a slice of columns at a time, with the number of its first column. A slice is about
  /// as large as the rank's own rows, and the next one travels while it is visited. A visit must not use the ranks.
  void for_each_slice(ConstMatrix own, const std::function<void(int64_t, ConstMatrix)>& visit) const;

 private:
  void gather_parts(void* data, std::span<const int64_t> bounds, int64_t item_bytes) const;

  Backend* backend_;
  std::vector<int64_t> blocks_;
  int64_t first_ = 0;
  int64_t count_;
};

/// Backend::propagate, where `in` has a row for each of the matrix's, which may be a block.
void propagate(Backend& backend, Propagation step);

/// Only the step's mixture, which needs no other rank.
void mix(Backend& backend, Propagation step);

/// The columns of a slice, on so many ranks.
int64_t slice_columns(const Backend& backend, int64_t cols, int64_t ranks);
/// The bounds of items, as bytes.
std::vector<int64_t> as_parts(std::span<const int64_t> bounds, int64_t item_bytes);

}  // namespace smoothcut
