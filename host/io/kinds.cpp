#include "host/io/kinds.hpp"

#include <cctype>

#include "host/core/refuse.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

// Words that say which end a column is, or that it holds ids, and not what those name.
constexpr std::string_view kFillers =
    "ids idx index key num number name code uuid guid new old node vertex entity source src from start head origin "
    "target tgt dst dest destination end tail left right first second one two out who whom subject object col column "
    "unnamed";
// Whatever is one of these to another is of the other's kind.
constexpr std::string_view kRelatives =
    "neighbor neighbour parent child ancestor descendant sibling other related similar next prev previous successor "
    "predecessor peer partner citing cited citation reference ref winner loser home away ego alter referrer referred "
    "mention mentioned reply retweeted dependency dependent regulator upstream downstream bait prey follow followed "
    "following";
// So are these, unless the other is known not to be a person.
constexpr std::string_view kRelatedPeople =
    "friend follower followee spouse contact coauthor colleague collaborator manager supervisor boss sender receiver "
    "recipient caller callee payer payee";
// Each line is a kind. Two words of one line, as doctor and patient, may still be numbered apart.
constexpr std::array<std::string_view, 9> kKinds{
    "user uid usr customer cust client person people member author actor director student teacher patient doctor "
    "employee "
    "buyer shopper viewer listener reader player reviewer voter visitor subscriber developer cardholder",
    "item iid product prod sku asin movie film book isbn song track album game app article paper publication document "
    "doc "
    "post tweet video photo recipe course ad repo repository project question page order invoice basket transaction "
    "job",
    "tag hashtag category genre keyword word term topic skill ingredient",
    "group club team company employer organization organisation store shop merchant business venue restaurant hotel "
    "school subreddit forum channel event artist playlist",
    "device card",
    "gene protein",
    "drug compound chemical",
    "disease phenotype symptom diagnosis",
    "location place city country poi"};

bool is_relative(const std::string& word) { return is_among(word, kRelatives) || is_among(word, kRelatedPeople); }

// In lower case and in the singular, without fillers: "Source userIDs" has the one word "user".
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words{""};
  for (char before = ' '; const char letter : name) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_letter = code > 127 || std::isalpha(code) != 0;
    if (!is_letter || (std::isupper(code) != 0 && before >= 'a')) words.emplace_back();
    if (is_letter) words.back() += static_cast<char>(std::tolower(code));
    before = letter;
  }
  const auto is_known = [](const std::string& word) {
    return is_relative(word) || is_among(word, kFillers) ||
           std::ranges::any_of(kKinds, [&](std::string_view kind) { return is_among(word, kind); });
  };
  for (std::string& word : words) {
    for (const std::string_view ending : {"s", "id"}) {
      if (!is_known(word) && word.size() >= ending.size() + 3 && word.ends_with(ending))
        word.resize(word.size() - ending.size());
    }
  }
  std::erase_if(
      words, [&](const std::string& word) { return is_among(word, kFillers) || (word.size() < 3 && !is_known(word)); });
  return words;
}

// By the last word that has one: a user's group is a group.
std::optional<size_t> kind_of(const std::vector<std::string>& words) {
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    const auto* kind = std::ranges::find_if(kKinds, [&](std::string_view list) { return is_among(*word, list); });
    if (kind != kKinds.end()) return kind - kKinds.begin();
  }
  return is_among(words.back(), kRelatedPeople) ? std::optional<size_t>(0) : std::nullopt;
}

std::array<IdList, 2> sides_of(std::span<const Key> ends) {
  std::array<IdList, 2> sides;
  for (size_t at = 0; at < ends.size(); ++at) sides[at % 2].add(ends[at]);
  return sides;
}

// Whether two columns cannot have been numbered apart, for they agree as chance would not make them.
bool show_one_kind(const GraphPart& graph, const IdTable& ids) {
  std::array<std::vector<double>, 2> degrees{std::vector<double>(graph.ids.size()),
                                             std::vector<double>(graph.ids.size())};
  int64_t loops = 0;
  for (size_t at = 0; at < graph.ends.size(); ++at) {
    ++degrees[at % 2][graph.ids.find(graph.ends[at])];
    loops += at % 2 == 1 && graph.ends[at] == graph.ends[at - 1] ? 1 : 0;
  }
  std::vector<Key> shared;
  double expected_loops = 0;
  for (int32_t node = 0; node < graph.ids.size(); ++node) {
    if (degrees[0][node] * degrees[1][node] > 0) shared.push_back(graph.ids.keys()[node]);
    expected_loops += 2 * degrees[0][node] * degrees[1][node] / static_cast<double>(graph.ends.size());
  }
  const std::optional<NumberRange> range = number_range(shared, ids);
  if (!range) return true;             // Words do not coincide by chance.
  constexpr double kBeyondChance = 7;  // A count with this mean is zero once in a thousand times.
  if (loops == 0 && expected_loops > kBeyondChance) return true;
  // Nor do numbers that lie far apart.
  std::array<double, 2> within{};
  for (int32_t node = 0; node < graph.ids.size(); ++node) {
    const int64_t number = ids.number(graph.ids.keys()[node]).value_or(-1);
    for (const size_t side : {0, 1})
      within[side] += number >= range->least && number <= range->most && degrees[side][node] > 0 ? 1 : 0;
  }
  const double expected_shared = within[0] * within[1] / (static_cast<double>(range->most - range->least) + 1);
  return static_cast<double>(shared.size()) > kBeyondChance * (1 + expected_shared);
}

}  // namespace

