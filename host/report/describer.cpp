#include "host/report/describer.hpp"

#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

void check_input(const Run& run, const Input& input) {
  const Names& names = input.names;
  if (!input.labels.empty() && std::ssize(input.labels) != std::ssize(run.clusters))
    refuse("there are {} labels for {} nodes", input.labels.size(), std::ssize(run.clusters));
  if (!names.nodes.empty() && std::ssize(names.nodes) != std::ssize(run.clusters))
    refuse("there are {} names for {} nodes", names.nodes.size(), std::ssize(run.clusters));
  if (!names.features.empty() && rows_of(input.features) > 0 && std::ssize(names.features) != cols_of(input.features))
    refuse("there are {} names for {} features", names.features.size(), cols_of(input.features));
  if (!names.classes.empty() && !input.labels.empty() && std::ranges::max(input.labels) >= std::ssize(names.classes))
    refuse("class {} has no name", std::ranges::max(input.labels));
}

std::optional<TraitFinder> finder_for(const Run& run, const Input& input) {
  check_input(run, input);
  if (!std::visit([&](const auto& view) { return is_readable(view, std::ssize(run.clusters)); }, input.features))
    return {};
  return std::optional<TraitFinder>(std::in_place, input.features, run.diagnosis ? &*run.diagnosis : nullptr);
}

}  // namespace

Describer::Describer(const Run& run, const Input& input)
    : finder_(finder_for(run, input)), wording_(input, finder_ ? &*finder_ : nullptr) {}

int64_t Describer::rows_for_each(std::span<const int64_t> sizes, int64_t values, int64_t least_rows) const {
  return smoothcut::rows_for_each(sizes, finder_ ? finder_->rows_for(values) : 0, least_rows);
}

void Describer::describe(std::span<Profile> profiles, std::span<const Part> parts) {
  if (finder_) {
    std::vector<std::vector<Trait>> traits = finder_->find(parts);
    for (size_t at = 0; at < profiles.size(); ++at) {
      profiles[at].traits = std::move(traits[at]);
      profiles[at].description = wording_.description(profiles[at].traits);
    }
  }
  wording_.name(profiles);
}

}  // namespace smoothcut
