#pragma once

#include <utility>

#include "host/nodes/mapped.hpp"

namespace smoothcut {

/// Values drawn from all over a mapped file would bring all of it into memory. This gives its pages up again.
template <class View>
class Paging {
 public:
  explicit Paging(const View& view) : view_(view) {}
  Paging(const Paging&) = delete;
  Paging& operator=(const Paging&) = delete;
  ~Paging() { release_pages(view_); }

  void before_reading(std::int64_t entry) {
    constexpr std::int64_t kStretch = 1 << 19;  // The values of a huge page.
    constexpr int kStretchesHeld = 4;
    if (std::exchange(stretch_, entry / kStretch) != entry / kStretch && ++visited_ % kStretchesHeld == 0)
      release_pages(view_);
  }

 private:
  const View& view_;
  std::int64_t stretch_ = 0;
  std::int64_t visited_ = 0;
};

}  // namespace smoothcut
