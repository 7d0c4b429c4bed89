#include "weir/api/sql/statement.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/api/sql/bind/binder.hpp"
#include "weir/api/sql/connectors/connector.hpp"
#include "weir/api/sql/physical/planner.hpp"
#include "weir/api/sql/plan/explain.hpp"
#include "weir/api/sql/plan/optimize.hpp"
#include "weir/api/sql/syntax/lexer.hpp"
#include "weir/api/sql/syntax/secrets.hpp"
#include "weir/runtime/codec/codec.hpp"

namespace weir::sql {
namespace {

using runtime::text_literal;

/// Whether the value of the setting may be a credential.
bool is_secret_setting(const std::string& key) {
  constexpr std::array markers{"PASSWORD",   "SECRET",      "TOKEN",       "FS.AZURE.ACCOUNT.KEY",
                               "APIKEY",     "API-KEY",     "AUTH-PARAMS", "SERVICE-KEY",
                               "BASIC-AUTH", "JAAS.CONFIG", "HTTP-HEADERS"};
  return std::ranges::any_of(
      markers, [upper = ascii_upper(key)](const char* marker) { return upper.contains(marker); });
}

/// Ignores spacing, comments, passwords and the letter case of words. Checkpoint directories store the
/// result.
std::uint64_t hash_tokens(const std::string& text) {
  byte_writer out;
  for (token& each : tokenize(std::make_shared<script>("", without_secrets(text)))) {
    if (each.kind == token_kind::text && !each.text.empty() &&
        each.text.find_first_not_of('*') == std::string::npos)
      each.text = "*";
    out.write(each.kind == token_kind::text, each.text);
  }
  return runtime::hash_bytes(out.view());
}

class preparation {
 public:
  preparation(const ast::statement& statement, catalog& known) : at_(statement.at), known_(known) {}

  outcome operator()(const ast::query_ptr& query) {
    binder names(known_);
    return plan_job({names.result(*query)}, names);
  }

  outcome operator()(const ast::inserts& inserts) {
    binder shared(known_);
    std::vector<plan::node_ptr> sinks;
    for (const ast::insert& insert : inserts.each) sinks.push_back(shared.insert(insert));
    return plan_job(sinks, shared);
  }

  outcome operator()(const ast::create_table& statement) {
    table defined = known_.define(statement);
    if (statement.as) return create_as(statement, std::move(defined));
    check(defined);
    known_.add(statement.title, {std::move(defined), std::string(at_.text())}, statement.temporary,
               statement.on_conflict);
    return {};
  }

  outcome operator()(const ast::create_view& view) {
    binder(known_).view(view.definition);
    known_.add(view.definition.title, {view.definition, std::string(at_.text())}, view.temporary,
               view.on_conflict);
    return {};
  }

  outcome operator()(const ast::drop& drop) {
    known_.drop(drop);
    return {};
  }

  outcome operator()(const ast::explain& explain) {
    return {.text = plan::explain(std::visit(*this, explain.subject).sinks, known_.configured)};
  }

  outcome operator()(const ast::set& set) {
    if (!set.reset && !set.key) {
      std::vector<plan::expressions> rows;
      for (const auto& [key, given] : known_.configured.written)
        rows.push_back(
            {text_literal(key), text_literal(is_secret_setting(key) ? "******" : given.value.text)});
      return listing({{"key", text_}, {"value", text_}}, std::move(rows));
    }
    settings changed = known_.configured;
    set.reset ? changed.reset(set.key) : changed.set({*set.key, *set.value});
    known_.functions.zone = changed.zone;
    known_.configured = std::move(changed);
    return {};
  }

  outcome operator()(const ast::show& show) {
    if (show.subject) return {.text = without_secrets(known_.get(*show.subject).definition) + "\n"};
    const auto [heading, names] = names_to_show(show.what);
    std::vector<plan::expressions> rows;
    for (const std::string& name : names) {
      const auto matches = [&](const std::string& text) {
        return known_.functions.call("LIKE", {text_literal(text), text_literal(*show.like)});
      };
      if (!show.like || plan::conjuncts(matches(name)).empty() != show.negated)
        rows.push_back({text_literal(name)});
    }
    return listing({{heading, text_}}, std::move(rows));
  }

  outcome operator()(const ast::describe& describe) {
    const catalog_entry& entry = known_.get(describe.table);
    const auto* defined = std::get_if<table>(&entry.is);
    const plan::node_ptr rows = defined != nullptr
                                    ? binder(known_).columns_of(*defined)
                                    : binder(known_).view(std::get<ast::named_query>(entry.is));
    std::vector<plan::expressions> described;
    for (std::size_t i = 0; i < rows->width(); ++i) {
      const plan::field& field = rows->fields[i];
      constexpr std::array roles{"", " *ROWTIME*", " *PROCTIME*"};
      described.push_back({text_literal(field.name),
                           text_literal(field.type.text() + roles[static_cast<std::size_t>(field.time)]),
                           runtime::boolean_literal(defined == nullptr || !defined->columns[i].not_null)});
      described.back().resize(6, runtime::null_literal());
      if (defined != nullptr) describe_column(*defined, i, described.back());
    }
    return listing({{"name", text_},
                    {"type", text_},
                    {"null", {type_kind::boolean}},
                    {"key", text_},
                    {"extras", text_},
                    {"watermark", text_}},
                   std::move(described));
  }

