// GraphML: <key> declares an attribute, and <data> inside a <node> or an <edge> gives its value. Expat parses the XML,
// loads nothing from outside the file, and limits what entities may grow to.
#include <expat.h>

#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "host/core/refuse.hpp"
#include "host/io/limits.hpp"
#include "host/io/typed/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

// Each holds the values of those before it.
enum class Type : std::uint8_t { integer, real, text };

struct Attribute {
  Type type = Type::integer;
  std::optional<std::string> fallback;
  std::vector<std::pair<int64_t, std::string>> cells;  // A row, and its value.
};

// The nodes or the edges.
struct Rows {
  int64_t count = 0;
  std::vector<std::string> order;
  // By name: NetworkX declares a key for each type that an attribute's values have.
  std::map<std::string, Attribute> attributes;
};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

template <class T>
Shared<T> numbers_of(const std::string& name, const Attribute& attribute, int64_t rows, T missing) {
  const auto parse = [&](std::string_view cell) -> T {
    const std::string word = lower(cell.substr(cell.starts_with('+') ? 1 : 0));
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    if (is_missing(word)) return missing;
    T value{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc{} || end != word.data() + word.size())
      refuse("the attribute {} has {}, which is not of its type", shown(name), shown(cell));
    return value;
  };
  std::vector<T> numbers(rows, parse(attribute.fallback.value_or("")));
  for (const auto& [row, cell] : attribute.cells) numbers[row] = parse(cell);
  return numbers;
}

Column column_of(const std::string& name, Attribute& attribute, int64_t rows) {
  if (attribute.type == Type::integer) return {name, numbers_of(name, attribute, rows, Column::kNoInteger)};
  if (attribute.type == Type::real) return {name, numbers_of(name, attribute, rows, std::nan(""))};
  std::vector<std::string> values{attribute.fallback.value_or("")};
  std::vector<int32_t> places(rows, attribute.fallback ? 0 : -1);
  for (auto& [row, cell] : attribute.cells) {
    places[row] = static_cast<int32_t>(values.size());
    values.push_back(std::move(cell));
  }
  return {name, Column::Texts{std::move(places), std::move(values)}};
}

