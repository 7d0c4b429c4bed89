// The operators that belong to a table that is read or written: its watermark, its changelog and its
// constraints.
#include <algorithm>
#include <ranges>

#include "weir/api/sql/physical/lowering.hpp"
#include "weir/runtime/relational/row_steps.hpp"

namespace weir::sql {
namespace {

const plan::scan& find_scan(const plan::node& rows) {
  return rows.inputs.empty() ? *rows.as<plan::scan>() : find_scan(*rows.inputs[0]);
}

const table& find_scanned_table(const plan::node& rows) { return *find_scan(rows).source; }

bool reads_whole_rows(const plan::scan& scan) {
  const std::vector<table_column> stored = scan.source->stored_columns();
  return std::ranges::all_of(std::views::iota(0UZ, stored.size()), [&](std::size_t index) {
    return stored[index].metadata || std::ranges::contains(scan.columns, index);
  });
}

relational::table_description describe_table(const table& of, const plan::expressions& key) {
  relational::table_description description{of.title.text, {}, relational::types_of(key)};
  for (const expression_ptr& column : key) description.column_names.push_back(column->name);
  return description;
}

/// A scan of the same table that also reads the `added` columns.
plan::node widen_scan(const plan::node& narrow, const plan::column_indices& added) {
  plan::node wide = narrow;
  auto& [source, columns, partition_filters] = std::get<plan::scan>(wide.does);
  columns.append_range(added);
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  const runtime::table_layout stored = source->stored_layout();
  wide.fields.clear();
  for (const std::size_t index : columns) wide.fields.push_back({stored.names[index], stored.types[index]});
  return wide;
}

}  // namespace

stream_handle lowering::lower(const plan::scan& scan) const {
  if (const plan::column_indices key = plan::get_changelog_key(*scan.source); !key.empty())
    return read_normalized(key);
  stream_handle rows = read_table(node, reading.types, table_watermark);
  if (known.configured.batch && scan.source->provided_time)
    return rows.then(relational::hold_watermarks_node(node.types()));

  // A sink can pass on a retraction of a row that is older than the job. For any other reader it is a fault.
  const plan::changelog_properties& changelog = get_changelog();
  if (changelog.is_from_keyless_table && (changelog.feeds_operator || changelog.feeds_result ||
                                          changelog.feeds_filter || known.configured.batch)) {
    check_retractions(rows);
  }
  return rows;
}

void lowering::check_retractions(const stream_handle& rows) const {
  const plan::scan& scan = *node.as<plan::scan>();
  const std::vector<table_column> stored = scan.source->stored_columns();
  // A retraction has the metadata of its own event, which matters only where it must cancel a stored row.
  plan::expressions compared = node.columns();
  if (!get_changelog().feeds_operator && !known.configured.batch)
    std::erase_if(compared, [&](const expression_ptr& column) {
      return stored[scan.columns[column->index]].metadata.has_value();
    });
  const plan::node checked{plan::remember{compared}, {std::make_shared<plan::node>(node)}, {}, node.at};
  const std::map<const plan::node*, plan::changelog_properties> no_readers{{&checked, {}}};
  lowering{checked, known, reading, no_readers}.keyed(
      relational::retraction_check_node(describe_table(*scan.source, compared), lifetime()), {rows},
      {{compared, {}}});
}

stream_handle lowering::read_table(const plan::node& scan, const std::vector<sql_type>& needed_types,
                                   const std::optional<plan::watermark>& watermark) const {
  const auto& [source, columns, partition_filters] = *scan.as<plan::scan>();
  const bool has_watermark = watermark && !known.configured.batch;
  stream_handle rows = source->provided->read({.job = reading.job,
                                               .columns = columns,
                                               .partition_filters = partition_filters,
                                               .types = needed_types,
                                               .event_time = has_watermark ? watermark->time : nullptr,
                                               .is_bounded = !source->provided->can.is_unbounded});
  if (!has_watermark || !scan.retracts) return rows;

  // Each split needs its own watermark, so this comes before any shuffle, and the plan's own node does
  // nothing.
  plan::expressions with_time = scan.columns();
  with_time.push_back(watermark->time);
  const expression_ptr time = runtime::make_column(scan.width(), watermark->time->type);
  return add_watermarks(rows.then(relational::project_node(with_time)), relational::types_of(with_time),
                        {time, watermark->value, watermark->lag}, *source)
      .then(relational::project_node(scan.columns()));
}

stream_handle lowering::read_normalized(const plan::column_indices& key) const {
  const plan::scan& scan = *node.as<plan::scan>();
  const auto wide = std::make_shared<const plan::node>(widen_scan(node, key));
  const auto find_index = [&](std::size_t stored_index) {
    const plan::column_indices& columns = wide->as<plan::scan>()->columns;
    return static_cast<std::size_t>(std::ranges::find(columns, stored_index) - columns.begin());
  };
  relational::packing packed;
  for (const std::size_t index : key) packed.key.push_back(wide->column(find_index(index)));
  for (const std::size_t index : scan.columns) packed.row.push_back(wide->column(find_index(index)));
  std::optional<plan::watermark> watermark = table_watermark;
  if (watermark) {
    for (expression_ptr* value : {&watermark->time, &watermark->value})
      *value = runtime::substitute_columns(*value, packed.row);
  }

  const plan::node normalized{
      plan::remember{.keys = packed.key, .from_upserts = true}, {wide}, node.fields, node.at, true};
  const std::map<const plan::node*, plan::changelog_properties> readers{{&normalized, get_changelog()}};
  const lowering step{normalized, known, reading, readers, table_watermark, false, time_is_read};
  return step.normalize(read_table(*wide, wide->types(), watermark),
                        {.table = describe_table(*scan.source, packed.key), .is_change_capture = true},
                        packed);
}

stream_handle lowering::normalize(const stream_handle& rows, relational::normalize_spec spec,
                                  relational::packing packed) const {
  const plan::changelog_properties& changelog = get_changelog();
  spec.lifetime = lifetime();
  spec.emits_unchanged = changelog.feeds_expiring_state;
  spec.emits_unmatched_deletes = changelog.has_unmatched_deletes;
  // With a TTL, an upsert of an unknown key may replace a row that the sink still holds.
  spec.is_filtered = changelog.feeds_filter && changelog.has_downstream_upsert &&
                     (spec.is_change_capture || (spec.lifetime > 0 && !changelog.feeds_other_key));
  spec.deletes_by_key = !changelog.feeds_other_key;
  spec.has_unreachable_sink = changelog.has_downstream_upsert && !changelog.has_unmatched_deletes;
  spec.needs_before_images = changelog.feeds_operator || changelog.feeds_result ||
                             changelog.feeds_materializer || known.configured.batch;
  packed.keeps_batch_time = true;
  runtime::node stage = relational::normalize_node(spec);
  // Shards would reorder the changes of different keys, on which a sink's other constraints may depend.
  stage.single = changelog.feeds_sink && !known.configured.batch;
  return keyed(std::move(stage), {rows}, {packed});
}

stream_handle lowering::lower(const plan::watermark& watermark) const {
  if (known.configured.batch || node.updates) return inputs[0];
  return add_watermarks(inputs[0], node.types(), watermark, find_scanned_table(node));
}

stream_handle lowering::add_watermarks(const stream_handle& rows, const relational::types& shape,
                                       const plan::watermark& watermark, const table& source) const {
  const settings& configured = known.configured;
  runtime::watermark_policy policy{.lag = watermark.lag, .horizon = configured.watermark_horizon.count()};
  if (policy.horizon == 0) policy.horizon = runtime::max_time;
  if (const auto timeout = get_idle_timeout(source, configured); timeout.count() > 0)
    policy.idle_timeout = timeout;
  runtime::node stamps =
      relational::event_time_node(shape, watermark.time->index, policy.lag ? nullptr : watermark.value);
  stamps.watermarks = policy;
  return rows.then(std::move(stamps));
}

stream_handle lowering::lower(const plan::remember& remember) const {
  if (remember.as_upserts) return make_upserts(remember);
  const relational::packing packed{remember.keys, input().columns()};
  if (remember.from_upserts)
    return normalize(inputs[0], {describe_table(find_scanned_table(node), remember.keys)}, packed);
  runtime::node stage = relational::remember_node(lifetime());
  // Its key is the whole row, so shards would reorder the halves of an update.
  stage.single = get_changelog().has_downstream_upsert && get_changelog().key;
  return keyed(std::move(stage), inputs, {packed});
}

stream_handle lowering::make_upserts(const plan::remember& upsert) const {
  const plan::changelog_properties& changes = changelogs.at(&input());
  const std::vector<const table*>& targets = get_changelog().upsert_targets;
  const plan::column_indices key = plan::get_sink_key(node);
  const relational::upsert_spec spec{
      .table = describe_table(*targets.front(), upsert.keys),
      .key_columns = key,
      .row_types = node.types(),
      .lifetime = lifetime(),
      .is_ordered = changes.is_from_table,
      .has_source_key = plan::has_input_key(node, changes),
      .ignores_duplicates = changes.is_from_table && (changes.key || (changes.is_from_keyless_table &&
                                                                      reads_whole_rows(find_scan(node)))),
      .retracts_by_key = changes.is_from_keyless_table,
      .emits_before_images = std::ranges::any_of(
          targets, [](const table* each) { return each->provided->can.writes_before_images; })};
  // Here a row with NULL can still be retracted.
  stream_handle rows = targets.size() == 1 ? check_not_null(inputs[0], *targets.front(), false) : inputs[0];
  const relational::packing packed{upsert.keys, input().columns()};
  if (plan::needs_materializer(node, changes, known.configured)) {
    runtime::node stage = relational::upsert_materialize_node(spec);
    stage.single = spec.is_ordered;
    return keyed(std::move(stage), {rows}, {packed});
  }
  runtime::node stage = relational::upsert_forward_node(spec);
  describe_state(stage, {packed});
  return rows.then(std::move(stage));
}

stream_handle lowering::check_not_null(const stream_handle& rows, const table& target,
                                       bool has_upserts) const {
  relational::not_null_spec spec{.table_name = target.title.text,
                                 .drops = known.configured.drops_nulls,
                                 .is_updating = node.updates && !has_upserts,
                                 .skips_deletions = has_upserts};
  const std::vector<table_column> columns = target.stored_columns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].not_null) spec.columns.emplace_back(i, columns[i].title.text);
  }
  return spec.columns.empty() ? rows : rows.then(relational::not_null_node(node.types(), spec));
}

stream_handle lowering::lower(const plan::sink& sink) const {
  if (!sink.target) return inputs[0];
  const std::size_t upsert_target_count = changelogs.at(&input()).upsert_targets.size();
  stream_handle rows =
      upsert_target_count == 1 ? inputs[0] : check_not_null(inputs[0], *sink.target, upsert_target_count > 0);
  sink.target->provided->write(rows);
  return rows;
}

}  // namespace weir::sql
