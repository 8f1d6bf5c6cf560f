#include "host/methods/reduced.hpp"

#include <algorithm>

#include "host/clustering/structure.hpp"
#include "host/core/refuse.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

template <class Test>
std::vector<bool> parts_with(std::span<const Part> parts, std::span<const Block> blocks, const Test& test) {
  std::vector<bool> found;
  for (const Part& part : parts)
    found.push_back(std::ranges::any_of(part.blocks, [&](int32_t block) { return test(blocks[block]); }));
  return found;
}

bool is_measured(const Block& block) {
  return block.kind != Kind::flag && block.kind != Kind::category && block.kind != Kind::text;
}

MatrixBuffer on_device(Backend& backend, const SmallMatrix& matrix) {
  return {backend, matrix.rows, matrix.cols, matrix.floats()};
}

}  // namespace

Reduced::Reduced(Backend& backend, const Graph& graph, const PreparedFeatures& prepared, const ReducedOptions& options,
                 const Monitor& monitor)
    : backend_(backend), prepared_(prepared) {
  const std::vector<Block>& blocks = prepared.recipe.blocks;
  for (const std::string& name : options.always) {
    if (std::ranges::find(blocks, name, &Block::name) == blocks.end() && name != "all")
      refuse("always names '{}', which is not a column of the features", name);
  }
  reduction_ = fit_reduction(backend, prepared.matrix, blocks, {.width = options.width}, monitor);
  if (reduction_.projection.view().cols > 0) reduced_.emplace(project(backend, prepared.matrix, reduction_.projection));

  const std::vector<bool> forced = parts_with(parts(), blocks, [&](const Block& block) {
    return std::ranges::count(options.always, block.name) + std::ranges::count(options.always, "all") > 0;
  });
  const CsrBuffer filter = graph.filter(options.weights, SelfLoops::drop, kRegularised);
  Agreement agreement =
      measure_agreement({backend, monitor, filter.view(), features(), 0, options.packed}, prepared.described.data());
  if (options.graph_is_derived) agreement.noise = INFINITY;
  say_ = weigh_parts(agreement, parts(), parts_with(parts(), blocks, is_measured), forced, {.width = options.width});
  if (options.graph_is_derived) {
    say_.features = 1;
    std::ranges::fill(say_.parts, 1);
  }
  if (say_.kept.cols > 0) {
    Features kept = project(backend, features(), on_device(backend, say_.kept));
    reduced_.emplace(std::move(kept));
  }
  if (are_words()) {
    // No few words have groups of their own, and a direction that fails the test may still mark a small cluster. Those
    // that were reduced lead already.
    say_.directions = say_.shift = {};
    if (reduced_ && say_.kept.cols == 0) {
      directions_ = one_hot(backend, singletons(backend, features().cols()).values, features().cols());
      shift_ = Buffer<float>::zeros(backend, features().cols());
    }
  } else if (say_.directions.cols > 0) {
    directions_ = on_device(backend, say_.directions);
    shift_ = as_floats(backend, say_.shift.values);
  }
  axes_.emplace(principal_axes(are_words(), features().cols()));
  if (are_words()) words_.emplace(backend, prepared.matrix, prepared.statistics);
}

bool Reduced::are_measured() const {
  const std::vector<bool> named =
      parts_with(parts(), prepared_.recipe.blocks, [](const Block& block) { return !is_measured(block); });
  for (size_t part = 0; part < named.size(); ++part) {
    if (named[part] && say_.parts[part] > 0) return false;
  }
  return true;
}

double Reduced::values_per_node() const {
  if (are_words()) return std::max(1.0, sum(prepared_.statistics.uses) / static_cast<double>(features().nodes()));
  double values = 0;
  for (size_t part = 0; part < parts().size(); ++part) {
    for (const int32_t b : parts()[part].blocks) {
      const Block& block = prepared_.recipe.blocks[b];
      if (say_.parts[part] > 0) values += block.kind == Kind::category ? 1 : static_cast<double>(block.width);
    }
  }
  return std::max(1.0, values);
}

Directions Reduced::directions(int64_t most) const {
  if (are_words() && most >= features().cols()) return {};
  return {directions_.view().col_range(0, std::min(most, directions_.view().cols)), shift_.data(),
          prepared_.described.data()};
}

PrincipalAxes Reduced::principal_axes(bool by_direction, int64_t count) const {
  const Buffer<int32_t> rows = sample_rows(backend_, features().nodes(), axis_rows(), {1, ops::Purpose::panel});
  return {backend_, features().gather(rows.download()), by_direction, count};
}

MatrixBuffer Reduced::scores(const Buffer<int32_t>* rows, int64_t count) const {
  const ConstMatrix described{prepared_.described.data(), features().rows(), 1, 1};
  if (rows == nullptr) {
    MatrixBuffer all = axes_->scores(features(), count);
    backend_.for_each(all, ops::KeepRows{all, described.data});
    return all;
  }
  MatrixBuffer some = axes_->scores(Features(backend_, features().gather(rows->download())), count);
  const MatrixBuffer flags = features().share().gather(described, *rows);
  const Buffer<float> listed(backend_, rows->size());
  backend_.for_each(flags, ops::Copy{flags, {listed.data(), listed.size(), 1, 1}});
  backend_.for_each(some, ops::KeepRows{some, listed.data()});
  return some;
}

}  // namespace smoothcut
