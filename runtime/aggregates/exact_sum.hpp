#pragma once

#include <cmath>
#include <numeric>
#include <vector>

// Shewchuk's expansions: a sum of finite doubles is kept with no rounding as a few doubles that do not
// overlap, smallest first. Taking a term back then leaves no trace.

namespace weir::runtime::aggregates {

inline void add_exactly(std::vector<double>& partials, double term) {
  std::size_t kept = 0;
  for (const double partial : partials) {
    const double sum = term + partial;
    const double absorbed = sum - term;
    const double lost = (term - (sum - absorbed)) + (partial - absorbed);
    if (lost != 0) partials[kept++] = lost;
    term = sum;
  }
  partials.resize(kept);
  if (term != 0) partials.push_back(term);
}

inline void add_product_exactly(std::vector<double>& partials, double a, double b) {
  const double product = a * b;
  add_exactly(partials, std::fma(a, b, -product));
  add_exactly(partials, product);
}

inline double rounded_sum(const std::vector<double>& partials) {
  return std::accumulate(partials.begin(), partials.end(), 0.0);
}

}  // namespace weir::runtime::aggregates
