#include "weir/runtime/wire/pieces.hpp"

#include <algorithm>
#include <atomic>

#include "weir/runtime/codec/codec.hpp"

namespace weir::runtime {
namespace {

/// Ends each piece, where it can be added and dropped without moving the rest.
struct trailer {
  /// The same in all pieces of a message, and 0 if it has only one.
  std::uint32_t message;
  std::uint32_t pieces_to_come;
};

static_assert(sizeof(trailer) == piece_trailer_bytes);

std::string with_trailer(std::string piece, trailer end) {
  piece.append(reinterpret_cast<const char*>(&end), sizeof end);
  return piece;
}

}  // namespace

void cut_into_pieces(std::string message, const std::function<void(std::string)>& send) {
  if (message.size() <= max_piece_bytes) return send(with_trailer(std::move(message), {0, 0}));
  static std::atomic<std::uint32_t> odd_numbers = 1;
  const std::uint32_t number = odd_numbers.fetch_add(2);
  for (std::size_t start = 0; start < message.size(); start += max_piece_bytes) {
    const auto to_come = static_cast<std::uint32_t>((message.size() - start - 1) / max_piece_bytes);
    std::string piece;
    piece.reserve(max_piece_bytes + sizeof(trailer));
    piece.assign(message, start, max_piece_bytes);
    send(with_trailer(std::move(piece), {number, to_come}));
  }
}

std::optional<std::string> piece_joiner::add(std::string piece) {
  trailer end{};
  if (piece.size() < sizeof end) throw error("a message from another node is cut short");
  std::memcpy(&end, &piece[piece.size() - sizeof end], sizeof end);
  piece.resize(piece.size() - sizeof end);
  if (end.message == 0) return piece;
  std::string& whole = unfinished_[end.message];
  constexpr std::size_t most_trusted_pieces = 128;
  if (whole.empty())
    whole.reserve((std::min<std::size_t>(end.pieces_to_come, most_trusted_pieces) + 1) * piece.size());
  whole += piece;
  if (end.pieces_to_come > 0) return std::nullopt;
  return std::move(unfinished_.extract(end.message).mapped());
}

}  // namespace weir::runtime
