#include "host/io/columns/terms.hpp"

#include <unicode/ubrk.h>
#include <unicode/utext.h>

#include <algorithm>
#include <numeric>

#include "host/core/refuse.hpp"
#include "host/io/ids.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

// A larger vocabulary keeps its commonest words.
constexpr int64_t kMostWords = 100'000;

// Numbers texts from 0, as they first come.
class Dictionary {
 public:
  int32_t add(std::string_view text) { return ~table_.add(text); }
  std::string text(int32_t place) const { return table_.text(~place); }
  int32_t size() const { return static_cast<int32_t>(table_.text_count()); }

 private:
  IdTable table_{0};
};

// Never empty, as a Dictionary needs.
std::string level_of(std::string_view cell) {
  std::string level = folded(cell);
  std::erase(level, ' ');
  return level + '.';
}

// By Unicode's rules (UAX 29), and with ICU's dictionaries for the scripts that have no spaces.
class WordBreaker {
 public:
  WordBreaker() : words_(ubrk_open(UBRK_WORD, "", nullptr, 0, &status_)) { check(); }

  template <class Visit>
  void for_each(std::string_view cell, const Visit& visit) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is given.
    const icu::LocalUTextPointer text(utext_openUTF8(nullptr, cell.data(), std::ssize(cell), &status_));
    ubrk_setUText(words_.getAlias(), text.getAlias(), &status_);
    check();
    for (int32_t begin = 0, end = 0; (end = ubrk_next(words_.getAlias())) != UBRK_DONE; begin = end) {
      if (ubrk_getRuleStatus(words_.getAlias()) < UBRK_WORD_NONE_LIMIT) continue;
      const std::string_view word = cell.substr(begin, end - begin);
      // The rules keep 3,90 together, as one number.
      for (size_t at = 0, stop = 0; at < word.size(); at = stop + 1) {
        stop = std::min(word.find_first_of(",;", at), word.size());
        if (const std::string plain = folded(word.substr(at, stop - at)); !plain.empty()) visit(plain);
      }
    }
  }

 private:
  void check() const {
    if (U_FAILURE(status_) != 0) throw Error(fmt::format("ICU cannot break words: {}", u_errorName(status_)));
  }

  UErrorCode status_ = U_ZERO_ERROR;
  icu::LocalUBreakIteratorPointer words_;
};

// Ends a row with how often each column is listed.
void add_row(SparseMatrix& counts, std::vector<int32_t>& columns) {
  std::ranges::sort(columns);
  for (size_t at = 0; at < columns.size(); ++at) {
    if (at == 0 || columns[at] != columns[at - 1]) {
      counts.indices.push_back(columns[at]);
      counts.values.push_back(0);
    }
    ++counts.values.back();
  }
  counts.offsets.push_back(std::ssize(counts.indices));
  columns.clear();
}

SparseMatrix all_words(const TextCells& cells, Dictionary& words) {
  WordBreaker breaker;
  SparseMatrix counts;
  std::vector<int32_t> found;
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    breaker.for_each(cells[cell], [&](const std::string& word) { found.push_back(words.add(word)); });
    add_row(counts, found);
  }
  counts.cols = words.size();
  return counts;
}

SparseMatrix all_levels(const TextCells& cells, Dictionary& levels) {
  SparseMatrix counts{.values = std::vector<float>(cells.size(), 1)};
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    counts.indices.push_back(levels.add(level_of(cells[cell])));
    counts.offsets.push_back(cell + 1);
  }
  counts.cols = levels.size();
  return counts;
}

// Keeps the listed columns, in that order.
SparseMatrix with_columns(const SparseMatrix& counts, std::span<const int32_t> kept) {
  std::vector<int32_t> places(counts.cols, -1);
  for (int32_t place = 0; place < std::ssize(kept); ++place) places[kept[place]] = place;
  SparseMatrix result{.cols = std::ssize(kept)};
  std::vector<std::pair<int32_t, float>> row;
  for (int64_t cell = 0; cell < counts.rows(); ++cell) {
    row.clear();
    for (int64_t e = counts.offsets[cell]; e < counts.offsets[cell + 1]; ++e) {
      if (places[counts.indices[e]] >= 0) row.emplace_back(places[counts.indices[e]], counts.values[e]);
    }
    std::ranges::sort(row);
    for (const auto& [col, value] : row) {
      result.indices.push_back(col);
      result.values.push_back(value);
    }
    result.offsets.push_back(std::ssize(result.indices));
  }
  return result;
}

