#include "host/api/together.hpp"

#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/nodes/share.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

std::vector<std::string> texts_of_ranks(Backend& backend, const std::string& own) {
  const std::vector<char> all =
      Share::of_input(backend, 0).joined(std::vector<char>(own.c_str(), own.c_str() + own.size() + 1));
  std::vector<std::string> texts;
  for (size_t at = 0; at < all.size(); at += texts.back().size() + 1) texts.emplace_back(&all[at]);
  return texts;
}

void require_equal(Backend& backend, const std::string& own, std::string_view what) {
  const std::vector<std::string> all = texts_of_ranks(backend, own);
  const auto other = std::ranges::find_if(all, [&](const std::string& text) { return text != all.front(); });
  if (other != all.end())
    refuse("all ranks must have the same {}, but rank 0 has {} and rank {} has {}", what, all.front(),
           other - all.begin(), *other);
}

}  // namespace

void together(Backend& backend, const std::function<void()>& work) {
  if (backend.ranks() == nullptr) return work();
  std::string fault;  // Its kind, then its message.
  try {
    work();
  } catch (const InputError& error) {
    fault = fmt::format("I{}", error.what());
  } catch (const MemoryError& error) {
    fault = fmt::format("M{}", error.what());
  }
  for (const std::string& text : texts_of_ranks(backend, fault)) {
    if (text.starts_with('I')) throw InputError(text.substr(1));
    if (text.starts_with('M')) throw MemoryError(text.substr(1));
  }
}

int64_t validate_blocks(Backend& backend, const Layout& layout, const FeatureView& features) {
  // The steps on samples run on every rank, and must give the same bytes there.
  require_equal(backend, backend.traits().model, "device");
  const bool is_sparse = std::holds_alternative<SparseView>(features);
  require_equal(backend, fmt::format("{} {} columns", cols_of(features), is_sparse ? "sparse" : "dense"), "features");
  const Share share = Share::of_input(backend, rows_of(features));
  backend.lower_limit(std::ranges::min(share.joined(std::vector{backend.memory_limit()})));
  together(backend, [&] {
    if (!layout.adjacency || !layout.coordinates.empty())
      refuse("ranks need a graph's edges, and cannot build them from coordinates or features");
    if (!layout.batches.empty()) refuse("ranks cannot align batches");
    validate_block(*layout.adjacency, features, &backend, share.first(), share.total());
  });
  return share.total();
}

}  // namespace smoothcut
