// A method is a struct of options that `Method` lists, and a file of its own with its Description. The command's
// options, the estimators' parameters, the summary and the plan all come from that.
#pragma once

#include "host/methods/fields.hpp"
#include "host/methods/problem.hpp"

namespace smoothcut {

/// What a method, with its options, asks of the rest.
struct Needs {
  Preparation preparation = Preparation::scale;  ///< Where the options leave it open.
  bool features = true;                          ///< Whether it cannot do without.
  bool rates_partitions = false;                 ///< Whether it uses Problem::observed.
  bool smooths_reduced = false;
  const SensorOptions* sensor = nullptr;  ///< If it trains one on orders that the plan must choose.
};

/// Which of the settings in Options a method has.
struct SharedSettings {
  bool restarts = true;
  bool prepare = true;
  bool weights = true;
  bool self_loops = true;
};

struct Workspace {
  double bytes;  ///< The most that it holds, beside the input, Reduced and Observed.
  double embedding_width;
  double widest_factor = 0;  ///< Of a sparse product, if that is wider.
};

using Presets = std::vector<std::pair<std::string_view, Options>>;

/// The published figures come from the files as they are stored.
inline Options as_published(const Method& method) {
  return {
      .method = method, .prepare = Preparation::none, .weights = EdgeWeights::stored, .self_loops = SelfLoops::keep};
}

template <class M>
struct Description {
  std::string_view name;
  Fit (*fit)(const Problem&, const M&);
  Workspace (*workspace)(const Job&, const M&);
  Fields (*fields)(M&) = [](M&) { return Fields{}; };
  SharedSettings shared{};
  Needs (*needs)(const Options&, const M&) = [](const Options&, const M&) { return Needs{}; };
  Presets (*presets)() = [] { return Presets{}; };
  bool runs_on_ranks = false;
};

/// Each method's file defines its own.
template <class M>
Description<M> description();

/// Calls `visitor(description, options)` for the method that is held.
template <class Variant, class Visitor>
auto with_description(Variant& method, const Visitor& visitor) {
  return std::visit([&]<class M>(M& held) { return visitor(description<std::remove_const_t<M>>(), held); }, method);
}

/// With what the shared options change in them.
Needs needs_of(const Options& options);

}  // namespace smoothcut