std::optional<bool> name_two_kinds(const std::string& source, const std::string& target) {
  const std::array words{words_of(source), words_of(target)};
  if (words[0].empty() || words[1].empty()) return false;
  const std::array kinds{kind_of(words[0]), kind_of(words[1])};
  if (kinds[0] && kinds[1] && kinds[0] != kinds[1]) return true;
  for (const std::string& one : words[0]) {
    for (const std::string& other : words[1]) {
      // As in mentor and mentee.
      const bool share_stem = one.substr(0, one.size() - 2) == other.substr(0, other.size() - 2) && one.size() > 5;
      if (one == other || share_stem || is_relative(one) || is_relative(other)) return false;
    }
  }
  return {};
}

bool ends_share_ids(std::span<const Key> ends) {
  std::array<IdList, 2> sides;
  for (size_t at = 0; at < ends.size(); ++at) {
    if (ends[at] == kNoKey) continue;
    if (sides[1 - at % 2].has(ends[at])) return true;
    sides[at % 2].add(ends[at]);
  }
  return false;
}

void separate_kinds(GraphPart& graph, std::array<std::string, 2> names, std::optional<bool> stated, Reading& reading) {
  reading.options_read.insert("--bipartite");
  if (reading.sources.bipartite) stated = reading.sources.bipartite;
  if (!stated) stated = name_two_kinds(names[0], names[1]);
  if (stated == false || !ends_share_ids(graph.ends) || (!stated && show_one_kind(graph, reading.ids))) return;
  const std::array<IdList, 2> sides = sides_of(graph.ends);
  std::vector<Key> shared = sides[0].keys();
  std::erase_if(shared, [&](Key key) { return !sides[1].has(key); });
  if (!stated) {
    refuse("{} and {} share ids such as {}; say --bipartite yes if those name different things, or else --bipartite no",
           shown(names[0]), shown(names[1]), examples(shared, reading.ids));
  }

  if (names[0].empty() || names[1].empty() || names[0] == names[1]) names = {"source", "target"};
  reading.kinds = {printable(names[0]), printable(names[1])};
  std::array<std::vector<Key>, 2> renamed;
  graph.ids = {};
  for (const size_t side : {0, 1}) {
    renamed[side].resize(sides[side].size());
    for (const Key key : numbers_sorted(sides[side].keys(), reading.ids)) {
      renamed[side][sides[side].find(key)] = reading.ids.add(reading.kinds[side] + ':' + reading.ids.text(key));
      graph.ids.add(renamed[side][sides[side].find(key)]);
    }
  }
  for (size_t at = 0; at < graph.ends.size(); ++at)
    graph.ends[at] = renamed[at % 2][sides[at % 2].find(graph.ends[at])];
  reading.count(
      "coinciding_ids", std::ssize(shared),
      fmt::format("{}: {} ids name two kinds of node, so all are written like {} and {}; --bipartite no makes them one",
                  reading.file().path, shared.size(), shown(reading.ids.text(graph.ends[0])),
                  shown(reading.ids.text(graph.ends[1]))));
}

IdList with_bare_ids(Reading& reading) {
  IdList both = *reading.graph_ids;
  for (const Key key : reading.graph_ids->keys()) {
    const std::string id = reading.ids.text(key);
    both.add(reading.ids.add(id.substr(reading.kinds[id.starts_with(reading.kinds[0] + ':') ? 0 : 1].size() + 1)));
  }
  return both;
}

void give_kinds(IdList& ids, Reading& reading) {
  const std::vector<std::string>& kinds = reading.kinds;
  const auto is_written_so = [&](Key key) {
    return std::ranges::any_of(kinds,
                               [&](const std::string& kind) { return reading.ids.text(key).starts_with(kind + ':'); });
  };
  const FileAccount& file = reading.file();
  const auto column = std::ranges::find(file.parts, "id", &FileAccount::Part::role);
  const std::string file_name = std::filesystem::path(plain_name(file.path)).stem();
  const auto kind_named = [&](const std::string& name) {
    return std::ranges::find_if(kinds, [&](const std::string& kind) {
      return kind == name || (!words_of(name).empty() && words_of(kind) == words_of(name));
    });
  };
  auto kind = column == file.parts.end() ? kinds.end() : kind_named(column->name);
  if (kind == kinds.end()) kind = kind_named(file_name);
  IdList written;
  for (const Key key : ids.keys()) {
    if (!is_written_so(key) && kind == kinds.end()) {
      refuse(
          "the graph has two kinds of node, and its id {0} may be of either; name its column {1} or {2}, write ids "
          "like "
          "{1}:{3}, or say --bipartite no",
          shown(reading.ids.text(key)), kinds[0], kinds[1], printable(reading.ids.text(key)));
    }
    written.add(is_written_so(key) ? key : reading.ids.add(*kind + ':' + reading.ids.text(key)));
  }
  if (written.size() != ids.size()) refuse("it has an id both with and without its kind");
  ids = std::move(written);
}

}  // namespace smoothcut::io
