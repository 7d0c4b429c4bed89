#include <algorithm>
#include <format>
#include <list>
#include <unordered_map>

#include "weir/runtime/columns/row_packer.hpp"
#include "weir/runtime/operator/pass_through.hpp"
#include "weir/runtime/relational/changelog_operators.hpp"
#include "weir/runtime/relational/process_node.hpp"

namespace weir::runtime::relational {
namespace {

// The second half of an update normally follows the first at once. If it does not come, as when a filter
// drops it, the first half is a deletion. The wait has several steps, so that backpressure cannot use it up.
constexpr ticks wait_step_ms = 100;
constexpr std::uint8_t wait_step_count = 3;

/// A deletion by the source's key cannot name a row of a sink with another key.
bool skip_if_unusable(row_kind kind, const upsert_spec& spec, const auto& count_skipped) {
  const bool is_unusable = kind == key_only_remove && !spec.has_source_key;
  if (is_unusable) count_skipped(left_out::malformed);
  return is_unusable;
}

/// Changes of one key may come from several shards in any order, so it keeps all rows that are not retracted.
struct upsert_materializer {
  struct state {
    std::vector<packed_row> rows;
    std::optional<packed_row> last_emitted;
    /// While the key waits for the second half of an update: the time of its timer, and the steps to go.
    ticks timer_time = 0;
    std::uint8_t remaining_steps = 0;
    WEIR_FIELDS(state, rows, last_emitted, timer_time, remaining_steps)
  };

  /// Ends the wait at the end of the input.
  static constexpr timestamp end_of_input = to_timestamp(max_time - 1);

  upsert_spec spec;

  void on_record(const keyed_row& record, state& own, row_context& call) const {
    if (skip_if_unusable(record.kind, spec, [&](left_out cause) { call.leave_out(cause); })) return;
    if (!is_retraction(record.kind)) {
      if (spec.ignores_duplicates) std::erase(own.rows, record.row);
      own.rows.push_back(record.row);
    } else if (own.rows.empty()) {
      // The sink may hold a row that is older than this state.
      if (!own.last_emitted) own.last_emitted = record.row;
    } else if (const auto found = std::ranges::find(own.rows, record.row); found != own.rows.end()) {
      if (!is_unmatched(record.kind)) own.rows.erase(found);
    } else if (spec.retracts_by_key) {
      require_one_row(own, call);
      own.rows.clear();
    }
    if (record.kind != row_kind::update_before && !is_unmatched(record.kind)) return emit_latest(own, call);
    if (own.timer_time != 0) return;
    own.remaining_steps = wait_step_count;
    set_step_timer(own, call);
    call.set_timer(end_of_input);
  }

  void on_timer(timestamp /*due*/, state& own, row_context& call) const {
    if (call.timer_domain() == time_domain::processing && own.remaining_steps > 1) {
      --own.remaining_steps;
      return set_step_timer(own, call);
    }
    emit_latest(own, call);
  }

  void require_one_row(const state& own, const row_context& call) const {
    if (own.rows.size() == 1) return;
    throw data_error(
        std::format("table '{}': a retraction for the key {} matches none of its {} rows; declare the "
                    "PRIMARY KEY of the changelog table",
                    spec.table.name, spec.table.format_key(call.key()), own.rows.size()));
  }

  static void set_step_timer(state& own, row_context& call) {
    own.timer_time = to_ticks(call.processing_time()) + wait_step_ms;
    call.set_processing_timer(to_timestamp(own.timer_time));
  }

  void emit_latest(state& own, row_context& call) const {
    const bool was_waiting = own.timer_time != 0;
    if (was_waiting) call.cancel_processing_timer(to_timestamp(std::exchange(own.timer_time, 0)));
    call.cancel_timer(end_of_input);
    own.remaining_steps = 0;
    if (own.rows.empty()) {
      if (own.last_emitted) call.emit(change(row_kind::remove, *own.last_emitted));
      own.last_emitted.reset();
    } else if (own.last_emitted != own.rows.back()) {
      if (own.last_emitted && spec.emits_before_images)
        call.emit(change(row_kind::update_before, *own.last_emitted));
      call.emit(change(own.last_emitted ? row_kind::update_after : row_kind::insert, own.rows.back()));
      own.last_emitted = own.rows.back();
    }
  }
};

/// Turns a retraction and the next row of its key into one upsert, and any other retraction into a deletion.
class upsert_forwarder final : public stream_operator {
 public:
  upsert_forwarder(operator_context& context, upsert_spec spec)
      : stream_operator(context), spec_(std::move(spec)) {}