 private:
  outcome plan_job(const std::vector<plan::node_ptr>& sinks, const binder& names) const {
    std::string text(at_.text());
    for (const std::string& name : names.get_bound_names()) {
      const catalog_entry* entry = known_.find(name);
      if (entry != nullptr && std::holds_alternative<ast::named_query>(entry->is))
        text += "\n" + entry->definition;
    }
    std::vector<plan::node_ptr> optimized = plan::optimize(sinks, known_.configured);
    if (known_.configured.batch && is_unbounded(optimized)) {
      fail(at_,
           "this statement reads an unbounded table, so in batch mode it would never finish; bound the table "
           "with 'scan.bounded.mode' for Kafka, 'number-of-rows' for datagen or 'until-closed' for a socket, "
           "remove 'follow' and 'source.monitor-interval' for files, or use streaming mode");
    }
    return {.sinks = std::move(optimized), .fingerprint = hash_tokens(text)};
  }

  void check(table& defined) const {
    if (defined.stored_columns().empty())
      fail(defined.title.at, "a table needs a column that is not computed");
    const plan::node_ptr rows = binder(known_).columns_of(defined);
    for (std::size_t i = 0; i < rows->width(); ++i) defined.columns[i].type = rows->fields[i].type;
    const table stored{defined.title, defined.stored_columns()};
    for (const ast::name& name : defined.partitioned_by) stored.index_of(name);
    check_options(defined, known_.configured);
  }

  outcome create_as(const ast::create_table& statement, table defined) {
    if (!statement.columns.empty())
      refuse(statement.columns[0].title.at, "a list of columns in CREATE TABLE AS");
    const plan::node_ptr rows = binder(known_).result(*statement.as);
    for (const plan::field& field : rows->fields)
      defined.columns.push_back({{field.name, statement.title.at}, field.type});
    check(defined);
    catalog with_table = known_;
    if (!with_table.add(statement.title, {std::move(defined), std::string(at_.text())}, statement.temporary,
                        statement.on_conflict))
      return {};
    binder names(with_table);
    outcome planned = plan_job({names.insert({.table = statement.title, .rows = statement.as})}, names);
    known_ = std::move(with_table);
    return planned;
  }

  /// Fills in the key, the extras and the watermark.
  static void describe_column(const table& defined, std::size_t index, plan::expressions& row) {
    const table_column& column = defined.columns[index];
    std::vector<std::string> key;
    for (const ast::name& name : defined.primary_key) key.push_back(name.text);
    if (std::find(key.begin(), key.end(), column.title.text) != key.end())
      row[3] = text_literal(fmt::format("PRI({})", fmt::join(key, ", ")));
    if (column.computed) row[4] = text_literal(fmt::format("AS {}", column.computed->whole.text()));
    if (column.metadata) {
      row[4] = text_literal(
          fmt::format("METADATA FROM '{}'{}", column.metadata->text, column.is_virtual ? " VIRTUAL" : ""));
    }
    if (defined.watermark && defined.watermark->column.text == column.title.text) {
      row[5] = text_literal(std::string(defined.watermark->value.whole.text()));
    }
  }

  std::pair<std::string, std::vector<std::string>> names_to_show(const std::string& what) const {
    if (what == "TABLES") return {"table name", known_.names(false)};
    if (what == "VIEWS") return {"view name", known_.names(true)};
    if (what.contains("CATALOG")) return {"catalog name", {"default_catalog"}};
    if (what.contains("DATABASE")) return {"database name", {"default_database"}};
    std::vector<std::string> names = known_.functions.names();
    for (std::string& name : runtime::aggregate_function_names()) names.push_back(std::move(name));
    std::sort(names.begin(), names.end());
    return {"function name", std::move(names)};
  }

  outcome listing(const std::vector<plan::field>& fields, std::vector<plan::expressions> rows) const {
    for (plan::expressions& row : rows) {
      for (std::size_t i = 0; i < fields.size(); ++i) row[i] = known_.functions.cast(row[i], fields[i].type);
    }
    const auto values =
        std::make_shared<plan::node>(plan::node{plan::values{std::move(rows)}, {}, fields, at_});
    return {{std::make_shared<plan::node>(plan::node{plan::sink{}, {values}, fields, at_})}, true};
  }

  const sql_type text_ = sql_type::varchar();
  location at_;
  catalog& known_;
};

}  // namespace

outcome prepare(const ast::statement& statement, catalog& known) {
  return located(statement.at, [&] { return std::visit(preparation(statement, known), statement.is); });
}

}  // namespace weir::sql
