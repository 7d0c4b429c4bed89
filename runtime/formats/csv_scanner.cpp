#include "weir/runtime/formats/csv_scanner.hpp"

#include <bit>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

std::size_t find_last(std::string_view text, char target) {
  const void* found = memrchr(text.data(), target, text.size());
  return found == nullptr ? npos : static_cast<const char*>(found) - text.data();
}

/// A bit for each of 64 bytes that is one of the characters.
[[gnu::always_inline]] inline std::uint64_t places_of(const char* block, std::same_as<char> auto... target) {
  std::uint64_t found = 0;
#ifdef __SSE2__
  for (std::size_t i = 0; i < 64; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + i));
    found |=
        static_cast<std::uint64_t>(_mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(target)) | ...)))
        << i;
  }
#else
  for (std::size_t i = 0; i < 64; ++i)
    found |= static_cast<std::uint64_t>(((block[i] == target) || ...)) << i;
#endif
  return found;
}

/// Each bit becomes whether an odd number are set up to it.
constexpr std::uint64_t running_parity(std::uint64_t bits) {
  for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

/// Yields the places of three characters in a text, examining 64 bytes at a time.
class special_finder {
 public:
  special_finder(std::string_view text, char a, char b, char c)
      : block_(text.data()), end_(text.data() + text.size()), a_(a), b_(b), c_(c), found_(examine()) {}

  /// Null at the end.
  [[gnu::always_inline]] const char* next() {
    while (found_ == 0) {
      if (end_ - block_ <= 64) return nullptr;
      block_ += 64;
      found_ = examine();
    }
    const char* place = block_ + std::countr_zero(found_);
    found_ &= found_ - 1;
    return place;
  }

 private:
  [[gnu::always_inline]] std::uint64_t examine() const {
    const std::uint64_t found = places_of(block_, a_, b_, c_);
    return end_ - block_ >= 64 ? found : found & ((std::uint64_t{1} << (end_ - block_)) - 1);
  }

  const char* block_;
  const char* end_;
  char a_;
  char b_;
  char c_;
  std::uint64_t found_;
};

}  // namespace

struct csv_scanner::quoted_cell {
  std::string_view inside;
  bool escaped = false;
  /// The place of the delimiter or newline after it; the text's size if the text ends first.
  std::size_t end = 0;
  /// False if no quote closes it, or if more text follows the one that does.
  bool valid = false;
};

csv_scanner::csv_scanner(const csv_options& options, char delimiter, char newline)
    : delimiter_(delimiter),
      newline_(newline),
      quote_(options.quote),
      escape_(options.escape == options.quote ? std::nullopt : options.escape),
      comments_(options.comments) {}

csv_scanner::quoted_cell csv_scanner::read_quoted(std::string_view text, std::size_t opening) const {
  const char quote = text[opening];
  quoted_cell found;
  std::size_t at = opening + 1;
  for (;; at += 2, found.escaped = true) {
    const std::size_t next_quote = text.find(quote, at);
    if (next_quote == npos) return {.inside = {}, .end = text.size()};
    while (escape_ && at < next_quote) {
      found.escaped |= text[at] == *escape_;
      at += text[at] == *escape_ ? 2 : 1;
    }
    if (at > next_quote) {
      at = next_quote - 1;
      continue;
    }
    at = next_quote;
    if (at + 1 == text.size() || text[at + 1] != quote) break;
  }
  found.inside = text.substr(opening + 1, at - opening - 1);
  const auto ends_cell = [&] { return at == text.size() || text[at] == delimiter_ || text[at] == newline_; };
  for (++at; !ends_cell() && is_space(text[at]);) ++at;
  found.end = at;
  found.valid = ends_cell();
  return found;
}

std::string_view csv_scanner::unescape(std::string_view inside, std::size_t text_size,
                                       buffer<char>& scratch) const {
  // Room for all that may follow, so that earlier cells never move.
  if (scratch.empty()) scratch.reserve(text_size + text_padding);
  const char quote = *quote_;
  const char escape = escape_.value_or(quote);
  char* const first = scratch.end();
  char* last = first;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    if (inside[i] == quote || inside[i] == escape) ++i;
    *last++ = inside[i];
  }
  scratch.resize_for_overwrite(last - scratch.data());
  return {first, last};
}

bool csv_scanner::opens_cell(std::string_view text, std::size_t quote) const {
  while (quote > 0 && text[quote - 1] == ' ' && delimiter_ != ' ') --quote;
  return quote == 0 || text[quote - 1] == delimiter_ || text[quote - 1] == newline_;
}

/// As long as quotes stand only where RFC 4180 has them, their number tells which newlines end records.
std::size_t csv_scanner::strictly_quoted_records(std::string_view text) const {
  std::size_t whole = 0;
  // What the byte before the block was.
  std::uint64_t was_inside = 0;
  std::uint64_t was_special = 1;
  std::uint64_t was_closing = 0;
  for (std::size_t at = 0; at + 64 < text.size(); at += 64) {
    const std::uint64_t quotes = places_of(&text[at], *quote_);
    const std::uint64_t newlines = places_of(&text[at], newline_);
    const std::uint64_t specials = quotes | newlines | places_of(&text[at], delimiter_);
    const std::uint64_t inside = running_parity(quotes) ^ (0 - was_inside);
    const std::uint64_t closings = quotes & ~inside;
    if ((quotes & inside & ~(specials << 1U | was_special)) != 0) break;
    for (std::uint64_t strays = (closings << 1U | was_closing) & ~specials; strays != 0;
         strays &= strays - 1) {
      const std::size_t stray = at + std::countr_zero(strays);
      if (text[stray] != '\r' || text[stray + 1] != newline_) return whole;
    }
    if (const std::uint64_t ends = newlines & ~inside) whole = at + std::bit_width(ends);
    was_inside = inside >> 63U;
    was_special = specials >> 63U;
    was_closing = closings >> 63U;
  }
  return whole;
}

