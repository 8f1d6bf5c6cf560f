#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include "smoothcut/data.hpp"

namespace smoothcut {

class Backend;

/// The most nodes, and the most features.
inline constexpr std::int64_t kMaxExtent = std::numeric_limits<std::int32_t>::max() - 1;

std::int64_t rows_of(const FeatureView& features);
std::int64_t cols_of(const FeatureView& features);
/// An empty one if the view has none.
const FeatureDescription& description_of(const FeatureView& features);

/// Gives the back end that can read an array where it is.
class Readers {
 public:
  explicit Readers(Backend* device);
  Readers(const Readers&) = delete;
  Readers& operator=(const Readers&) = delete;
  ~Readers();

  /// Null for an array on a device if none was given. Throws InputError if that device is the CPU.
  Backend* of(bool on_device) const;

 private:
  Backend* device_;
  std::unique_ptr<Backend> host_;
};

/// Throws InputError unless the arrays are well formed, finite, and agree with each other. Of arrays on a device it
/// checks only the sizes, unless it is given that device.
void validate(const SparseView& adjacency, const FeatureView& features, Backend* device = nullptr);
/// The same for a block of rows, from `first` on, of a graph with so many nodes.
void validate_block(const SparseView& adjacency, const FeatureView& features, Backend* device, std::int64_t first,
                    std::int64_t nodes);
void validate_features(const FeatureView& features, Backend* device = nullptr);
void validate(const FeatureDescription& description, std::int64_t rows, std::int64_t cols);
void validate(const DenseView& points, Backend* device = nullptr);

}  // namespace smoothcut
