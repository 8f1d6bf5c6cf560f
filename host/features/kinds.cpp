#include "host/features/kinds.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "host/features/distribution.hpp"

namespace smoothcut {
namespace {

// The fewest columns that are taken for a whole, by how much else speaks for it. An ordinary table seldom has more
// that look alike by chance.
constexpr int64_t kFewestOnOneRange = 8;
constexpr int64_t kFewestCounted = 16;
constexpr int64_t kFewestOfLikeSpread = 24;

using Columns = std::vector<int32_t>;

template <class Test>
Columns those(Columns columns, const Test& test) {
  std::erase_if(columns, std::not_fn(test));
  return columns;
}

template <class Measure>
double quantile(const Columns& columns, double share, const Measure& measure) {
  std::vector<double> values(columns.size());
  std::ranges::transform(columns, values.begin(), measure);
  const auto wanted = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, wanted);
  return *wanted;
}

class Sorter {
 public:
  Sorter(const RowSample& sample, std::span<const std::optional<Kind>> stated)
      : sample_(sample), found_(sample.columns.rows()) {
    std::map<Kind, Columns> wholes;
    for (int32_t col = 0; col < sample.columns.rows(); ++col) {
      of_.emplace_back(sample, col);
      (stated.empty() || !stated[col] ? open_ : wholes[*stated[col]]).push_back(col);
    }
    for (const auto& [kind, columns] : wholes) {
      if (kind == Kind::count || kind == Kind::vector || kind == Kind::text) take(columns, kind);
      for (const int32_t col : columns) found_[col].kind = kind;
    }
  }

  std::vector<Membership> sort() && {
    take(on_one_range(), Kind::vector);
    const Columns counted = counted_together();
    if (std::ssize(used(counted)) >= kFewestCounted || std::ssize(counted) >= 4 * kFewestCounted) {
      // Where zeros are the rule, roots and idf serve genes as well as words.
      if (mean_fill(counted) >= 0.25 && share_a_depth(counted)) {
        take(counted, Kind::count);
      } else if (mean_fill(counted) < 0.5) {
        take(counted, Kind::text);
      }
    }
    take(shares_of_one(), Kind::vector);
    for (const bool flags : {false, true})
      take(of_like_spread(those(open_, [&](int32_t col) { return of_[col].is_flag() == flags; })), Kind::vector);
    for (const int32_t col : open_) found_[col].kind = lone_kind(of_[col]);
    return std::move(found_);
  }

 private:
  static Kind lone_kind(const Distribution& column) {
    if (column.is_flag()) return Kind::flag;
    if (!column.is_heavy_tailed()) return Kind::number;
    return column.is_whole() && column.least() >= 0 ? Kind::count : Kind::amount;
  }

  void take(const Columns& columns, Kind kind) {
    for (const int32_t col : columns) found_[col] = {kind, wholes_};
    std::erase_if(open_, [&](int32_t col) { return found_[col].whole == wholes_; });
    ++wholes_;
  }

  Columns non_negative() const {
    return those(open_, [&](int32_t col) { return of_[col].least() >= 0; });
  }
  Columns used(const Columns& columns) const {
    return those(columns, [&](int32_t col) { return !of_[col].nonzeros().empty(); });
  }
  double mean_fill(const Columns& columns) const {
    double total = 0;
    for (const int32_t col : columns) total += of_[col].fill();
    return total / static_cast<double>(columns.size());
  }
  // The mean of the values that are not zero.
  double typical(int32_t col) const {
    const std::span<const float> values = of_[col].nonzeros();
    return std::accumulate(values.begin(), values.end(), 0.0) / std::max(1.0, static_cast<double>(values.size()));
  }

  template <class Visit>
  void for_each_value(int32_t col, const Visit& visit) const {
    const SparseMatrix& columns = sample_.columns;
    for (int64_t e = columns.offsets[col]; e < columns.offsets[col + 1]; ++e)
      visit(columns.indices[e], of_[col].plain().known(columns.values[e]));
  }

  // Each row's sum of logarithms, which no one column can decide.
  std::vector<double> depths(const Columns& columns) const {
    std::vector<double> sums(sample_.size());
    for (const int32_t col : columns)
      for_each_value(col, [&](int32_t row, float value) { sums[row] += ops::logarithm(1 + value); });
    return sums;
  }