std::size_t csv_scanner::whole_records(std::string_view text) const {
  const bool has_plain_quotes = quote_ && !escape_ && !comments_ && text.contains(*quote_);
  std::size_t whole = has_plain_quotes ? strictly_quoted_records(text) : 0;
  for (std::size_t at = whole; at < text.size();) {
    const std::size_t quote = quote_ ? text.find(*quote_, at) : npos;
    const std::size_t newline = find_last(text.substr(at, quote - at), newline_);
    if (newline != npos) whole = at + newline + 1;
    if (quote == npos) break;
    at = quote + 1;
    if (!opens_cell(text, quote) || (comments_ && text[whole] == '#')) continue;
    const quoted_cell found = read_quoted(text, quote);
    at = found.valid || found.end == text.size() ? found.end : text.find(newline_, quote);
  }
  return whole;
}

std::string_view csv_scanner::split_record(std::string_view text, buffer<cell>& cells,
                                           buffer<char>& scratch) const {
  if (comments_ && text.starts_with('#')) return first_line(text, newline_);
  const std::size_t first_cell = cells.size();
  for (std::size_t start = 0, count = 1;; ++count) {
    if (count > max_csv_cells) cells.truncate(first_cell);
    std::size_t end = start;
    while (end < text.size() && text[end] == ' ' && delimiter_ != ' ') ++end;
    if (end < text.size() && text[end] == quote_) {
      const quoted_cell found = read_quoted(text, end);
      if (!found.valid) {
        // Give up only this line: the lines after it are most likely good records.
        const std::size_t size = end + without_line_ending(first_line(text.substr(end), newline_)).size();
        throw bad_syntax("the quote that opens this cell is not closed at the cell's end",
                         text.substr(0, size), &text[end]);
      }
      cells.emplace_back(found.escaped ? unescape(found.inside, text.size(), scratch) : found.inside,
                         cell_kind::text);
      end = found.end;
    } else {
      while (end < text.size() && text[end] != delimiter_ && text[end] != newline_) ++end;
      const std::string_view bare = text.substr(start, end - start);
      const bool last = end == text.size() || text[end] == newline_;
      cells.emplace_back(last ? without_line_ending(bare) : bare, cell_kind::bare);
    }
    start = end + 1;
    if (end < text.size() && text[end] != newline_) continue;
    if (count <= max_csv_cells) return text.substr(0, start);
    throw bad_syntax("the record has more than " + std::to_string(max_csv_cells) + " cells",
                     without_line_ending(text.substr(0, end)));
  }
}

std::size_t csv_scanner::split_ordinary(std::string_view text, std::span<const bool> used, std::size_t most,
                                        cell_table& table) const {
  const std::size_t width = used.size();
  const char delimiter = delimiter_;
  const char newline = newline_;
  const bool plain_quotes = !escape_;
  const bool comments = comments_;
  special_finder specials(text, delimiter, newline, quote_.value_or(newline));
  const char* start = text.data();
  const cell* row_cells = nullptr;

  const auto read_cell = [&](cell& out, char ending) __attribute__((always_inline)) {
    const char* end = specials.next();
    if (end == nullptr) return false;
    if (*end == ending) [[likely]] {
      out = cell({start, end}, cell_kind::bare);
    } else {
      if (end != start || *end != quote_ || !plain_quotes) return false;
      const char* closing = nullptr;
      bool doubled = false;
      for (;; doubled = true) {
        do closing = specials.next();
        while (closing != nullptr && *closing != *start);
        end = specials.next();
        if (end == nullptr || end != closing + 1 || *end != *start) break;
      }
      if (end == nullptr || *end != ending) return false;
      if (end != closing + 1 && (end != closing + 2 || closing[1] != '\r')) return false;
      const std::string_view inside(start + 1, closing);
      const bool needs_copy = doubled && used[&out - row_cells];
      out = cell(needs_copy ? unescape(inside, text.size(), table.scratch) : inside, cell_kind::text);
    }
    start = end + 1;
    return true;
  };

  std::size_t row = table.records.size();
  table.records.resize_for_overwrite(most);
  std::string_view* const records = table.records.data();
  cell* out = table.cells.data() + row * width;
  const char* record = start;
  std::size_t scratch_size = table.scratch.size();
  for (; row < most; ++row, record = start, scratch_size = table.scratch.size()) {
    row_cells = out;
    const cell* const last = out + width - 1;
    while (out != last && read_cell(*out, delimiter)) ++out;
    if (out != last || !read_cell(*out, newline)) break;
    const char* end = start - 1;
    for (; end != record && end[-1] == '\r'; --end) out->size -= out->kind == cell_kind::bare ? 1 : 0;
    const bool only_delimiters = static_cast<std::size_t>(end - record) < width;
    if (only_delimiters || (comments && *record == '#')) break;
    records[row] = {record, end};
    ++out;
  }
  table.records.truncate(row);
  table.scratch.truncate(scratch_size);
  return record - text.data();
}

}  // namespace weir::runtime
