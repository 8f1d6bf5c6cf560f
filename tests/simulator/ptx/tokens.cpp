#include "tests/simulator/ptx/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "tests/simulator/fault.hpp"

namespace simulator {
namespace {

bool is_letter(char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '%' || c == '.'; }

size_t token_length(std::string_view text) {
  if (text.front() == '"') return text.find('"', 1) + 1;
  if (!is_letter(text.front()) && text.front() != '-') return 1;
  size_t length = 1;
  while (length < text.size() && (is_letter(text[length]) || text.substr(length, 2) == "::"))
    length += text[length] == ':' ? 2 : 1;
  return length;
}

}  // namespace

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length = token_length(text);
    const std::string_view word = text.substr(0, length);
    if (text.starts_with("//")) {
      length = text.find('\n');
    } else if (word == ".section") {
      length = text.find('}') + 1;
    } else if (word == ".loc" || word == ".file") {
      length = text.find('\n');
      tokens.push_back(text.substr(0, length));
    } else if (word.front() > ' ') {
      tokens.push_back(word);
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

bool is_number(std::string_view token) { return !token.empty() && (std::isdigit(token[0]) != 0 || token[0] == '-'); }

uint64_t bits_of(std::string_view number) {
  std::string_view digits = number;
  const bool negative = digits.starts_with('-');
  if (negative) digits.remove_prefix(1);
  if (digits.ends_with('U')) digits.remove_suffix(1);
  const bool hexadecimal = digits.size() > 2 && digits[0] == '0' && std::isalpha(digits[1]) != 0;
  if (hexadecimal) digits.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, hexadecimal ? 16 : 10);
  if (error != std::errc{} || end != digits.end()) fault("the PTX has '" + std::string(number) + "' for a number");
  return negative ? -value : value;
}

std::string_view Tokens::next() {
  if (rest_.empty()) fault("the PTX ends too early");
  const std::string_view token = rest_.front();
  rest_ = rest_.subspan(1);
  return token;
}

bool Tokens::accept(std::string_view token) {
  if (peek() != token) return false;
  next();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!accept(token)) fault("the PTX has '" + std::string(peek()) + "' in place of '" + std::string(token) + "'");
}

Tokens Tokens::braced() {
  const auto start = rest_;
  for (int depth = 1; depth > 0;) {
    const std::string_view token = next();
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
  }
  return Tokens(start.first(start.size() - rest_.size() - 1));
}

}  // namespace simulator
