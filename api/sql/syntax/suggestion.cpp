#include "weir/api/sql/syntax/suggestion.hpp"

#include <algorithm>
#include <numeric>

#include "weir/runtime/core/characters.hpp"

namespace weir::sql {
namespace {

using runtime::characters::ascii_upper;

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(old.begin(), old.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(old);
    old.swap(row);
  }
  return old.back();
}

}  // namespace

std::string suggestion(std::string_view written, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_name = 100;
  if (written.size() > longest_name) return {};
  const std::string wanted = ascii_upper(written);
  std::size_t least = (written.size() + 1) / 3 + 1;
  const std::string* closest = nullptr;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > longest_name || candidate == written) continue;
    const std::size_t distance = edit_distance(wanted, ascii_upper(candidate));
    if (distance < least) {
      least = distance;
      closest = &candidate;
    }
  }
  return closest == nullptr ? std::string() : "; did you mean '" + *closest + "'?";
}

}  // namespace weir::sql
