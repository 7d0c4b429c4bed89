#include <algorithm>
#include <cfloat>

#include "weir/api/sql/connectors/table_options.hpp"
#include "weir/runtime/relational/row_generator.hpp"

namespace weir::sql {
namespace {

using runtime::int128;
using runtime::relational::value_recipe;

/// The greatest value of an exact type, in its storage.
int128 greatest_of(const sql_type& type) {
  int128 greatest = 1;
  for (int digit = 0; digit < type.precision; ++digit) greatest *= 10;
  if (type.is(type_kind::decimal)) return greatest - 1;
  if (type.is(type_kind::boolean)) return 1;
  const int bytes = type.is(type_kind::tinyint)    ? 1
                    : type.is(type_kind::smallint) ? 2
                    : type.is(type_kind::integer)  ? 4
                                                   : 8;
  return (int128{1} << (8 * bytes - 1)) - 1;
}

/// An option's text as a value of the type.
runtime::sql_value value_of(const ast::name& written, const sql_type& type) {
  const expression_ptr value = located(written.at, [&] {
    return runtime::function_catalog().cast(runtime::text_literal(written.text), type);
  });
  if (!value->is_literal() || runtime::is_null(value->value))
    fail(written.at, "'" + written.text + "' is not a value of " + type.text());
  return value->value;
}

double real_of(const ast::name& written) { return std::get<double>(value_of(written, {type_kind::float64})); }

int128 exact_of(const ast::name& written, const sql_type& type) {
  const runtime::sql_value value = value_of(written, type);
  return type.is(type_kind::decimal) ? std::get<int128>(value) : std::get<std::int64_t>(value);
}

bool has_row_limit(const table& of) {
  return std::ranges::any_of(of.options, [](const ast::option& given) {
    return given.key.text == "number-of-rows" ||
           (given.key.text.ends_with(".kind") && ascii_upper(given.value.text) == "SEQUENCE");
  });
}

class datagen final : public connector {
 public:
  datagen(const table& of, table_options& options, const settings& configured)
      : connector({.reads = true, .is_unbounded = !has_row_limit(of)}), name_(of.title) {
    settings_.zone = configured.zone;
    settings_.rows_per_second = options.get("rows-per-second", settings_.rows_per_second, integer_of, 1);
    settings_.rows = options.get("number-of-rows", settings_.rows, integer_of, 0);
    options.ignore_tuning_options(configured, {"scan.parallelism"});
    for (const table_column& column : of.stored_columns()) {
      settings_.columns.push_back(recipe_for(column.type, "fields." + column.title.text + ".", options));
    }
  }

  stream_handle read(const read_request& request) const override {
    runtime::relational::generator_settings chosen = settings_;
    chosen.columns.clear();
    std::vector<sql_type> types;
    for (const std::size_t index : request.columns) {
      chosen.columns.push_back(settings_.columns[index]);
      types.push_back(settings_.columns[index].type);
    }
    return request.add_source({runtime::operator_types::datagen_source, name_.text},
                              runtime::relational::make_row_generator(std::move(chosen)),
                              runtime::column_batch::type(std::move(types)));
  }

 private:
  value_recipe recipe_for(const sql_type& type, const std::string& prefix, table_options& options) {
    value_recipe recipe{type};
    const ast::name* kind = options.find(prefix + "kind");
    if (kind != nullptr && choice_of(*kind, {"random", "sequence"}) == 1) {
      if (!type.is_number() && !type.is_text()) refuse(kind->at, "a sequence of " + type.text());
      read_sequence(recipe, prefix, options);
      return recipe;
    }
    recipe.null_rate = options.get(prefix + "null-rate", 0.0, real_of);
    if (type.is_temporal()) {
      recipe.max_past = options.get(prefix + "max-past", std::chrono::milliseconds(), duration_of).count();
    } else if (type.stored_as() != runtime::storage::bytes) {
      read_range(recipe, prefix, options);
    } else if (type.is(type_kind::row)) {
      for (std::size_t i = 0; i < type.parts.size(); ++i) {
        recipe.parts.push_back(recipe_for(type.parts[i], prefix + type.names[i] + ".", options));
      }
    } else {
      read_length(recipe, prefix, options);
      if (type.is_nested())
        recipe.parts.push_back(
            recipe_for(type.parts[0], prefix + (type.is(type_kind::map) ? "key." : "element."), options));
      if (type.is(type_kind::map))
        recipe.parts.push_back(recipe_for(type.parts[1], prefix + "value.", options));
    }
    return recipe;
  }

  /// The table ends with its shortest sequence.
  void read_sequence(value_recipe& recipe, const std::string& prefix, table_options& options) {
    const ast::name* start = options.require(prefix + "start");
    const ast::name* end = options.require(prefix + "end");
    if (start == nullptr || end == nullptr) return;
    for (const ast::name* bound : {start, end}) value_of(*bound, recipe.type);
    const std::int64_t first = integer_of(*start, runtime::min_time);
    const std::uint64_t after_first =
        static_cast<std::uint64_t>(integer_of(*end, first)) - static_cast<std::uint64_t>(first);
    recipe.sequence_start = first;
    if (after_first < settings_.rows) settings_.rows = after_first + 1;
  }

  void read_range(value_recipe& recipe, const std::string& prefix, table_options& options) const {
    const sql_type& type = recipe.type;
    if (type.is_real()) {
      recipe.least_real = options.get(prefix + "min", 0.0, real_of);
      recipe.most_real =
          options.get(prefix + "max", type.is(type_kind::float32) ? FLT_MAX : DBL_MAX, real_of);
    } else if (type.is(type_kind::boolean)) {
      recipe.most = 1;
    } else {
      recipe.least =
          options.get(prefix + "min", type.is_integer() ? -greatest_of(type) - 1 : 0, exact_of, type);
      recipe.most = options.get(prefix + "max", greatest_of(type), exact_of, type);
    }
    if (recipe.least > recipe.most || !(recipe.least_real <= recipe.most_real)) {
      fail(name_.at, "'" + prefix + "min' is greater than '" + prefix + "max'");
    }
  }

  void read_length(value_recipe& recipe, const std::string& prefix, table_options& options) const {
    const sql_type& type = recipe.type;
    const bool is_bounded = !type.is_nested() && type.precision != runtime::unlimited_length;
    const std::size_t most = std::min<std::size_t>(is_bounded ? type.precision : runtime::unlimited_length,
                                                   type.is_nested() ? 1000 : 65536);
    recipe.length = options.get(prefix + "length",
                                type.is_nested() ? 3
                                : is_bounded     ? most
                                                 : 100,
                                integer_of, 1);
    if (recipe.length > most) fail(name_.at, "'" + prefix + "length' may be at most " + std::to_string(most));
    if (!type.is_nested()) recipe.varies_length = options.get(prefix + "var-len", false, boolean_of);
  }

  ast::name name_;
  runtime::relational::generator_settings settings_;
};

}  // namespace

std::shared_ptr<const connector> datagen_connector(const table& of, table_options& options,
                                                   const settings& configured) {
  return std::make_shared<datagen>(of, options, configured);
}

}  // namespace weir::sql
