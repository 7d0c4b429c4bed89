#pragma once

#include "weir/runtime/formats/format.hpp"

namespace weir::runtime {

/// What one poll consumes of a file or a connection.
struct decoded_piece {
  text_extent extent;
  /// May be null.
  batch_ptr rows{};
  /// Their positions count from the start of the piece.
  std::vector<bad_record> bad{};
  decode_report report{};
  /// Its bad record fails the job even if the source skips bad records.
  bool is_fatal = false;
};

/// Decodes one batch from the front of `text`, and returns the rest. A record that ends the job gets a piece
/// of its own, so the rows before it go first and no checkpoint lies beyond it; there is no rest then.
std::string_view decode_piece(const decoder& format, std::string_view text, const decode_limits& limits,
                              const batch_pool& pool, std::vector<decoded_piece>& pieces);

/// Gives a piece's bad record its place in the whole input, of which `before` precedes the piece.
void place_in_input(bad_record& bad, const std::string& input, text_extent before);

}  // namespace weir::runtime
