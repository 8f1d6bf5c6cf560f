#pragma once

#include <variant>

namespace smoothcut {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace smoothcut
