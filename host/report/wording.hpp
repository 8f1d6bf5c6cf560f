// Traits in the user's own words and units.
#pragma once

#include "host/report/traits.hpp"

namespace smoothcut {

/// A long name loses its middle, since URLs and paths differ at their ends.
std::string shortened(std::string name, size_t kept_at_each_end = 48);
/// 12345 as 12,345.
std::string grouped(int64_t number);
/// In percent, with decimals for any digits beyond three. What is neither none nor all is never rounded to either.
std::string share_text(double share, int digits = 3);
/// A node's caption, or else its id.
std::string called(const Names& names, int64_t node);
inline std::string_view caption_of(const Names& names, int64_t node) {
  return node < std::ssize(names.captions) ? names.captions[node] : std::string_view();
}

class Wording {
 public:
  struct Phrase {
    std::string subject;  ///< Such as "median spend" or "city Oslo". For a word, the word.
    std::string inside;   ///< Such as "412" or "81%".
    std::string elsewhere;
  };

  /// `finder` is null if the features cannot be read, and there are no traits.
  Wording(const Input& input, const TraitFinder* finder);

  Phrase phrase(const Trait& trait) const;
  /// What comes before a list of such traits: "words", or for a matrix "features".
  std::string_view list_of(const Trait& trait) const;
  std::string description(std::span<const Trait> traits) const;
  /// Fills in the names, from the traits and the members. They differ wherever those do.
  void name(std::span<Profile> profiles) const;

 private:
  struct Term {
    std::string column;
    std::string level;  ///< Or word; empty for a number.
  };

  const ColumnEncoding* column_of(int64_t feature) const;
  Term term_of(int64_t feature) const;
  std::string value_text(const Trait& trait, double value, int digits) const;
  std::string tag(const Trait& trait) const;
  bool is_idle_word(const Trait& trait, std::span<const std::string> tags) const;
  std::string name_of(const Profile& profile, size_t extra) const;

  const Input& input_;
  const TraitFinder* finder_;
  std::vector<int64_t> ends_;  ///< Of the features of each of the encoding's columns.
};

}  // namespace smoothcut
