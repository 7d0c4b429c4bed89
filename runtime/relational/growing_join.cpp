#include <array>

#include "weir/runtime/relational/keyed_node.hpp"
#include "weir/runtime/state/key_hints.hpp"

namespace weir::runtime::relational {
namespace {

/// Lists of rows that only grow. Rows lie in the order of their arrival, each with a link to the one before
/// it in its list, so adding one touches no other and nothing is freed row by row.
class row_log {
 public:
  /// A list's last row; null if it has none.
  using list = const char*;

  void add(list& to, std::string_view row) {
    ++size_;
    const std::size_t room = sizeof to + field_room<std::uint64_t> + row.size();
    if (blocks_.empty() || blocks_.back().size() + room > blocks_.back().capacity()) {
      constexpr std::size_t smallest = 4096;
      constexpr std::size_t doublings = 11;
      const std::size_t bytes = std::max(room, smallest << std::min(blocks_.size(), doublings));
      blocks_.emplace_back().reserve(bytes);
    }
    buffer<char>& block = blocks_.back();
    char* const start = block.end();
    std::memcpy(start, static_cast<const void*>(&to), sizeof to);
    block.resize_for_overwrite(write_field(start + sizeof to, row) - block.data());
    to = start;
  }

  /// Appends the rows, the last one first.
  static void collect(list from, std::vector<std::string_view>& rows) {
    for (; from != nullptr; std::memcpy(static_cast<void*>(&from), from, sizeof from))
      rows.push_back(field_reader({from + sizeof from, 1}).next().text());
  }

  std::size_t size() const { return size_; }

 private:
  std::size_t size_ = 0;
  std::vector<buffer<char>> blocks_;
};

class growing_join final : public stream_operator {
 public:
  using stream_operator::stream_operator;

  static schema describe() {
    return {state_layouts::append_only_join,
            {key_schema<packed_key>(), schema_of<std::array<std::vector<packed_row>, 2>>()}};
  }

  state_gauges gauges() const override { return {.entries = rows_.size()}; }

  step take(input& in) override {
    const auto& from = as_records<keyed_row>(*in.rows);
    change_writer to(out(), min_time);
    for (; in.position < from.size(); ++in.position) {
      const keyed_row& record = from.records[in.position];
      if (partners_.empty()) {
        const key_id hint = hints_.at(in.position, from.hashes, always(keys_));
        sides& own = keys_[keys_.intern(record.key, from.hashes[in.position], hint)].value;
        rows_.add(own[in.side], record.row);
        row_log::collect(own[1 - in.side], partners_);
      }
      for (; !partners_.empty(); partners_.pop_back()) {
        if (out().full()) return step::suspended;
        in.side == 0 ? to.emit(row_kind::insert, record.row, partners_.back())
                     : to.emit(row_kind::insert, partners_.back(), record.row);
      }
    }
    if (!in.marks.empty()) out().add_mark(in.marks.back().time);
    return step::done;
  }

  void snapshot(byte_writer& out) override {
    out.write_size(keys_.size());
    std::vector<std::string_view> rows;
    for (key_id id = 0; id < keys_.id_limit(); ++id) {
      out.write(keys_[id].key);
      for (const row_log::list side : keys_[id].value) {
        row_log::collect(side, rows);
        out.write_size(rows.size());
        for (; !rows.empty(); rows.pop_back()) out.write_text(rows.back());
      }
    }
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      for (auto keys = in.read_size(); keys > 0; --keys) restore_key(in);
    }
  }

 private:
  using sides = std::array<row_log::list, 2>;

  void restore_key(byte_reader& in) {
    const auto key = in.read<packed_key>();
    const key_hash hash = hash_key(key);
    sides* const own = context().keys.contains(hash) ? &keys_[keys_.intern(key, hash)].value : nullptr;
    for (const std::size_t side : {0U, 1U}) {
      for (auto rows = in.read_size(); rows > 0; --rows) {
        const std::string_view row = in.read_text();
        if (own != nullptr) rows_.add((*own)[side], row);
      }
    }
  }

  key_table<packed_key, sides> keys_;
  key_hints hints_;
  row_log rows_;
  /// Those that the current row has yet to meet, the next one last.
  std::vector<std::string_view> partners_;
};

}  // namespace

node growing_join_node(const types& result) {
  return with_columns(keyed_node<growing_join>(operator_types::sql_regular_join, 2, &growing_join::describe),
                      result);
}

}  // namespace weir::runtime::relational
