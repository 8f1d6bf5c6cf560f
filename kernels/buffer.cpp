#include "kernels/buffer.hpp"

#include <cmath>

namespace smoothcut {
namespace {

// Rows that travel between host and device are repacked in pieces of about this many floats.
constexpr int64_t kTransferFloats = int64_t{1} << 22;

int64_t rows_per_transfer(ConstMatrix matrix) {
  return std::max<int64_t>(1, kTransferFloats / std::max<int64_t>(1, matrix.cols));
}

Matrix packed(const Buffer<float>& buffer, int64_t rows, int64_t cols) { return {buffer.data(), rows, cols, cols}; }

// A small matrix is finished when its longest row is, so it is cut finely; a large one only needs even work.
int64_t hub_length(int64_t entries) { return std::clamp<int64_t>(entries / 8192, 16, 256); }

std::vector<HubSegment> split_hubs(std::span<const int64_t> offsets, int64_t longest) {
  std::vector<HubSegment> segments;
  for (int32_t row = 0; row + 1 < std::ssize(offsets); ++row) {
    const int64_t length = offsets[row + 1] - offsets[row];
    if (length <= longest) continue;
    // One thread adds up the segments, so there are never more of them than one has entries.
    const int64_t step = std::max(longest, static_cast<int64_t>(std::sqrt(length)));
    const auto first = static_cast<int32_t>(segments.size());
    const auto count = static_cast<int32_t>(ceil_div(length, step));
    for (int64_t done = 0; done < length; done += step) {
      segments.push_back({offsets[row] + done, static_cast<int32_t>(std::min(step, length - done)), row, first, count});
    }
  }
  return segments;
}

}  // namespace

int64_t most_hub_segments(int64_t rows, int64_t entries) {
  const int64_t whole = std::max(entries / hub_length(entries), std::min<int64_t>(entries / 16, 8192));
  return whole + std::min(rows, whole);
}

MatrixBuffer::MatrixBuffer(Backend& backend, int64_t rows, int64_t cols) {
  const int64_t stride = round_up(cols, backend.traits().row_alignment);
  storage_ = Buffer<float>(backend, rows * stride);
  view_ = {storage_.data(), rows, cols, stride};
  // Vector loads touch the padding, which must not be memory that was never written.
  if (stride != cols) storage_.zero();
}

MatrixBuffer::MatrixBuffer(Backend& backend, int64_t rows, int64_t cols, std::span<const float> values)
    : MatrixBuffer(backend, rows, cols) {
  if (view_.stride == cols) {
    storage_.upload(values);
    return;
  }
  const int64_t step = rows_per_transfer(view_);
  Buffer<float> piece(backend, std::min(step, rows) * cols);
  for (int64_t first = 0; first < rows; first += step) {
    const int64_t count = std::min(step, rows - first);
    piece.upload(values.subspan(first * cols, count * cols));
    backend.for_each(count, cols, ops::Copy{packed(piece, count, cols), view_.row_range(first, count)});
  }
}

std::vector<float> download(Backend& backend, ConstMatrix matrix) {
  std::vector<float> values(matrix.rows * matrix.cols);
  if (values.empty()) return values;
  const int64_t step = rows_per_transfer(matrix);
  const Buffer<float> piece(backend, std::min(step, matrix.rows) * matrix.cols);
  for (int64_t first = 0; first < matrix.rows; first += step) {
    const int64_t count = std::min(step, matrix.rows - first);
    backend.for_each(count, matrix.cols, ops::Copy{matrix.row_range(first, count), packed(piece, count, matrix.cols)});
    backend.download(&values[first * matrix.cols], piece.data(), count * matrix.cols * int64_t{sizeof(float)});
  }
  return values;
}

CsrBuffer::CsrBuffer(Backend& backend, int64_t cols, std::span<const int64_t> offsets, std::span<const int32_t> indices,
                     std::span<const float> values)
    : CsrBuffer(backend, cols, offsets, Buffer<int32_t>(backend, indices), Buffer<float>(backend, values)) {}

CsrBuffer::CsrBuffer(Backend& backend, int64_t cols, std::span<const int64_t> offsets, Buffer<int32_t> indices,
                     Buffer<float> values)
    : offsets_(backend, offsets),
      indices_(std::move(indices)),
      values_(std::move(values)),
      segments_(backend, split_hubs(offsets, hub_length(offsets.back()))),
      view_{.rows = offsets_.size() - 1,
            .cols = cols,
            .entries = offsets.back(),
            .offsets = offsets_.data(),
            .indices = indices_.data(),
            .values = values_.data(),
            .segments = segments_.data(),
            .segment_count = segments_.size(),
            .hub_length = hub_length(offsets.back())} {
  for (size_t row = 1; row < offsets.size(); ++row)
    view_.longest_row = std::max(view_.longest_row, offsets[row] - offsets[row - 1]);
}

}  // namespace smoothcut
