// L = lambda_tig * tightness + lambda_sep / separation, whichever way the two are measured.
#pragma once

#include "kernels/views.hpp"

namespace smoothcut::ops {

/// Lives in device memory, since the balance sets `separation_weight` during the first epoch.
struct Objective {
  double tightness_weight = 1;
  double separation_weight = 0;
  double balance = 0;  ///< If positive, the next evaluation makes the two terms stand as 1 : balance.

  double tightness = 0;
  double separation = 0;
  double loss = 0;
  double separation_slope = 0;  ///< dL / d separation.

  /// With one cluster there is nothing to separate, and that term is left out.
  SMOOTHCUT_HD void evaluate(double within, double between, int64_t clusters) {
    if (balance > 0) separation_weight = tightness_weight * within * between / balance;
    balance = 0;
    tightness = within;
    separation = between;
    loss = tightness_weight * within + (clusters > 1 ? separation_weight / between : 0);
    separation_slope = clusters > 1 ? -separation_weight / (between * between) : 0;
  }
};

}  // namespace smoothcut::ops
