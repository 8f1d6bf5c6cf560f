#include "host/report/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cmath>
#include <map>

namespace smoothcut {
namespace {

using Measure = Trait::Measure;

constexpr size_t kKeptOfTerms = 24;

std::string number_text(double value, int digits) {
  const double size = std::abs(value);
  if (size < std::pow(10, digits) - 0.5 || size >= 1e15) return fmt::format("{:.{}g}", value, digits);
  // Years and the like have no separator.
  return size < 9999.5 ? fmt::format("{:.0f}", value) : grouped(std::llround(value));
}

// Times without a date fall on the first day of 1970.
std::string date_text(double days, bool with_time) {
  const double day = std::floor(days);
  const auto minutes = static_cast<int>((days - day) * 1440 + 1e-3) % 1440;
  std::string time = fmt::format("{:02}:{:02}", minutes / 60, minutes % 60);
  if (day == 0 && days != 0) return time;
  const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::days(static_cast<int64_t>(day))));
  return fmt::format("{}-{:02}-{:02}{}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
                     with_time ? " " + time : "");
}

// Whether a level says nothing without its column's name, as 3, B and 0150 do not.
bool is_bare(std::string_view level) {
  return level.size() < 3 || level.find_first_not_of("0123456789.-+ ") == std::string_view::npos;
}

}  // namespace

std::string shortened(std::string name, size_t kept_at_each_end) {
  if (name.size() <= 2 * kept_at_each_end + 8) return name;
  const auto character_at = [&](size_t byte) {
    while (byte > 0 && (static_cast<unsigned char>(name[byte]) & 0xC0U) == 0x80U) --byte;
    return byte;
  };
  return name.substr(0, character_at(kept_at_each_end)) + "…" +
         name.substr(character_at(name.size() - kept_at_each_end));
}

