#include <algorithm>
#include <format>

#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/columns/toast_placeholder.hpp"
#include "weir/runtime/relational/changelog_operators.hpp"
#include "weir/runtime/relational/input_history.hpp"

namespace weir::runtime::relational {
namespace {

/// The placeholder as text or bytes, or as the one element of an array.
bool is_placeholder_field(packed_field field) {
  const std::string_view text = field.text();
  return text == toast_placeholder ||
         (text.size() == toast_placeholder.size() + 1 &&
          static_cast<std::size_t>(text.front()) == text.size() && text.ends_with(toast_placeholder));
}

bool has_toast_placeholder(std::string_view row) {
  return row.contains(toast_placeholder) && std::ranges::any_of(split_fields(row), is_placeholder_field);
}

packed_row fill_toast_placeholders(std::string_view row, std::string_view previous) {
  std::vector<packed_field> fields = split_fields(row);
  field_reader previous_fields(previous);
  for (packed_field& field : fields) {
    const packed_field previous_field = previous_fields.next();
    if (is_placeholder_field(field)) field = previous_field;
  }
  return packed_row(join_fields(fields));
}

class normalizer {
 public:
  /// The key's row, or `no_row`. It is empty for a key of which nothing is known.
  using state = std::optional<packed_row>;

  explicit normalizer(normalize_spec spec) : spec_(std::move(spec)) {}

  void use_deferred_errors(deferred_errors& errors) { errors_ = &errors; }

  void open(const instance_info& instance) const {
    if (instance.shard > 0 || !history->has_missed_input() || !spec_.needs_before_images) return;
    notify(std::format(
        "table '{}': the checkpoint does not hold the rows that were read before it, so events for those "
        "rows must be exact; run the job from the start of its input if they may be delivered again",
        spec_.table.name));
  }

  void on_record(const keyed_row& record, state& current, row_context& call) {
    if (!is_retraction(record.kind)) return upsert(record, current, call);
    const bool has_image = spec_.is_change_capture && record.kind != key_only_remove;
    if (!current && has_image && !history->is_complete(call)) current = record.row;
    if (record.kind != row_kind::update_before) return remove(record, has_image, current, call);
    if (current) return;
    emit_unmatched(unmatched_remove, record, call);
    current.emplace(no_row);
  }

  const input_history* history = &complete_history;
  std::function<void(const std::string&)> notify;

 private:
  /// These bytes are no packed fields.
  static constexpr std::string_view no_row = "\xff";
  static constexpr input_history complete_history{};

  static bool has_row(const state& current) { return current && current->view() != no_row; }

  void upsert(const keyed_row& record, state& current, row_context& call) const {
    if (!current && (record.kind == row_kind::update_after || !spec_.is_change_capture)) {
      require_before_image(call);
      if (spec_.is_filtered) emit_unmatched(key_only_remove, record, call);
    }
    const bool was_emitted = has_row(current) && !errors_->erase(call.key());
    if (!spec_.is_change_capture || !has_toast_placeholder(record.row))
      return replace(record.row, was_emitted, current, call);
    packed_row filled = has_row(current) ? fill_toast_placeholders(record.row, *current) : record.row;
    if (was_emitted || !has_toast_placeholder(filled)) return replace(filled, was_emitted, current, call);
    // A redelivered update of a deleted row is followed by its deletion.
    errors_->set(
        call.key(),
        std::format(
            "table '{}': a change of the row {} lacks an unchanged TOAST value, and no earlier version of "
            "the row is known; start from a snapshot, or set REPLICA IDENTITY FULL",
            spec_.table.name, spec_.table.format_key(call.key())));
    current = std::move(filled);
  }

  void replace(const packed_row& row, bool was_emitted, state& current, row_context& call) const {
    // A row that was taken from a before image has the event's metadata, which readers have not seen.
    if (was_emitted && *current == row && !spec_.emits_unchanged && history->is_complete(call)) return;
    if (was_emitted) call.emit(change(row_kind::update_before, *current));
    call.emit(change(was_emitted ? row_kind::update_after : row_kind::insert, row));
    current = row;
  }

  void remove(const keyed_row& record, bool has_image, state& current, row_context& call) {
    if (!current) require_before_image(call);
    if (has_row(current) && !errors_->erase(call.key())) {
      call.emit(change(row_kind::remove, *current));
    } else if (!current || has_row(current)) {
      emit_unmatched(has_image && !spec_.deletes_by_key ? unmatched_remove : key_only_remove, record, call);
      if (notify && std::exchange(spec_.has_unreachable_sink, false)) {
        notify(std::format(
            "table '{}': the row {} is deleted, but this job has not seen it; if it is older than the job, "
            "the sink still holds its results",
            spec_.table.name, spec_.table.format_key(call.key())));
      }
    }
    // Where before images are trusted, a redelivered deletion must not look like a first one.
    if (spec_.is_change_capture && history->complete_until != max_time) {
      current.emplace(no_row);
    } else {
      current.reset();
    }
  }

  void emit_unmatched(row_kind kind, const keyed_row& record, row_context& call) const {
    if (spec_.emits_unmatched_deletes) call.emit(change(kind, record.row));
  }

  void require_before_image(const row_context& call) const {
    if (!spec_.needs_before_images || !history->has_missed_input()) return;
    throw data_error(std::format(
        "table '{}': a change of the row {} has no complete before image, and the checkpoint that this job "
        "started from does not hold the table's rows; set REPLICA IDENTITY FULL, or run the job from the "
        "start "
        "of its input",
        spec_.table.name, spec_.table.format_key(call.key())));
  }

  normalize_spec spec_;
  deferred_errors* errors_ = nullptr;
};

struct retraction_check {
  /// The number of copies of the row.
  using state = std::uint64_t;

  table_description table;
  const input_history* history = nullptr;

  void on_record(const keyed_row& record, state& row_count, row_context& call) const {
    if (!is_retraction(record.kind)) {
      ++row_count;
    } else if (row_count > 0) {
      --row_count;
    } else if (history->is_complete(call)) {
      throw data_error(std::format(
          "table '{}': a change retracts the row {}, which the changelog has not added; declare the table's "
          "PRIMARY KEY, so that redelivered events, older rows and partial before images are applied by key",
          table.name, table.format_key(call.key())));
    }
  }
};

}  // namespace

node normalize_node(const normalize_spec& spec) {
  if (!spec.is_change_capture)
    return process_node(operator_types::sql_upsert_normalize, one_input{}, normalizer(spec), spec.lifetime);
  return history_tracking<normalizer>::make(operator_types::sql_changelog_normalize, normalizer(spec),
                                            spec.lifetime);
}

node retraction_check_node(const table_description& table, ticks lifetime) {
  return with_columns(
      history_tracking<retraction_check>::make(operator_types::sql_retraction_check, {table}, lifetime), {});
}

}  // namespace weir::runtime::relational
