#include "weir/runtime/columns/row_packer.hpp"

namespace weir::runtime {

void row_packer::reset(std::span<const column* const> columns) {
  sources_.clear();
  for (const column* from : columns) {
    sources_.push_back({from->stored_as(), from->nulls.data(), from->integers.data(), from->ends.data(),
                        from->bytes.data(), from});
  }
}

std::size_t row_packer::room_for(std::size_t index) const {
  // Enough for any number, and for the longest tag of a text.
  std::size_t room = sources_.size() * field_room<int128>;
  for (const source& from : sources_) room += from.kind == storage::bytes ? from.text(index).size() : 0;
  return room;
}

std::string_view row_packer::fields(std::size_t index, bool as_key) {
  scratch_.resize_for_overwrite(room_for(index));
  return {scratch_.data(), write(scratch_.data(), scratch_.end(), index, as_key)};
}

}  // namespace weir::runtime