  // The correlation of one of those columns with the sum of the others.
  double follows(int32_t col, const std::vector<double>& depths) const {
    std::vector<double> own(depths.size());
    for_each_value(col, [&](int32_t row, float value) { own[row] = ops::logarithm(1 + value); });
    const auto rows = static_cast<double>(own.size());
    const double own_mean = std::accumulate(own.begin(), own.end(), 0.0) / rows;
    const double others_mean = std::accumulate(depths.begin(), depths.end(), 0.0) / rows - own_mean;
    double product = 0;
    double own_squares = 0;
    double others_squares = 0;
    for (size_t row = 0; row < own.size(); ++row) {
      const double others = depths[row] - own[row] - others_mean;
      product += (own[row] - own_mean) * others;
      own_squares += (own[row] - own_mean) * (own[row] - own_mean);
      others_squares += others * others;
    }
    return product > 0 ? product / std::sqrt(own_squares * others_squares) : 0;
  }

  // Pixels and ratings: most columns end at the same value, and use the range below it.
  Columns on_one_range() const {
    const Columns candidates = non_negative();
    const Columns graded = those(candidates, [&](int32_t col) { return !of_[col].is_flag(); });
    if (std::ssize(graded) < kFewestOnOneRange) return {};
    const double top = quantile(graded, 0.75, [&](int32_t col) { return of_[col].most(); });
    Columns members = those(candidates, [&](int32_t col) {
      return of_[col].most() <= 1.05 * top && (of_[col].most() > top / 2 || of_[col].fill() < 0.25);
    });
    const Columns reaching = those(graded, [&](int32_t col) { return std::abs(of_[col].most() - top) <= 0.05 * top; });
    if (std::ssize(reaching) < kFewestOnOneRange || 2 * reaching.size() < used(members).size()) return {};

    const auto median = [&](const auto& measure) { return quantile(reaching, 0.5, measure); };
    const double share_at_top = median([&](int32_t col) {
      const std::span<const float> values = of_[col].nonzeros();
      return static_cast<double>(values.end() - std::ranges::lower_bound(values, 0.98 * top)) /
             static_cast<double>(values.size());
    });
    if (std::ssize(reaching) < kFewestOfLikeSpread && share_at_top < 0.03) return {};
    if (mean_fill(members) >= 0.5) return members;
    // Words can end alike too: at a small count, or because each was divided by its largest value.
    const bool has_shades = median([&](int32_t col) { return of_[col].nonzeros().front(); }) < top / 8;
    const bool is_bright = median([&](int32_t col) { return typical(col); }) > 0.4 * top;
    return mean_fill(members) > 0.05 && has_shades && is_bright ? members : Columns{};
  }

  // The columns that may be words or genes. One that is seldom zero and unlike the rest, such as an age, must show
  // that it rises and falls with them.
  Columns counted_together() const {
    const Columns candidates = non_negative();
    const auto is_rare = [&](int32_t col) { return of_[col].fill() < 0.5; };
    Columns usual = used(those(candidates, is_rare));
    if (std::ssize(usual) < kFewestCounted) usual = used(candidates);
    if (std::ssize(usual) < kFewestCounted) return those(candidates, is_rare);
    const bool flags = quantile(usual, 0.02, [&](int32_t col) { return of_[col].is_flag(); }) > 0;
    const bool whole = quantile(usual, 0.1, [&](int32_t col) { return of_[col].is_whole(); }) > 0;
    const double large = 3 * quantile(usual, 0.9, [&](int32_t col) { return typical(col); });
    std::vector<double> sums;
    return those(candidates, [&](int32_t col) {
      // A count that is 1 so often would sometimes be 2.
      const bool is_mark = !flags && of_[col].is_flag() && of_[col].fill() > 0.2;
      if (is_rare(col) && !is_mark) return true;
      if (flags || (whole && !of_[col].is_whole())) return of_[col].is_flag();
      const bool is_measure = typical(col) > large || of_[col].least() > of_[col].median() / 2;
      if (!is_measure && !is_mark) return true;
      if (sums.empty()) sums = depths(candidates);
      return follows(col, sums) > 0.15;
    });
  }