  /// A materializer's state may hold updates that it had not yet emitted.
  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      if (in.rest().empty()) continue;
      const auto stored = read_keyed_states<packed_key, upsert_materializer::state>(in);
      for (key_id id = 0; id < stored.id_limit(); ++id) {
        const auto& [rows, last_emitted, timer_time, remaining_steps] = stored[id].value;
        if (rows.empty() && last_emitted) restored_.emplace_back(row_kind::remove, *last_emitted);
        if (!rows.empty() && last_emitted != rows.back())
          restored_.emplace_back(row_kind::update_after, rows.back());
      }
    }
  }

  void open() override {
    for (const change& each : std::exchange(restored_, {})) emit(each.kind, each.row);
  }

  step take(input& in) override {
    const column_batch& rows = as_columns(*in.rows);
    if (rows.kinds.empty() && held_.empty()) {
      pass_on(in, out());
      return step::done;
    }
    std::vector<const column*> columns;
    for (const column& each : rows.columns) columns.push_back(&each);
    rows_.reset(columns);
    columns.clear();
    for (const std::size_t index : spec_.key_columns) columns.push_back(&rows.columns[index]);
    keys_.reset(columns);

    for (std::size_t i = 0; i < rows.size(); ++i) process_row(rows.kind(i), i);
    // Only a deletion is certain to have no second half.
    release_if([](const held_retraction& each) { return each.kind == row_kind::remove; },
               first_held_in_batch_);
    first_held_in_batch_ = held_.end();
    if (!in.marks.empty()) out().add_mark(in.marks.back().time);
    return step::done;
  }

  ticks next_tick() const override { return held_.empty() ? max_time : next_step_time_; }

  step on_tick() override {
    if (context().now < next_step_time_) return step::done;
    next_step_time_ = context().now + wait_step_ms;
    release_if([](held_retraction& each) { return --each.remaining_steps == 0; }, held_.begin());
    return step::done;
  }

  /// All halves of updates come before a barrier, so no snapshot needs to hold one.
  step prepare_snapshot(checkpoint_id /*id*/) override {
    release_all();
    return step::done;
  }

  bool holds_rows() const override { return !held_.empty(); }

 private:
  struct held_retraction {
    std::string key;
    packed_row row;
    row_kind kind;
    std::uint8_t remaining_steps = wait_step_count;
  };
  using held_list = std::list<held_retraction>;

  void process_row(row_kind kind, std::size_t index) {
    if (skip_if_unusable(kind, spec_, [&](left_out cause) { context().counts.leave_out(cause); })) return;
    if (spec_.emits_before_images)
      return emit(is_unmatched(kind) ? row_kind::remove : kind, rows_.fields(index));
    const std::string_view key = keys_.fields(index, true);
    const auto found = held_by_key_.find(key);
    const bool was_held = found != held_by_key_.end();
    if (was_held) erase(found->second);
    if (spec_.is_ordered) release_all();
    if (!is_retraction(kind)) return emit(was_held ? row_kind::update_after : kind, rows_.fields(index));

    if (held_.empty()) next_step_time_ = context().now + wait_step_ms;
    const auto added = held_.insert(held_.end(), {std::string(key), rows_.row(index), kind});
    held_by_key_.emplace(added->key, added);
    if (first_held_in_batch_ == held_.end()) first_held_in_batch_ = added;
  }

  held_list::iterator erase(held_list::iterator held) {
    if (held == first_held_in_batch_) ++first_held_in_batch_;
    held_by_key_.erase(held->key);
    return held_.erase(held);
  }

  void release_if(const auto& is_due, held_list::iterator next) {
    while (next != held_.end()) {
      if (is_due(*next)) {
        emit(row_kind::remove, next->row);
        next = erase(next);
      } else {
        ++next;
      }
    }
  }

  void release_all() {
    release_if([](const held_retraction&) { return true; }, held_.begin());
  }

  void emit(row_kind kind, std::string_view row) { change_writer(out(), max_time - 1).emit(kind, row); }

  upsert_spec spec_;
  row_packer keys_;
  row_packer rows_;
  std::vector<change> restored_;
  held_list held_;
  held_list::iterator first_held_in_batch_ = held_.end();
  std::unordered_map<std::string_view, held_list::iterator> held_by_key_;
  ticks next_step_time_ = max_time;
};

}  // namespace

node upsert_materialize_node(const upsert_spec& spec) {
  return process_node(operator_types::sql_upsert, one_input{}, upsert_materializer{spec}, spec.lifetime);
}

node upsert_forward_node(const upsert_spec& spec) {
  node made =
      make_node<upsert_forwarder>(operator_types::sql_upsert, column_batch::type(spec.row_types), spec);
  made.state = upsert_materialize_node(spec).state;
  made.single = true;
  // A snapshot between barriers would lose the retractions that it holds.
  made.replayable = false;
  return made;
}

}  // namespace weir::runtime::relational
