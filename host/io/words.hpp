// What a piece of text says: a number, a gap, or a name that people give to a role.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace smoothcut::io {

std::string lower(std::string_view text);
/// Lower case, without spaces and punctuation: "Node ID" and "node_id" are one name.
std::string simple(std::string_view name);
/// Whether the word is in a list of words with one space between them.
bool is_among(std::string_view word, std::string_view list);

/// Valid UTF-8, with a replacement character for what was not.
std::string printable(std::string_view text);
/// Valid UTF-8 without case, and with one way to encode each letter and accent.
std::string folded(std::string_view text);
/// For each wanted name its place among the given ones, or -1. Each is taken once, the first of equal ones first. Those
/// that are left over then match without case.
std::vector<int32_t> match_names(std::span<const std::string> wanted, std::span<const std::string> given);
/// What is left of an id without case, spaces, leading zeros, and the several ways to encode an accent.
std::string core_of(std::string_view id);
/// For messages: printable, in quotes, and cut short.
std::string shown(std::string_view text);
/// "column 'a'" or "columns 'a', 'b' and 3 more".
std::string listed(std::span<const std::string> columns);

/// Reads all of the text as a number, with `decimal` as its decimal mark.
std::optional<double> to_number(std::string_view text, char decimal = '.');
/// Reads digits alone, which may start with zeros.
std::optional<int64_t> to_digits(std::string_view text);
/// Reads a whole number, also one that a program wrote as 12.0, or as R writes 100000: 1e+05.
std::optional<int64_t> to_whole(std::string_view text);
/// Whether it is a number dressed for reading, such as 1,234.5 or (12) or 5%.
bool looks_numeric(std::string_view text);
/// Empty, NA and their like.
bool is_missing(std::string_view text);
/// Those, and -1.
bool is_unlabelled(std::string_view text);
/// Such as #DIV/0!, which is no comment.
bool is_spreadsheet_error(std::string_view text);

bool is_id_name(std::string_view name);
/// Such as zip: its digits name things.
bool is_code_name(std::string_view name);
bool is_label_name(std::string_view name);

}  // namespace smoothcut::io
