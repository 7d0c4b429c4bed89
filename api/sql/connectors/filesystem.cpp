#include <numeric>

#include "weir/api/sql/connectors/delivery_options.hpp"
#include "weir/api/sql/connectors/filesystem_options.hpp"
#include "weir/runtime/files/partitioner.hpp"
#include "weir/runtime/relational/row_steps.hpp"

namespace weir::sql {
namespace {

constexpr std::string_view debezium = "debezium-json";

std::string local_path(const ast::name& written) {
  std::string_view path = written.text;
  for (const std::string_view scheme : {"file://", "file:"}) {
    if (path.starts_with(scheme)) path.remove_prefix(scheme.size());
  }
  if (path.contains("://")) refuse(written.at, "a path that is not local");
  if (path.empty()) fail(written.at, "the path is empty");
  return std::string(path);
}

class last_columns final : public runtime::row_writer {
 public:
  last_columns(std::shared_ptr<const row_writer> all, std::size_t first)
      : row_writer({all->columns.begin() + static_cast<std::ptrdiff_t>(first), all->columns.end()}),
        all_(std::move(all)),
        first_(first) {}

  void write_column(const runtime::batch& from, std::size_t column, std::size_t first, std::size_t last,
                    runtime::value_writer& out) const override {
    all_->write_column(from, first_ + column, first, last, out);
  }

 private:
  std::shared_ptr<const row_writer> all_;
  std::size_t first_;
};

class filesystem final : public connector {
 public:
  filesystem(const table& of, table_options& options, const settings& configured)
      : connector({.reads = true,
                   .writes = options.text("format") != debezium,
                   .emits_changes = options.text("format") == debezium,
                   .has_metadata = true,
                   .is_unbounded = options.get("follow", false, boolean_of) ||
                                   options.find("source.monitor-interval") != nullptr}),
        name_(of.title.text),
        layout_(of.stored_layout()),
        zone_(configured.zone) {
    if (const ast::name* path = options.require("path")) source_.path = sink_.path = local_path(*path);
    source_.in_name_order = can.emits_changes;
    read_file_source_options(options, configured, source_);
    read_file_sink_options(of, options, configured, sink_);
    const table stored{of.title, of.stored_columns()};
    for (const ast::name& column : of.partitioned_by) {
      partitions_.push_back(stored.index_of(column));
      layout_.from_input[partitions_.back()] =
          [name = column.text, null_name = sink_.null_partition_name](std::string_view path) {
            return runtime::partition_value(path, name, null_name);
          };
    }
    for (std::size_t i = 0; i < stored.columns.size(); ++i) {
      if (can.emits_changes && find_debezium_metadata(stored.columns[i]) != nullptr) continue;
      if (const std::optional<ast::name>& key = stored.columns[i].metadata) {
        layout_.from_input[i] = get_file_metadata(
            *key, can.emits_changes ? ", and Debezium's events have " + list_debezium_metadata() : "");
        metadata_ = key;
      }
    }
    if (const ast::name* format = options.require("format")) {
      format_.emplace(*format, "", options, configured).check(layout_);
      source_.on_bad_record = read_bad_records(options, *format_);
    }
  }

  stream_handle read(const read_request& request) const override {
    const runtime::input_format input = format_->make_requested_input(layout_, request);
    runtime::file_source_options options = source_;
    if (!request.partition_filters.empty()) options.wanted = partition_test(request);
    return request.add_source({runtime::operator_types::table_source, name_},
                              runtime::file_source_node(input, std::move(options)).reads, input.type);
  }

  void write(const stream_handle& rows) const override {
    if (metadata_)
      fail(metadata_->at, "the metadata '" + metadata_->text + "' cannot be written; declare it VIRTUAL");
    // The values that name the folders are not in the files, so they go last.
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < layout_.names.size(); ++i) {
      if (!layout_.from_input.contains(i)) order.push_back(i);
    }
    const std::size_t in_file = order.size();
    positions first(in_file);
    std::iota(first.begin(), first.end(), 0);
    const runtime::output_format format = format_->output(select_columns(layout_, order), first);
    order.insert(order.end(), partitions_.begin(), partitions_.end());

    runtime::file_sink_options options = sink_;
    stream_handle written = rows;
    if (!partitions_.empty()) {
      options.partitions =
          std::make_shared<last_columns>(make_column_writer(select_columns(layout_, order), {}), in_file);
      std::vector<expression_ptr> columns;
      for (const std::size_t i : order) columns.push_back(runtime::make_column(i, layout_.types[i]));
      written = rows.then(runtime::relational::project_node(columns));
    }
    runtime::node sink = options.path == "-" ? runtime::stdout_sink_node(format)
                                             : runtime::file_sink_node(format, std::move(options));
    sink.kind = {runtime::operator_types::table_sink, name_};
    written.then(std::move(sink));
  }

 private:
  std::function<bool(std::string_view)> partition_test(const read_request& request) const {
    return [reader = make_column_reader(layout_, request.columns, {.zone = zone_}), columns = request.columns,
            filters = request.partition_filters](std::string_view path) {
      const std::unique_ptr<runtime::batch> row = reader->type.make();
      try {
        for (const std::size_t column : columns) {
          const auto& from_path = reader->columns[column].from_input;
          const std::optional<std::string> value = from_path ? from_path(path) : std::nullopt;
          const std::string padded = value.value_or("") + std::string(runtime::text_padding, '\0');
          const auto given = value ? runtime::cell({padded.data(), value->size()}, runtime::cell_kind::text)
                                   : runtime::cell();
          reader->read_column(*row, column, {&given, 0, 1});
        }
        row->times.push_back(runtime::min_time);
        return std::ranges::none_of(filters, [&](const expression_ptr& filter) {
          return runtime::evaluator(filter).select(runtime::as_columns(*row)).empty();
        });
      } catch (const error&) {
        // Reading the file reports the fault, if a row gets as far as that.
        return true;
      }
    };
  }

  std::string name_;
  runtime::table_layout layout_;
  runtime::session_zone zone_;
  std::vector<std::size_t> partitions_;
  std::optional<ast::name> metadata_;
  std::optional<payload_format> format_;
  runtime::file_source_options source_;
  runtime::file_sink_options sink_;
};

}  // namespace

std::shared_ptr<const connector> filesystem_connector(const table& of, table_options& options,
                                                      const settings& configured) {
  return std::make_shared<filesystem>(of, options, configured);
}

}  // namespace weir::sql
