// What the cards and the tree share.
#pragma once

#include <optional>

#include "host/core/refuse.hpp"
#include "host/report/wording.hpp"

namespace smoothcut {

/// Whether an array is there, in host memory. Throws InputError if it is of another fit.
template <class View>
bool is_readable(const View& view, int64_t nodes) {
  if (view.on_device || view.rows == 0) return false;
  if (view.rows != nodes) refuse("the report was given {} rows for a fit of {} nodes", view.rows, nodes);
  return view.cols > 0;
}

class Describer {
 public:
  /// Throws InputError if the input is that of another fit.
  Describer(const Run& run, const Input& input);
  Describer(const Describer&) = delete;
  Describer& operator=(const Describer&) = delete;

  const Wording& wording() const { return wording_; }
  bool has_features() const { return finder_.has_value(); }
  /// The most rows of each part, if about so many values are to be read.
  int64_t rows_for_each(std::span<const int64_t> sizes, int64_t values, int64_t least_rows = 0) const;
  /// Fills in the traits, names and descriptions. Each profile has the part at its place; further parts only serve for
  /// comparison.
  void describe(std::span<Profile> profiles, std::span<const Part> parts);

 private:
  std::optional<TraitFinder> finder_;
  Wording wording_;
};

}  // namespace smoothcut
