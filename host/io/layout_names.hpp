// The names that people give to coordinates and to samples.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace smoothcut::io {

/// The places of the names that make a set of axes, such as x_centroid and y_centroid, or that name all axes at once.
std::vector<size_t> coordinate_names(std::span<const std::string> names);
/// Of two such names, whether they differ only in the axis.
bool are_of_one_set(std::string_view first, std::string_view second);

/// Such as sample_id or FOV. Beside coordinates, more words mean that: an image is then no feature.
bool is_sample_name(std::string_view name, bool in_tissue);
/// Such as cell_type. It may well differ between two cells on one spot.
bool is_kind_name(std::string_view name);

}  // namespace smoothcut::io