std::string grouped(int64_t number) {
  std::string text = std::to_string(number);
  for (int64_t at = std::ssize(text) - 3; at > (number < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string share_text(double share, int digits) {
  const int decimals = digits - 3;
  const double step = std::pow(10, -decimals);
  const double percent = std::clamp(100 * share, 0.0, 100.0);
  if (percent > 1e-7 && percent < step / 2) return fmt::format("<{:.{}f}%", step, decimals);
  if (percent < 100 - 1e-7 && percent >= 100 - step / 2) return fmt::format(">{:.{}f}%", 100 - step, decimals);
  return fmt::format("{:.{}f}%", percent, decimals);
}

std::string called(const Names& names, int64_t node) {
  const std::string_view caption = caption_of(names, node);
  return caption.empty() ? names.node(node) : std::string(caption);
}

Wording::Wording(const Input& input, const TraitFinder* finder) : input_(input), finder_(finder) {
  if (!input.encoding) return;
  for (const ColumnEncoding& column : input.encoding->columns)
    ends_.push_back((ends_.empty() ? 0 : ends_.back()) + column.width());
}

const ColumnEncoding* Wording::column_of(int64_t feature) const {
  const auto end = std::ranges::upper_bound(ends_, feature);
  return end == ends_.end() ? nullptr : &input_.encoding->columns[end - ends_.begin()];
}

Wording::Term Wording::term_of(int64_t feature) const {
  const ColumnEncoding* column = column_of(feature);
  if (column != nullptr && column->has_terms()) {
    const int64_t from_end = *std::ranges::upper_bound(ends_, feature) - feature;
    return {shortened(column->name, kKeptOfTerms),
            column->kind == Kind::flag ? "" : shortened(*(column->terms.end() - from_end), kKeptOfTerms)};
  }
  const Names& names = input_.names;
  return {names.features.empty() ? fmt::format("#{}", feature) : shortened(names.features[feature], kKeptOfTerms)};
}

std::string Wording::value_text(const Trait& trait, double value, int digits) const {
  if (trait.measure == Measure::share || trait.measure == Measure::presence) return share_text(value, digits);
  const ColumnEncoding* column = column_of(trait.feature);
  if (trait.measure != Measure::date || column == nullptr || column->form != ColumnEncoding::Form::dates)
    return number_text(value, digits);
  return date_text(column->first_day + value, digits > 3);
}

Wording::Phrase Wording::phrase(const Trait& trait) const {
  const auto [column, level] = term_of(trait.feature);
  Phrase told;
  if (trait.measure == Measure::presence) {
    told.subject = level.empty() ? column : level;
  } else if (trait.measure == Measure::share) {
    told.subject = level.empty() ? column : column + " " + level;
  } else {
    told.subject = (trait.measure == Measure::mean ? "mean " : "median ") + column;
  }
  for (int digits = 3; digits <= 7 && told.inside == told.elsewhere; ++digits) {
    told.inside = value_text(trait, trait.inside, digits);
    told.elsewhere = value_text(trait, trait.elsewhere, digits);
  }
  return told;
}

std::string_view Wording::list_of(const Trait& trait) const {
  if (trait.measure != Measure::presence) return "";
  return term_of(trait.feature).level.empty() ? "features" : "words";
}

std::string Wording::description(std::span<const Trait> traits) const {
  std::vector<std::string> clauses;
  std::map<std::string_view, size_t> lists;
  for (const Trait& trait : traits) {
    const auto [subject, inside, elsewhere] = phrase(trait);
    const std::string_view list = list_of(trait);
    if (list.empty()) {
      clauses.push_back(
          fmt::format("{}{} {} against {}", subject, trait.measure == Measure::share ? ":" : "", inside, elsewhere));
    } else if (const auto [place, is_new] = lists.try_emplace(list, clauses.size()); is_new) {
      clauses.push_back(fmt::format("{}: {}", list, subject));
    } else {
      clauses[place->second] += ", " + subject;
    }
  }
  return fmt::to_string(fmt::join(clauses, "; "));
}

std::string Wording::tag(const Trait& trait) const {
  const auto [column, level] = term_of(trait.feature);
  const bool has_more = trait.strength > 0;
  if (trait.measure == Measure::presence) return level.empty() ? column : level;
  if (trait.measure == Measure::date) return (has_more ? "late " : "early ") + column;
  if (trait.measure != Measure::share)
    return (finder_->block_of(trait.feature).width > 1 && has_more ? "" : has_more ? "high " : "low ") + column;
  // A name must hold for most of the cluster.
  if (!has_more) return (trait.inside < 0.5 ? "not " : "less ") + column;
  return (trait.inside < 0.5 ? "more " : "") + (level.empty() ? column : is_bare(level) ? column + " " + level : level);
}

// One that most other nodes have too, or another form of one that is there, as "networks" is of "network".
bool Wording::is_idle_word(const Trait& trait, std::span<const std::string> tags) const {
  const std::string word = term_of(trait.feature).level;
  if (trait.measure != Measure::presence || word.empty()) return false;
  return trait.elsewhere > 0.5 || std::ranges::any_of(tags, [&](const std::string& other) {
           return std::min(word.size(), other.size()) >= 4 && (word.starts_with(other) || other.starts_with(word));
         });
}

// Two traits, or three words, and `extra` more. The place of a column in an embedding tells a reader less than the
// name of a member does.
std::string Wording::name_of(const Profile& profile, size_t extra) const {
  const auto has_meaning = [&](const Trait& trait) {
    const ColumnEncoding* column = column_of(trait.feature);
    return !input_.names.features.empty() && (column == nullptr || column->form != ColumnEncoding::Form::vectors);
  };
  const std::vector<int32_t>& members = profile.best_connected.empty() ? profile.typical : profile.best_connected;
  const bool has_named_member = !members.empty() && !(input_.names.nodes.empty() && input_.names.captions.empty());
  const bool takes_any = !has_named_member && std::ranges::none_of(profile.traits, has_meaning);

  std::vector<std::string> tags;
  int room = 6;  // A trait takes 3, and a word 2.
  for (const Trait& trait : profile.traits) {
    if ((!takes_any && !has_meaning(trait)) || (!tags.empty() && is_idle_word(trait, tags))) continue;
    const int cost = finder_->block_of(trait.feature).width > 1 && trait.measure != Measure::share ? 2 : 3;
    const bool is_minor = !tags.empty() && 3 * std::abs(trait.strength) < std::abs(profile.traits.front().strength);
    if (room < 2 || is_minor) {
      if (extra == 0) break;
      --extra;
    }
    room -= cost;
    tags.push_back(tag(trait));
  }
  if ((tags.empty() || extra > 0) && !members.empty()) {
    tags.push_back(fmt::format("around {}{}", has_named_member ? "" : "node ",
                               shortened(called(input_.names, members.front()), kKeptOfTerms)));
  }
  return fmt::to_string(fmt::join(tags, ", "));
}

void Wording::name(std::span<Profile> profiles) const {
  for (Profile& profile : profiles) profile.name = name_of(profile, 0);
  for (const size_t extra : {1, 2}) {
    std::map<std::string, std::vector<Profile*>> namesakes;
    for (Profile& profile : profiles) namesakes[profile.name].push_back(&profile);
    for (const auto& [name, sharing] : namesakes) {
      for (Profile* profile : sharing) profile->name = sharing.size() > 1 ? name_of(*profile, extra) : name;
    }
  }
}

}  // namespace smoothcut
