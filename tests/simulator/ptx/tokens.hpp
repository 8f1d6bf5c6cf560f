// The words and the punctuation of PTX.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace simulator {

/// A `.loc` or `.file` line is one token. Comments and debugging sections are left out.
std::vector<std::string_view> tokenize(std::string_view text);

bool is_number(std::string_view token);
/// The bits of an integer, or of a float that is written as 0f... or 0d....
uint64_t bits_of(std::string_view number);

/// Reads tokens from the front of a list. Whatever is not as expected is a fault.
class Tokens {
 public:
  Tokens() = default;
  explicit Tokens(std::span<const std::string_view> tokens) : rest_(tokens) {}

  bool empty() const { return rest_.empty(); }
  std::string_view peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : ""; }
  std::string_view next();
  int64_t next_number() { return static_cast<int64_t>(bits_of(next())); }
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// After an opening brace: the tokens up to the one that closes it, which is skipped.
  Tokens braced();

 private:
  std::span<const std::string_view> rest_;
};

}  // namespace simulator
