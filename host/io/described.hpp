// What an Input says of its features beyond their values.
#pragma once

#include "host/io/parts.hpp"

namespace smoothcut::io {

/// Gives the input its features' names, description and encoding. The rows of `features` are its first nodes. Throws
/// InputError for an option about columns that nothing has read.
void describe_features(Input& input, std::optional<FeaturePart> features, const Reading& reading);

}  // namespace smoothcut::io