class Document {
 public:
  explicit Document(std::string_view bytes) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* tag, const char** pairs) {
          guarded(self, [&](Document& it) { it.open(tag, pairs); });
        },
        [](void* self, const char* /*tag*/) { guarded(self, [](Document& it) { it.close(); }); });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int length) {
      guarded(self, [&](Document& it) { it.text_.append(text, length); });
    });
    for (bool is_last = false; !is_last;) {
      const std::string_view piece = bytes.substr(0, kLongestLine);
      bytes.remove_prefix(piece.size());
      is_last = bytes.empty();
      const XML_Status status = XML_Parse(parser_.get(), piece.data(), static_cast<int>(piece.size()), is_last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK)
        refuse("it is not valid XML: {} in line {}", XML_ErrorString(XML_GetErrorCode(parser_.get())), line());
    }
    if (ids_.empty()) refuse("it has no GraphML nodes");
  }

  Source source(const File& file) {
    Source source{.path = file.path, .format = "GraphML"};
    // Gephi saves how each node is drawn, often in the colours of an earlier clustering.
    const std::vector<std::string> drawing{"r", "g", "b", "size", "x", "y"};
    if (std::ranges::all_of(drawing, [&](const std::string& name) { return has(name); })) {
      source.left_out = drawing;
      for (const std::string& name : drawing) std::erase(nodes_.order, name);
    }
    take_igraph_names();
    const Shared<std::string> ids(std::move(ids_));
    const auto table = [&](Rows& rows, std::vector<Column> columns) {
      const auto used = std::ranges::count_if(rows.order, [&](const std::string& name) { return is_used(rows, name); });
      if (used * rows.count > most_claimed(std::ssize(file.bytes)))
        refuse("it has {} attributes, nearly all without values", used);
      for (const std::string& name : rows.order) {
        if (is_used(rows, name)) columns.push_back(column_of(name, rows.attributes[name], rows.count));
      }
      File result = file;
      result.table = std::make_shared<const smoothcut::Table>(std::move(columns));
      return result;
    };
    source.file = table(edges_, {{"source", Column::Texts{std::move(ends_[0]), ids}},
                                 {"target", Column::Texts{std::move(ends_[1]), ids}}});
    source.nodes = table(nodes_, {{"node", Column::Texts{std::move(declared_), ids}}});
    return source;
  }

 private:
  struct Element {
    std::string tag;
    Rows* rows = nullptr;  // For a node or an edge, and for data of one.
    int64_t row = 0;
    std::string key;  // For a key, and for data.
  };

  // Nothing may be thrown through Expat.
  template <class Step>
  static void guarded(void* self, const Step& step) {
    Document& document = *static_cast<Document*>(self);
    try {
      if (!document.failure_) step(document);
    } catch (...) {
      document.failure_ = std::current_exception();
      XML_StopParser(document.parser_.get(), XML_FALSE);
    }
  }

  uint64_t line() const { return XML_GetCurrentLineNumber(parser_.get()); }
  static bool is_used(const Rows& rows, const std::string& name) {
    const Attribute& attribute = rows.attributes.at(name);
    return attribute.fallback || !attribute.cells.empty();
  }
  bool has(const std::string& name) const { return nodes_.attributes.contains(name); }

  int32_t place_of(const std::string& id) {
    if (id.empty()) refuse("line {} has a node or an edge without an id", line());
    const auto [entry, is_new] = places_.try_emplace(id, static_cast<int32_t>(ids_.size()));
    if (is_new) ids_.push_back(id);
    return entry->second;
  }

  void declare(const std::string& key, const std::string& domain, const std::string& name, const std::string& type) {
    for (Rows* rows : {&nodes_, &edges_}) {
      if (!domain.empty() && domain != "all" && domain != (rows == &nodes_ ? "node" : "edge")) continue;
      const auto [entry, is_new] = rows->attributes.try_emplace(name);
      if (is_new) rows->order.push_back(name);
      entry->second.type = std::max(entry->second.type, is_among(type, "boolean int long integer") ? Type::integer
                                                        : is_among(type, "float double")           ? Type::real
                                                                                                   : Type::text);
      keys_[{rows, key}] = &entry->second;
    }
  }

  void open(std::string_view full_tag, const char** pairs) {
    const auto value = [&](std::string_view name) -> std::string {
      for (const char** pair = pairs; *pair != nullptr; pair += 2) {
        if (name == pair[0]) return pair[1];
      }
      return {};
    };
    Element element{std::string(full_tag.substr(full_tag.find(':') + 1))};
    const std::string path = (open_.empty() ? "" : open_.back().tag) + '/' + element.tag;
    if (path == "graphml/graph" && std::exchange(has_graph_, true))
      refuse("it holds several graphs, and one is needed");
    if (path == "graph/hyperedge") refuse("line {} has a hyperedge, and an edge needs two ends", line());
    // yEd's keys hold shapes, not values.
    if (path == "graphml/key" && value("yfiles.type").empty()) {
      element.key = value("id");
      declare(element.key, value("for"), value("attr.name").empty() ? element.key : value("attr.name"),
              value("attr.type"));
    } else if (path == "graph/node") {
      element = {element.tag, &nodes_, nodes_.count++};
      declared_.push_back(place_of(value("id")));
    } else if (path == "graph/edge") {
      element = {element.tag, &edges_, edges_.count++};
      ends_[0].push_back(place_of(value("source")));
      ends_[1].push_back(place_of(value("target")));
    } else if (element.tag == "data" && !open_.empty()) {
      element = {element.tag, open_.back().rows, open_.back().row, value("key")};
    }
    open_.push_back(std::move(element));
    text_.clear();
  }

  void close() {
    const Element element = std::move(open_.back());
    open_.pop_back();
    if (const auto key = keys_.find({element.rows, element.key}); element.tag == "data" && key != keys_.end())
      key->second->cells.emplace_back(element.row, trimmed(text_));
    if (element.tag != "default" || open_.empty()) return;
    for (const Rows* rows : {&nodes_, &edges_}) {
      if (const auto key = keys_.find({rows, open_.back().key}); key != keys_.end())
        key->second->fallback = trimmed(text_);
    }
  }

  // igraph numbers the nodes n0, n1 and so on, and keeps their ids in an attribute.
  void take_igraph_names() {
    for (size_t place = 0; place < ids_.size(); ++place) {
      if (ids_[place] != fmt::format("n{}", place)) return;
    }
    for (const std::string name : {"name", "_nx_name"}) {
      if (!has(name) || std::ssize(ids_) != nodes_.count) continue;
      Attribute attribute = nodes_.attributes[name];
      const Column column = column_of(name, attribute, nodes_.count);
      std::vector<std::string> names(ids_.size());
      for (int64_t row = 0; row < nodes_.count; ++row) names[declared_[row]] = column.text(row);
      if (const std::set distinct(names.begin(), names.end()); distinct.size() < names.size() || distinct.contains(""))
        continue;
      ids_ = std::move(names);
      std::erase(nodes_.order, name);
      return;
    }
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
  std::exception_ptr failure_;
  std::vector<Element> open_;
  std::string text_;
  bool has_graph_ = false;

  Rows nodes_;
  Rows edges_;
  std::map<std::pair<const Rows*, std::string>, Attribute*> keys_;
  std::vector<std::string> ids_;
  std::unordered_map<std::string, int32_t> places_;  // In `ids_`, as are the next two.
  std::vector<int32_t> declared_;
  std::array<std::vector<int32_t>, 2> ends_;
};

}  // namespace

bool is_graphml(const File& file) {
  const std::string_view start = file.bytes.substr(0, 4096);
  const size_t first = start.find_first_not_of("\xef\xbb\xbf \t\r\n");
  return file.extension() == ".graphml" ||
         (first < start.size() && start[first] == '<' && start.find("<graphml") != std::string_view::npos);
}

Source open_graphml(const File& file) { return Document(file.bytes).source(file); }

}  // namespace smoothcut::io
