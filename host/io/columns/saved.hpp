// Encodings and blocks as JSON. The readers throw nlohmann::json's exceptions, or InputError, for anything else.
#pragma once

#include <nlohmann/json.hpp>

#include "smoothcut/encoding.hpp"

namespace smoothcut::io {

nlohmann::ordered_json saved(std::span<const Block> blocks);
nlohmann::ordered_json saved(const Encoding& encoding);

std::vector<Block> load_blocks(const nlohmann::ordered_json& json);
Encoding load_encoding(const nlohmann::ordered_json& json);

}  // namespace smoothcut::io
