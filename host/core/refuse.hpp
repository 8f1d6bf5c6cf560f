#pragma once

#include <fmt/format.h>

#include <utility>

#include "smoothcut/errors.hpp"

namespace smoothcut {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace smoothcut
