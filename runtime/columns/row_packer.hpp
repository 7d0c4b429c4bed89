#pragma once

#include <string>
#include <vector>

#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/columns/packed.hpp"

namespace weir::runtime {

/// Packs rows of some columns, which must not change while it does.
class row_packer {
 public:
  /// With `fleeting`, long rows share their memory, so whoever keeps one must copy it and not move it.
  explicit row_packer(bool fleeting = false) : fleeting_(fleeting) {}

  void reset(std::span<const column* const> columns);

  packed_row row(std::size_t index) { return pack<packed_row>(index, false); }

  /// Unlike `row`, this packs -0.0 as 0.0, which it equals.
  packed_key key(std::size_t index) { return pack<packed_key>(index, true); }

  /// Valid until the next call.
  std::string_view fields(std::size_t index, bool as_key = false);

 private:
  /// A column's buffers, a step nearer than through the column.
  struct source {
    storage kind;
    const bool* nulls;
    const std::int64_t* integers;
    const std::size_t* ends;
    const char* bytes;
    const column* whole;

    std::string_view text(std::size_t index) const {
      return {bytes + (index == 0 ? 0 : ends[index - 1]), bytes + ends[index]};
    }
  };

  /// Returns the end of what it wrote, or null if that might have passed `limit`.
  [[gnu::always_inline]] char* write(char* to, const char* limit, std::size_t index, bool as_key) const {
    for (const source& from : sources_) {
      const std::size_t room = limit - to;
      if (from.nulls[index]) [[unlikely]] {
        if (room == 0) return nullptr;
        *to++ = 0;
      } else if (from.kind == storage::integer) {
        if (room < field_room<std::int64_t>) return nullptr;
        to = write_field(to, from.integers[index]);
      } else if (from.kind == storage::bytes) {
        const std::string_view text = from.text(index);
        if (room <= text.size()) return nullptr;
        to = write_field(to, text);
      } else if (from.kind == storage::wide) {
        if (room < field_room<int128>) return nullptr;
        to = write_field(to, from.whole->wides[index]);
      } else {
        if (room < field_room<double>) return nullptr;
        to = write_field(to, as_key ? from.whole->reals[index] + 0.0 : from.whole->reals[index]);
      }
    }
    return to;
  }

  template <class Packed>
  [[gnu::always_inline]] Packed pack(std::size_t index, bool as_key) {
    Packed made;
    const bool fits = !was_long_ && made.write_inline([&](char* to) {
      return write(to, to + Packed::inline_capacity, index, as_key);
    });
    if (!fits) made = pack_long<Packed>(index, as_key);
    return made;
  }

  template <class Packed>
  [[gnu::noinline]] Packed pack_long(std::size_t index, bool as_key) {
    const std::size_t room = room_for(index);
    if (!fleeting_ || room > block_carver::largest_piece) return Packed(fields(index, as_key));
    char* const start = carver_.room_for(room);
    const std::string_view written(start, write(start, start + room, index, as_key));
    was_long_ = written.size() > Packed::inline_capacity;
    if (!was_long_) return Packed(written);
    return Packed(carver_.cut(written.size()), written.size());
  }

  std::size_t room_for(std::size_t index) const;

  bool fleeting_;
  /// The next row is then likely too long as well.
  bool was_long_ = false;
  block_carver carver_;
  std::vector<source> sources_;
  buffer<char> scratch_;
};

}  // namespace weir::runtime
