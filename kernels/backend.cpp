#include "kernels/backend.hpp"

#include <algorithm>
#include <utility>

#include "smoothcut/errors.hpp"

namespace smoothcut {

Backend::Backend(BackendTraits traits, int64_t limit)
    : traits_(std::move(traits)), limit_(std::max<int64_t>(traits_.memory - traits_.overhead, 0)) {
  if (limit > 0) limit_ = std::min(limit, limit_);
}

void Backend::require_available(int64_t bytes) const {
  const int64_t available = bytes_available();
  if (bytes <= available) return;
  const auto mebibytes = [](int64_t count) { return std::to_string(count >> 20) + " MiB"; };
  throw MemoryError("the job needs about " + mebibytes(bytes) + " on " + traits_.name +
                    ", but other work leaves only " + mebibytes(available) + " of its " + mebibytes(traits_.memory) +
                    " free; end that work, or set the memory limit to what is free");
}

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

void Backend::propagate_chain(const Chain& chain) {
  for (int32_t step = 0; step < chain.steps(); ++step) {
    propagate({.matrix = chain.matrix,
               .in = chain.in(step),
               .out = chain.out(step),
               .gate = chain.gate,
               .addend = chain.backward ? chain.layer(step) : Matrix{},
               .added = chain.added(step)});
  }
}

void Backend::release(void* data, int64_t bytes) noexcept {
  if (data == nullptr) return;
  give_back(data);
  in_use_ -= bytes;
}

}  // namespace smoothcut
