#include "kernels/backend.hpp"

#include <algorithm>
#include <utility>

#include "smoothcut/errors.hpp"

namespace smoothcut {

Backend::Backend(BackendTraits traits, int64_t limit)
    : traits_(std::move(traits)), limit_(limit > 0 ? std::min(limit, traits_.memory) : traits_.memory) {}

void* Backend::allocate(int64_t bytes) {
  if (bytes == 0) return nullptr;
  void* data = bytes <= bytes_free() ? acquire(bytes) : nullptr;
  if (data == nullptr) {
    throw MemoryError("out of memory on " + traits_.name + ": " + std::to_string(bytes) +
                      " more bytes are needed, with " + std::to_string(in_use_ + reserved_) +
                      " in use and a limit of " + std::to_string(limit_));
  }
  in_use_ += bytes;
  peak_ = std::max(peak_, in_use_);
  return data;
}

void Backend::release(void* data, int64_t bytes) noexcept {
  if (data == nullptr) return;
  give_back(data);
  in_use_ -= bytes;
}

}  // namespace smoothcut
