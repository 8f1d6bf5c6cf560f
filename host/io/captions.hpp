// What people call the nodes and the batches. Only reports use these names.
#pragma once

#include <string_view>

#include "smoothcut/table.hpp"

namespace smoothcut::io {

/// Such as name, title or user_name. Gephi calls a node's caption its label, which counts if it gave no classes.
bool is_caption_name(std::string_view name, bool gave_no_classes);

/// A text for each row; none unless the column is of texts, and most rows have their own.
std::vector<std::string> captions_in(const Column& column);

/// For each batch, the cells of its first row. Batches are numbered as they first appear.
std::vector<std::string> batch_names(std::span<const Column> columns, std::span<const std::int32_t> batches);

}  // namespace smoothcut::io