// For each column, the rows of the table that have it.
std::vector<int64_t> rows_with(const TextCells& cells, const SparseMatrix& counts) {
  std::vector<int64_t> rows(counts.cols);
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    for (int64_t e = counts.offsets[cell]; e < counts.offsets[cell + 1]; ++e)
      rows[counts.indices[e]] += cells.uses(cell);
  }
  return rows;
}

}  // namespace

Terms levels_in(const TextCells& cells) {
  Dictionary levels;
  const SparseMatrix counts = all_levels(cells, levels);
  std::vector<int32_t> commonest(levels.size(), -1);
  bool are_digits = true;
  for (int32_t cell = 0; cell < cells.size(); ++cell) {
    int32_t& best = commonest[counts.indices[cell]];
    const auto rank = [&](int32_t of) { return std::pair(-cells.uses(of), cells[of]); };
    if (best < 0 || rank(cell) < rank(best)) best = cell;
    are_digits = are_digits && to_digits(cells[cell]);
  }
  std::vector<int32_t> order(levels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t level) {
    const std::string_view name = cells[commonest[level]];
    return std::pair(are_digits ? to_digits(name) : 0, name);
  });
  Terms terms{.counts = with_columns(counts, order)};
  for (const int32_t level : order) terms.names.push_back(printable(cells[commonest[level]]));
  return terms;
}

Terms words_in(const TextCells& cells) {
  Dictionary words;
  const SparseMatrix counts = all_words(cells, words);
  const std::vector<int64_t> rows = rows_with(cells, counts);
  std::vector<std::pair<std::string, int32_t>> kept;
  for (int32_t word = 0; word < words.size(); ++word) {
    if (rows[word] >= 2) kept.emplace_back(words.text(word), word);
  }
  std::ranges::sort(kept);
  if (std::ssize(kept) > kMostWords) {
    std::ranges::stable_sort(kept, std::greater{}, [&](const auto& entry) { return rows[entry.second]; });
    kept.resize(kMostWords);
    std::ranges::sort(kept);
  }
  Terms terms;
  std::vector<int32_t> order;
  for (auto& [name, word] : kept) {
    terms.names.push_back(std::move(name));
    order.push_back(word);
  }
  terms.counts = with_columns(counts, order);
  return terms;
}

SparseMatrix count_levels(const TextCells& cells, std::span<const std::string> names) {
  Dictionary levels;
  std::vector<int32_t> known;
  for (const std::string& name : names) known.push_back(levels.add(level_of(name)));
  return with_columns(all_levels(cells, levels), known);
}

SparseMatrix count_words(const TextCells& cells, std::span<const std::string> names) {
  Dictionary words;
  std::vector<int32_t> known;
  for (const std::string& name : names) known.push_back(words.add(name));
  return with_columns(all_words(cells, words), known);
}

bool may_have_words(const TextCells& cells) {
  const auto parts_words = [](unsigned char c) { return c >= 0x80 || c == ' ' || c == ',' || c == ';' || c == '|'; };
  int64_t found = 0;
  for (int64_t cell = 0; cell < cells.size(); ++cell) found += std::ranges::any_of(cells[cell], parts_words) ? 1 : 0;
  return 2 * found > cells.size();
}

// A word tells something if several distinct cells have it, but not nearly all. Prose has more of those in a cell than
// a person's name does. Lists of tags make many levels from few words.
bool is_free_text(const TextCells& cells, const Terms& words, int64_t levels) {
  const SparseMatrix& counts = words.counts;
  std::vector<int64_t> cells_with(counts.cols);
  for (const int32_t word : counts.indices) ++cells_with[word];
  const auto tells = [&](int64_t found) { return found >= 2 && 10 * found <= 9 * cells.size(); };
  int64_t telling = 0;
  for (const int32_t word : counts.indices) telling += tells(cells_with[word]) ? 1 : 0;
  const double in_a_cell = static_cast<double>(telling) / static_cast<double>(cells.size());
  const bool is_prose = in_a_cell > 2.2 && (20 * levels > cells.filled_rows() || levels > 1000);
  const bool are_tags = in_a_cell > 1.5 && 2 * levels < cells.filled_rows() && 3 * counts.cols < levels;
  return is_prose || are_tags;
}

}  // namespace smoothcut::io
