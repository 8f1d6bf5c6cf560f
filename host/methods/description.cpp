#include "host/methods/description.hpp"

namespace smoothcut {

Needs needs_of(const Options& options) {
  return with_description(options.method, [&](const auto& described, const auto& method) {
    Needs needs = described.needs(options, method);
    if (described.shared.prepare && options.prepare != Preparation::automatic) needs.preparation = options.prepare;
    needs.rates_partitions |= options.runs > 1 || needs.smooths_reduced;
    return needs;
  });
}

}  // namespace smoothcut
