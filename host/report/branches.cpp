#include "host/report/page_parts.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kMostBranches = 200;  // Of a level.
constexpr int64_t kMostChildren = 12;   // Below the level of the result.
constexpr int64_t kMostValues = 200'000;

struct Branch {
  int32_t cluster;
  int32_t parent;  // Its place among the branches of the level above, or 0 at the top.
};

// One level, seen from the branches of the level above.
class Level {
 public:
  Level(const Tree& tree, size_t level, std::span<const int64_t> leaf_sizes, std::span<const Branch> above)
      : tree_(tree), level_(level), sizes_(tree.levels[level].clusters), parents_(sizes_.size()) {
    std::vector<int32_t> places(level == 0 ? 0 : tree.levels[level - 1].clusters, -1);
    for (int32_t place = 0; place < std::ssize(above); ++place) places[above[place].cluster] = place;
    for (size_t leaf = 0; leaf < leaf_sizes.size(); ++leaf) {
      const int32_t cluster = tree.levels[level].of_leaves[leaf];
      sizes_[cluster] += leaf_sizes[leaf];
      if (level > 0) parents_[cluster] = places[tree.levels[level - 1].of_leaves[leaf]];
    }
    children_.resize(std::max<size_t>(1, above.size()));
    const int64_t most = level == tree.chosen ? kMostCards : kMostBranches;
    for (int32_t cluster = 0; cluster < std::ssize(sizes_) && std::ssize(branches_) < most; ++cluster) {
      const int32_t parent = parents_[cluster];
      if (parent < 0 || (level == tree.chosen && cluster >= kMostCards)) continue;
      if (level > tree.chosen && std::ssize(children_[parent]) == kMostChildren) continue;
      children_[parent].push_back(static_cast<int32_t>(branches_.size()));
      branches_.push_back({cluster, parent});
    }
  }

  const std::vector<Branch>& branches() const { return branches_; }
  int64_t size(const Branch& branch) const { return sizes_[branch.cluster]; }

  /// One for each branch.
  std::vector<Profile> describe(Describer& describer) const {
    std::vector<Profile> profiles(branches_.size());
    if (!describer.has_features()) return profiles;
    std::vector<Part> parts = sample(describer);
    for (size_t parent = 0; parent < children_.size(); ++parent) {
      const std::vector<int32_t>& children = children_[parent];
      Part& others = parts[branches_.size() + parent];
      if (children.empty() || (children.size() == 1 && others.size == 0)) continue;
      std::vector<Part> family;
      family.reserve(children.size() + 1);
      for (const int32_t child : children) family.push_back(std::move(parts[child]));
      family.push_back(std::move(others));
      std::vector<Profile> described(children.size());
      describer.describe(described, family);
      for (size_t at = 0; at < children.size(); ++at) profiles[children[at]] = std::move(described[at]);
    }
    return profiles;
  }

 private:
  // A part for each branch, and then one for each parent's other children.
  std::vector<Part> sample(const Describer& describer) const {
    std::vector<int32_t> part_of = parents_;
    for (int32_t& part : part_of) part += part < 0 ? 0 : static_cast<int32_t>(branches_.size());
    for (int32_t place = 0; place < std::ssize(branches_); ++place) part_of[branches_[place].cluster] = place;
    std::vector<int64_t> sizes(branches_.size() + children_.size());
    for (size_t cluster = 0; cluster < sizes_.size(); ++cluster) {
      if (part_of[cluster] >= 0) sizes[part_of[cluster]] += sizes_[cluster];
    }
    const std::vector<int32_t>& of_leaves = tree_.levels[level_].of_leaves;
    return sample_parts(std::ssize(tree_.leaves), sizes, describer.rows_for_each(sizes, kMostValues),
                        [&](int32_t node) { return part_of[of_leaves[tree_.leaves[node]]]; });
  }

  const Tree& tree_;
  size_t level_;
  std::vector<int64_t> sizes_;
  std::vector<int32_t> parents_;  // For each cluster, as in Branch; -1 if its parent is no branch.
  std::vector<Branch> branches_;
  std::vector<std::vector<int32_t>> children_;  // For each branch above, places in `branches_`.
};

}  // namespace

Json tree_json(const Run& run, Describer& describer) {
  if (!run.diagnosis || run.diagnosis->tree.levels.size() < 2) return {};
  const Tree& tree = run.diagnosis->tree;
  std::vector<int64_t> leaf_sizes(tree.levels.front().of_leaves.size());
  for (const int32_t leaf : tree.leaves) ++leaf_sizes[leaf];

  Json levels = Json::array();
  std::vector<Branch> above;
  for (size_t index = 0; index < tree.levels.size(); ++index) {
    const Level level(tree, index, leaf_sizes, above);
    above = level.branches();
    // The level of the result has its cards.
    const std::vector<Profile> described = index == tree.chosen ? std::vector<Profile>() : level.describe(describer);
    Json& listed = levels.emplace_back(Json::array());
    for (size_t place = 0; place < above.size(); ++place) {
      const Branch& branch = above[place];
      Json& entry = listed.emplace_back(Json::array({branch.cluster, branch.parent, level.size(branch)}));
      if (!described.empty()) entry.insert(entry.end(), {described[place].name, described[place].description});
    }
  }
  return {{"levels", levels}, {"chosen", tree.chosen}};
}

}  // namespace smoothcut