  // Counts rise and fall together, or vary as much as chance makes them. Those that are not whole must be too large
  // to be logarithms, and have zeros.
  bool share_a_depth(const Columns& all) const {
    const Columns columns = used(all);
    const auto median = [&](const auto& measure) { return quantile(columns, 0.5, measure); };
    const bool whole = median([&](int32_t col) { return of_[col].is_whole(); }) > 0;
    const double most = median([&](int32_t col) { return of_[col].most(); });
    if (most <= 1 || (!whole && (most < 30 || mean_fill(columns) > 0.95))) return false;
    if (median([&](int32_t col) { return of_[col].most() / typical(col); }) < 2) return false;
    const std::vector<double> sums = depths(columns);
    return median([&](int32_t col) { return follows(col, sums); }) > 0.1 ||
           (whole && mean_fill(columns) < 0.95 && most < 30);
  }

  // Such as the topics of a text, which add up to 1.
  Columns shares_of_one() const {
    const Columns members =
        those(non_negative(), [&](int32_t col) { return of_[col].most() <= 1 && !of_[col].is_flag(); });
    if (members.size() < 3) return {};
    std::vector<double> sums(sample_.size());
    for (const int32_t col : members) for_each_value(col, [&](int32_t row, float value) { sums[row] += value; });
    std::erase(sums, 0.0);
    const int64_t ones = std::ranges::count_if(sums, [](double sum) { return std::abs(sum - 1) < 0.03; });
    return 10 * ones >= 9 * std::ssize(sums) ? members : Columns{};
  }

  // An embedding. A column whose unit is far from the others' is none of it, and amounts are better off as logarithms.
  Columns of_like_spread(const Columns& candidates) const {
    const auto spread = [&](int32_t col) {
      const auto [low, high] = of_[col].fences(of_[col].plain());
      return double{high} - low;
    };
    const Columns varying = those(candidates, [&](int32_t col) { return spread(col) > 0; });
    if (std::ssize(varying) < kFewestOfLikeSpread) return {};
    const double usual = quantile(varying, 0.5, spread);
    const auto is_like = [&](int32_t col) { return spread(col) > usual / 4 && spread(col) < 4 * usual; };
    const Columns like = those(varying, is_like);
    if (std::ssize(like) < kFewestOfLikeSpread || 5 * like.size() < 4 * varying.size()) return {};
    const auto is_amount = [&](int32_t col) { return of_[col].least() >= 0 && of_[col].is_heavy_tailed(); };
    if (quantile(like, 0.5, is_amount) > 0) return {};
    // Models leave a few entries all but unused. At a scale of its own, each would weigh as much as all the others.
    const bool has_few_others = 20 * like.size() >= 19 * varying.size();
    return those(candidates, [&](int32_t col) {
      return spread(col) == 0 || is_like(col) || (has_few_others && spread(col) < usual);
    });
  }

  const RowSample& sample_;
  std::vector<Distribution> of_;
  std::vector<Membership> found_;
  Columns open_;
  int wholes_ = 0;
};

}  // namespace

std::vector<Membership> find_kinds(const RowSample& sample, std::span<const std::optional<Kind>> stated) {
  return Sorter(sample, stated).sort();
}

std::vector<Block> blocks_of(std::span<const Membership> columns, std::span<const std::string> names) {
  const auto name = [&](int64_t col) { return names.empty() ? std::to_string(col) : names[col]; };
  std::map<int, std::pair<int64_t, int64_t>> ends;
  for (int64_t col = 0; col < std::ssize(columns); ++col)
    ends.try_emplace(columns[col].whole, col, col).first->second.second = col;
  std::vector<Block> blocks;
  for (int64_t col = 0; col < std::ssize(columns); ++col) {
    const auto [kind, whole] = columns[col];
    if (whole >= 0 && col > 0 && columns[col - 1].whole == whole) {
      ++blocks.back().width;
      continue;
    }
    const auto [first, last] = ends[whole];
    blocks.push_back({whole < 0 || first == last ? name(col) : name(first) + " to " + name(last), kind, col});
  }
  return blocks;
}

}  // namespace smoothcut
