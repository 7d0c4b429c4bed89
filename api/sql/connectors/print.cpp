#include <unistd.h>

#include "weir/api/sql/connectors/table_options.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/files/file_sink.hpp"
#include "weir/runtime/relational/row_steps.hpp"

namespace weir::sql {
namespace {

struct print_style {
  std::vector<sql_type> types;
  runtime::session_zone zone;
  std::string prefix;
  int descriptor;
};

/// Writes `+I[Mary, 3]`, as Flink does.
class change_encoder final : public runtime::encoder {
 public:
  explicit change_encoder(print_style style)
      : style_(std::move(style)), escapes_(::isatty(style_.descriptor) == 1) {}

  void encode(const runtime::batch& rows, std::size_t first, std::size_t last, std::string& out) override {
    const runtime::column_batch& from = runtime::as_columns(rows);
    for (std::size_t row = first; row < last; ++row) {
      out.append(style_.prefix).append(row_kind_text(from.kind(row))) += '[';
      for (std::size_t i = 0; i < style_.types.size(); ++i) {
        const runtime::column& column = from.columns[i];
        const std::string text =
            column.is_null(row) ? "null" : value_text(column.value(row), style_.types[i], style_.zone);
        out.append(i > 0 ? ", " : "").append(escapes_ ? runtime::printable(text) : text);
      }
      out += "]\n";
    }
  }

 private:
  print_style style_;
  bool escapes_;
};

class print final : public connector {
 public:
  explicit print(print_style style)
      : connector({.writes = true, .accepts_changes = true}), style_(std::move(style)) {}

  void write(const stream_handle& rows) const override {
    rows.then(
        runtime::stdout_sink_node({"", [style = style_] { return std::make_unique<change_encoder>(style); }},
                                  {.descriptor = style_.descriptor}));
  }

 private:
  print_style style_;
};

class blackhole final : public connector {
 public:
  blackhole() : connector({.writes = true, .accepts_changes = true}) {}

  void write(const stream_handle& rows) const override { rows.then(runtime::relational::discard_node()); }
};

}  // namespace

std::shared_ptr<const connector> print_connector(const table& of, table_options& options,
                                                 const settings& configured) {
  const std::string identifier = options.text("print-identifier");
  options.ignore_tuning_options(configured, {"sink.parallelism"});
  return std::make_shared<print>(
      print_style{of.stored_layout().types, configured.zone, identifier.empty() ? "" : identifier + "> ",
                  options.get("standard-error", false, boolean_of) ? STDERR_FILENO : STDOUT_FILENO});
}

std::shared_ptr<const connector> blackhole_connector(const table& /*of*/, table_options& options,
                                                     const settings& configured) {
  options.ignore_tuning_options(configured, {"sink.parallelism"});
  return std::make_shared<blackhole>();
}

}  // namespace weir::sql
