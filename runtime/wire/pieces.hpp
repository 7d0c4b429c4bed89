#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace weir::runtime {

/// A peer counts as alive only when a whole piece has come, so a piece must cross a slow link in good time.
inline constexpr std::size_t max_piece_bytes = std::size_t{512} << 10U;

/// What a piece has beyond its share of the message.
inline constexpr std::size_t piece_trailer_bytes = 8;

/// Cuts a message of any length into pieces. One that fits is not copied. Thread-safe.
void cut_into_pieces(std::string message, const std::function<void(std::string)>& send);

/// Puts one peer's messages together again. The pieces of several may be interleaved.
class piece_joiner {
 public:
  /// The message, if this was its last piece.
  std::optional<std::string> add(std::string piece);

 private:
  std::map<std::uint32_t, std::string> unfinished_;
};

}  // namespace weir::runtime
