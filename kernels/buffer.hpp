// Owners of device memory. They are move-only, and every copy to or from the host is explicit.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "kernels/backend.hpp"

namespace smoothcut {

template <class T>
std::vector<T> download(Backend& backend, const T* data, int64_t count) {
  std::vector<T> values(count);
  if (count > 0) backend.download(values.data(), data, count * int64_t{sizeof(T)});
  return values;
}

template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Backend& backend, int64_t size)
      : backend_(&backend), size_(size), data_(static_cast<T*>(backend.allocate(bytes()))) {}
  Buffer(Backend& backend, std::span<const T> values) : Buffer(backend, std::ssize(values)) { upload(values); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) backend_->release(data_, bytes());
  }

  static Buffer zeros(Backend& backend, int64_t size) {
    Buffer buffer(backend, size);
    buffer.zero();
    return buffer;
  }

  T* data() const { return data_; }
  int64_t size() const { return size_; }
  int64_t bytes() const { return size_ * int64_t{sizeof(T)}; }

  void zero() {
    if (size_ > 0) backend_->zero(data_, bytes());
  }
  void upload(std::span<const T> values) {
    if (!values.empty()) backend_->upload(data_, values.data(), static_cast<int64_t>(values.size_bytes()));
  }
  std::vector<T> download(int64_t first, int64_t count) const {
    return count > 0 ? smoothcut::download<T>(*backend_, data_ + first, count) : std::vector<T>();
  }
  std::vector<T> download() const { return download(0, size_); }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(backend_, other.backend_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
  }

  Backend* backend_ = nullptr;
  int64_t size_ = 0;
  T* data_ = nullptr;
};

/// A matrix whose rows are aligned as the back end wants them.
class MatrixBuffer {
 public:
  MatrixBuffer() = default;
  MatrixBuffer(Backend& backend, int64_t rows, int64_t cols);
  /// From rows that lie side by side in host memory.
  MatrixBuffer(Backend& backend, int64_t rows, int64_t cols, std::span<const float> values);

  Matrix view() const { return view_; }
  operator Matrix() const { return view_; }
  operator ConstMatrix() const { return view_; }
  void zero() { storage_.zero(); }

 private:
  Buffer<float> storage_;
  Matrix view_;
};

/// The words of a packed row of so many columns. Both halves then start on the back end's alignment.
inline int64_t packed_words(const Backend& backend, int64_t cols) {
  return round_up(ceil_div(cols, 2), backend.traits().row_alignment);
}

/// The rows side by side, without their padding.
std::vector<float> download(Backend& backend, ConstMatrix matrix);

/// The most segments into which a CsrBuffer of at most this size cuts its hubs.
int64_t most_hub_segments(int64_t rows, int64_t entries);

class CsrBuffer {
 public:
  CsrBuffer() = default;
  CsrBuffer(Backend& backend, int64_t cols, std::span<const int64_t> offsets, std::span<const int32_t> indices,
            std::span<const float> values);
  /// Takes over entries that are on the device already. The buffers may be longer than the offsets say.
  CsrBuffer(Backend& backend, int64_t cols, std::span<const int64_t> offsets, Buffer<int32_t> indices,
            Buffer<float> values);

  /// Other values for a structure that outlives this.
  CsrBuffer(const Csr& structure, Buffer<float> values) : values_(std::move(values)), view_(structure) {
    view_.values = values_.data();
  }

  const Csr& view() const { return view_; }
  void set_schedule(const int32_t* rows) { view_.schedule = rows; }
  void set_block(std::span<const int64_t> blocks, int64_t first, int64_t all_entries) {
    blocks_.assign(blocks.begin(), blocks.end());
    view_.blocks = blocks_.data();
    view_.first = first;
    view_.entries_elsewhere = all_entries - view_.entries;
  }
  float* values() const { return values_.data(); }

 private:
  Buffer<int64_t> offsets_;
  Buffer<int32_t> indices_;
  Buffer<float> values_;
  Buffer<HubSegment> segments_;
  std::vector<int64_t> blocks_;
  Csr view_;
};

}  // namespace smoothcut
