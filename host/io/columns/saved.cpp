#include "host/io/columns/saved.hpp"

#include "host/core/refuse.hpp"
#include "host/io/columns/values.hpp"
#include "host/io/words.hpp"

namespace smoothcut {
namespace {

using Json = nlohmann::ordered_json;
using Form = ColumnEncoding::Form;

constexpr std::array<std::string_view, 5> kFormNames{"numbers", "dates", "vectors", "levels", "words"};

Kind load_kind(const Json& json) {
  const std::string name = json.at("kind");
  const std::optional<Kind> kind = io::kind_named(name);
  if (!kind) refuse("there is no kind {}", io::shown(name));
  return *kind;
}

ColumnEncoding load_column(const Json& json) {
  const auto* const form = std::ranges::find(kFormNames, json.at("form").get<std::string>());
  ColumnEncoding column{json.at("name"),
                        static_cast<Form>(form - kFormNames.begin()),
                        load_kind(json),
                        json.at("terms"),
                        json.at("medians"),
                        json.at("blank_is_zero"),
                        json.at("decimal_comma") ? ',' : '.',
                        json.at("day_first"),
                        json.at("first_day")};
  const bool is_shaped = column.has_terms()
                             ? column.medians.empty() && std::ranges::count(column.terms, "") == 0
                             : column.terms.empty() && (column.form == Form::vectors || column.width() == 1);
  if (form == kFormNames.end() || column.width() == 0 || !is_shaped)
    refuse("the encoding of column {} is damaged", io::shown(column.name));
  return column;
}

}  // namespace

Json io::saved(std::span<const Block> blocks) {
  Json json = Json::array();
  for (const Block& block : blocks)
    json.push_back(
        {{"name", block.name}, {"kind", name_of(block.kind)}, {"first", block.first}, {"width", block.width}});
  return json;
}

Json io::saved(const Encoding& encoding) {
  Json columns = Json::array();
  for (const ColumnEncoding& column : encoding.columns) {
    columns.push_back({{"name", column.name},
                       {"form", kFormNames.at(static_cast<size_t>(column.form))},
                       {"kind", name_of(column.kind)},
                       {"terms", column.terms},
                       {"medians", column.medians},
                       {"blank_is_zero", column.blank_is_zero},
                       {"decimal_comma", column.decimal == ','},
                       {"day_first", column.day_first},
                       {"first_day", column.first_day}});
  }
  return {{"columns", std::move(columns)}, {"blocks", saved(encoding.blocks)}, {"left_out", encoding.left_out}};
}

std::vector<Block> io::load_blocks(const Json& json) {
  std::vector<Block> blocks;
  for (const Json& block : json)
    blocks.push_back({block.at("name"), load_kind(block), block.at("first"), block.at("width")});
  return blocks;
}

Encoding io::load_encoding(const Json& json) {
  Encoding encoding{.blocks = load_blocks(json.at("blocks")), .left_out = json.at("left_out")};
  for (const Json& column : json.at("columns")) encoding.columns.push_back(load_column(column));
  if (!std::ranges::is_sorted(encoding.columns, {}, &ColumnEncoding::has_terms)) refuse("the encoding is damaged");
  return encoding;
}

std::string to_json(const Encoding& encoding) { return io::saved(encoding).dump(); }

Encoding encoding_from_json(std::string_view json) {
  try {
    return io::load_encoding(Json::parse(json));
  } catch (const Json::exception&) {
    refuse("the encoding is damaged");
  }
}

}  // namespace smoothcut
