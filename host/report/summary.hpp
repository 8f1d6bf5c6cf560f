#pragma once

#include <nlohmann/json.hpp>

#include "smoothcut/report.hpp"

namespace smoothcut {

using Json = nlohmann::ordered_json;

/// The summary, without the lists that grow with the number of clusters or epochs.
Json brief_summary(const Outcome& outcome);

/// Bytes of a name that are not UTF-8 become U+FFFD.
inline std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace smoothcut
