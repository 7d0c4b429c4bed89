#include "weir/runtime/relational/packing.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/columns/row_packer.hpp"
#include "weir/runtime/relational/records.hpp"

namespace weir::runtime::relational {
namespace {

constexpr ticks no_time = max_time - 1;

void map_marks(std::vector<mark>& marks, const time_map& map) {
  if (!map) return;
  for (mark& each : marks) {
    if (each.time != max_time) each.time = map(each.time);
  }
  const auto same_time = [](const mark& a, const mark& b) { return a.time == b.time; };
  marks.erase(std::unique(marks.begin(), marks.end(), same_time), marks.end());
}

expressions evaluated_by(const packing& how) {
  expressions all = how.key;
  all.insert(all.end(), how.row.begin(), how.row.end());
  if (how.time) all.push_back(how.time);
  return all;
}

class pack final : public column_operator {
 public:
  pack(operator_context& context, packing how)
      : column_operator(context, evaluated_by(how), how.is_updating),
        how_(std::move(how)),
        keys_(!how_.time),
        rows_(!how_.time) {
    for (const expression_ptr& value : evaluated_by(how_)) values_.emplace_back(value);
  }

  void open() override {
    if (how_.announces_start) out().add_mark(min_time + 1);
  }

 private:
  step transform(input& in, column_batch& rows) override {
    columns_.clear();
    for (evaluator& value : values_) columns_.push_back(&value.evaluate(rows, moment()));
    keys_.reset(std::span(columns_).first(how_.key.size()));
    rows_.reset(std::span(columns_).subspan(how_.key.size(), how_.row.size()));

    auto& to = as_records<keyed_row>(out().main());
    to.records.append(rows.size(),
                      [&](std::size_t i) { return keyed_row{keys_.key(i), rows_.row(i), rows.kind(i)}; });
    if (!how_.strict_keys.empty()) tag_null_keys(to.records);
    if (how_.time) {
      const column& times = *columns_.back();
      require_times(times);
      to.times.append(rows.size(), [&](std::size_t i) { return times.integers[i]; });
      if (how_.dates_deletions) date_deletions(rows, to.times);
    } else if (how_.keeps_batch_time) {
      to.times.append(rows.size(), [&](std::size_t i) { return rows.times[i]; });
    } else {
      to.times.append(rows.size(), [](std::size_t) { return no_time; });
    }
    if (how_.map_time)
      std::transform(to.times.begin(), to.times.end(), to.times.begin(), std::ref(how_.map_time));
    to.marks.assign(in.marks.begin(), in.marks.end());
    map_marks(to.marks, how_.map_watermark);
    return step::done;
  }

  static void date_deletions(const column_batch& rows, buffer<ticks>& times) {
    for (std::size_t i = 0; i < rows.kinds.size(); ++i) {
      if (rows.kinds[i] == row_kind::remove && rows.times[i] != no_time)
        times[i] = std::max(times[i], rows.times[i]);
    }
  }

  void tag_null_keys(buffer<keyed_row>& records) const {
    std::string tag;
    append_field(tag, how_.null_tag);
    for (std::size_t i = 0; i < records.size(); ++i) {
      const auto is_null = [&](std::size_t key) { return columns_[key]->is_null(i); };
      if (std::any_of(how_.strict_keys.begin(), how_.strict_keys.end(), is_null)) {
        records[i].key = packed_key(records[i].key, tag);
      }
    }
  }

  packing how_;
  std::vector<evaluator> values_;
  std::vector<const column*> columns_;
  row_packer keys_;
  row_packer rows_;
};

class unpacker final : public stream_operator {
 public:
  unpacker(operator_context& context, unpacking how) : stream_operator(context), how_(std::move(how)) {}

  step take(input& in) override {
    const auto& from = as_records<change>(*in.rows);
    const bool consolidates =
        how_.consolidates && std::any_of(from.records.begin(), from.records.end(),
                                         [](const change& each) { return is_retraction(each.kind); });
    const selection kept = consolidates ? net_changes(from.records) : all_rows(from.size());
    column_batch& to = as_columns(out().main());
    for (const std::uint32_t i : kept)
      to.push_packed(from.times[i], from.records[i].kind, from.records[i].row);
    if (kept.size() < from.size()) relabel_halves(to);
    append_marks(to, in.marks, kept);
    map_marks(to.marks, how_.map_watermark);
    return step::done;
  }

 private:
  /// The changes that no other in the batch undoes.
  selection net_changes(const buffer<change>& changes) {
    constexpr std::uint32_t undone = ~std::uint32_t{0};
    latest_.clear();
    kept_.clear();
    for (std::uint32_t i = 0; i < changes.size(); ++i) {
      const auto [found, is_new] = latest_.try_emplace(changes[i].row.view(), i);
      const bool undoes =
          !is_new && is_retraction(changes[found->second].kind) != is_retraction(changes[i].kind);
      kept_.push_back(undoes ? undone : i);
      if (undoes) {
        kept_[found->second] = undone;
        latest_.erase(found);
      } else {
        found->second = i;
      }
    }
    std::erase(kept_, undone);
    return kept_;
  }

  /// Half an update is a deletion or an insertion.
  static void relabel_halves(column_batch& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows.kind(i) == row_kind::update_before && rows.kind(i + 1) == row_kind::update_after) {
        ++i;
      } else {
        rows.set_kind(i, is_retraction(rows.kind(i)) ? row_kind::remove : row_kind::insert);
      }
    }
  }

  unpacking how_;
  boost::unordered_flat_map<std::string_view, std::uint32_t, bytes_hash> latest_;
  std::vector<std::uint32_t> kept_;
};

}  // namespace

node pack_node(const packing& how) {
  batch_type rows = record_batch<keyed_row>::type();
  rows.row_bytes = std::max(rows.row_bytes, likely_row_bytes(types_of(how.row)));
  return stateless(make_node<pack>("pack", std::move(rows), how), evaluated_by(how));
}

node unpack_node(const unpacking& how) {
  return make_node<unpacker>("unpack", column_batch::type(how.shape), how);
}

}  // namespace weir::runtime::relational
