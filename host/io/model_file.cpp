// A model's file: an opening line, then in little-endian order its version, the size and the CRC-32 of the rest, and
// the fields in the order of `transfer`. It holds numbers and text only.
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "host/core/refuse.hpp"
#include "host/io/words.hpp"
#include "host/model/statistics.hpp"
#include "smoothcut/encoding.hpp"

namespace smoothcut {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kOpening = "Smoothcut model\n";
constexpr uint32_t kVersion = 1;

uint32_t checksum(std::string_view bytes) {
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// A list is its length, the bytes of each entry, and the entries. Indices, which may be -1, are stored one higher and
// in as few bytes as they need. A width of zero stands for entries that are all equal, and one follows.
class Writer {
 public:
  template <Plain T>
  void operator()(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  }
  void operator()(const std::string& text) {
    (*this)(uint64_t{text.size()});
    bytes += text;
  }
  template <Plain T>
  void list(const std::vector<T>& values, uint64_t expected = 0) {
    const bool are_equal = expected > 0 && std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end();
    uint8_t width = are_equal && !values.empty() ? 0 : sizeof(T);
    if constexpr (std::is_same_v<T, int32_t>) {
      if (width > 0 && !values.empty())
        width = std::max<int>(1, (std::bit_width(std::ranges::max(values) + 1U) + 7) / 8);
    }
    (*this)(uint64_t{values.size()});
    (*this)(width);
    if (width == 0) return (*this)(values.front());
    size_t at = bytes.size();
    bytes.resize(at + values.size() * width);
    for (T value : values) {
      if constexpr (std::is_same_v<T, int32_t>) value = static_cast<int32_t>(value + 1U);
      std::memcpy(&bytes[std::exchange(at, at + width)], &value, width);
    }
  }
  template <class T>
  void length(const std::vector<T>& values) {
    (*this)(uint64_t{values.size()});
  }

  std::string bytes;
};

// Nothing that it allocates is out of proportion to the bytes that it has read.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  std::string_view rest() const { return bytes_; }
  std::string_view take(uint64_t count, uint64_t width = 1) {
    if (count > bytes_.size() / width) refuse("the model is cut short");
    const std::string_view taken = bytes_.substr(0, count * width);
    bytes_.remove_prefix(taken.size());
    return taken;
  }
  template <Plain T>
  T next() {
    T value{};
    take(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  template <Plain T>
  void operator()(T& value) {
    value = next<T>();
  }
  void operator()(bool& value) { value = next<uint8_t>() != 0; }
  void operator()(std::string& text) { text = io::printable(take(next<uint64_t>())); }
  template <Plain T>
  void list(std::vector<T>& values, uint64_t expected = 0) {
    const auto count = next<uint64_t>();
    const auto width = next<uint8_t>();
    if (width == 0 ? count > expected : std::is_same_v<T, int32_t> ? width > sizeof(T) : width != sizeof(T))
      refuse("the model is damaged");
    if (width == 0) return values.assign(count, next<T>());
    const char* from = take(count, width).data();
    values.assign(count, T{});
    for (T& value : values) {
      std::memcpy(&value, std::exchange(from, from + width), width);
      if constexpr (std::is_same_v<T, int32_t>) value = static_cast<int32_t>(value - 1U);
    }
  }
  template <class T>
  void length(std::vector<T>& values) {
    const auto count = next<uint64_t>();
    if (count > bytes_.size()) refuse("the model is cut short");
    values.resize(count);
  }

 private:
  std::string_view bytes_;
};

// Each `transfer` lists fields once, for both directions.

template <class File, class... Fields>
void transfer_all(File& file, Fields&... fields) {
  (file(fields), ...);
}

template <class File>
void transfer(File& file, std::vector<std::string>& texts) {
  file.length(texts);
  for (std::string& text : texts) file(text);
}

template <class File>
void transfer(File& file, DenseMatrix& matrix) {
  transfer_all(file, matrix.rows, matrix.cols);
  file.list(matrix.values);
}

// One member of all items, as a list of its own.
template <class File, class Item, class Member>
void transfer(File& file, std::vector<Item>& items, Member Item::* member, uint64_t expected = 0) {
  std::vector<Member> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(item.*member);
  file.list(values, expected);
  items.resize(values.size());
  for (size_t at = 0; at < values.size(); ++at) items[at].*member = values[at];
}

template <class File>
void transfer(File& file, Tree& tree) {
  file.list(tree.leaves);
  file.length(tree.levels);
  for (Tree::Level& level : tree.levels) {
    transfer_all(file, level.clusters, level.modularity);
    file.list(level.of_leaves);
  }
  file(tree.chosen);
  transfer(file, tree.joins, &Edge::first);
  transfer(file, tree.joins, &Edge::second);
}

// Its blocks are left out, since applying it does not need them.
template <class File>
void transfer(File& file, Recipe& recipe, uint64_t cols) {
  ColumnRules& rules = recipe.rules;
  transfer_all(file, recipe.dense, recipe.empty_rows_are_absent);
  file.list(rules.lows, cols);
  file.list(rules.highs, cols);
  file.list(rules.shifts, cols);
  file.list(rules.scales, cols);
  transfer(file, rules.curves, &ops::Curve::function, cols);
  transfer(file, rules.curves, &ops::Curve::group, cols);
  for (const auto member : {&ops::Curve::gain, &ops::Curve::floor, &ops::Curve::ceiling, &ops::Curve::stand_in})
    transfer(file, rules.curves, member, cols);
}

template <class File>
void transfer(File& file, Statistics& s, uint64_t nodes) {
  transfer_all(file, s.form, s.origin, s.weights, s.symmetrize, s.neighbours, s.uses_edges, s.is_aligned,
               s.columns_lead, s.structure.edges, s.structure.features, s.structure.shared, s.order, s.retention,
               s.variance, s.reach, s.largest_square, s.dependence);
  for (DenseMatrix* matrix : {&s.projection, &s.centres, &s.affinity}) transfer(file, *matrix);
  transfer(file, s.recipe, s.projection.values.size());
  for (std::vector<float>* values : {&s.shift, &s.log_shares, &s.volumes}) file.list(*values);
  file.list(s.owners);
  file.list(s.doubts, nodes);
  file.list(s.witnesses);
}

// What a Model shares, as values.
struct Owned {
  std::string encoding;
  bool has_statistics = false;
  Statistics statistics;
};

template <class File>
void transfer(File& file, Model& model, Owned& parts) {
  transfer(file, model.tree);
  file.list(model.numbers);
  file.list(model.id_hashes);
  file.list(model.row_hashes);
  transfer_all(file, model.next_number, model.columns, model.names.first_node, model.names.numbers_are_ids,
               parts.encoding, parts.has_statistics);
  for (std::vector<std::string>* texts : {&model.names.features, &model.coordinates, &model.batch})
    transfer(file, *texts);
  if (parts.has_statistics) transfer(file, parts.statistics, model.tree.leaves.size());
}

}  // namespace

void write_model(std::ostream& out, Model model) {
  Owned parts{model.encoding ? to_json(*model.encoding) : "", model.statistics != nullptr,
              model.statistics ? *model.statistics : Statistics()};
  // The encoding gives the names back.
  if (model.encoding && model.names.features == model.encoding->feature_names()) model.names.features.clear();
  Writer body;
  transfer(body, model, parts);
  Writer head;
  head(kVersion);
  head(uint64_t{body.bytes.size()});
  head(checksum(body.bytes));
  out << kOpening << head.bytes << body.bytes;
}

Model model_from_bytes(std::string_view bytes) {
  if (!kOpening.starts_with(bytes.substr(0, kOpening.size()))) refuse("it is not a Smoothcut model");
  Reader file(bytes);
  file.take(kOpening.size());
  if (const auto version = file.next<uint32_t>(); version != kVersion) {
    if (version < kVersion) refuse("the model is damaged");
    refuse(
        "the model has format version {}, from a newer Smoothcut than {}, which reads version {}; upgrade, or fit "
        "again",
        version, SMOOTHCUT_VERSION, kVersion);
  }
  const auto size = file.next<uint64_t>();
  const auto sum = file.next<uint32_t>();
  if (size > file.rest().size()) refuse("the model is cut short: {} bytes are missing", size - file.rest().size());
  if (size < file.rest().size() || sum != checksum(file.rest())) refuse("the model is damaged: its checksum is wrong");

  Model model;
  Owned parts;
  transfer(file, model, parts);
  if (!file.rest().empty()) refuse("the model is damaged");
  if (!parts.encoding.empty()) model.encoding = std::make_shared<Encoding>(encoding_from_json(parts.encoding));
  if (model.encoding && model.names.features.empty()) model.names.features = model.encoding->feature_names();
  if (parts.has_statistics) model.statistics = std::make_shared<Statistics>(std::move(parts.statistics));
  validate(model);
  return model;
}

}  // namespace smoothcut
