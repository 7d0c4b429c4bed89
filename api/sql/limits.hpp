#pragma once

#include <cstddef>

/// What one script may hold. Each bounds the stack or the time that planning takes.
namespace weir::sql::limits {

inline constexpr std::size_t script_bytes = std::size_t{4} << 20U;
/// Of expressions, types, joins and subqueries. Each link of a chain such as `a + b + c` is a level.
inline constexpr std::size_t nesting = 200;
/// Of operators that feed one another, and of nesting, with all views expanded.
inline constexpr std::size_t plan_depth = 500;
/// In one statement. A view that is used twice counts once.
inline constexpr std::size_t plan_nodes = 20'000;
inline constexpr std::size_t columns = 2000;
inline constexpr std::size_t grouping_sets = 64;
/// The windows that one row belongs to.
inline constexpr std::size_t overlapping_windows = 100'000;

}  // namespace weir::sql::limits
