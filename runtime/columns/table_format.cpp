#include "weir/runtime/columns/table_format.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/table.hpp"

namespace weir::runtime {

/// The value that a table gives an option. In an anonymous namespace it would crash GCC 14.
struct format_setting {
  std::string_view name;
  std::string_view text;

  [[noreturn]] void refuse(std::string_view expected) const {
    throw pipeline_error(
        fmt::format("the option '{}' must be {}, not '{}'", name, expected, printable(text, 60)));
  }

  std::size_t choice(std::initializer_list<std::string_view> words) const {
    const auto* found = std::find(words.begin(), words.end(), characters::ascii_upper(text));
    if (found == words.end()) refuse(fmt::format("{}", fmt::join(words, " or ")));
    return found - words.begin();
  }

  bool truth() const { return choice({"TRUE", "FALSE"}) == 0; }

  /// Also as Java escapes it.
  char character() const {
    if (text.size() == 1) return text[0];
    if (text == "\\t") return '\t';
    if (text == "\\\\") return '\\';
    const bool unicode = text.starts_with("\\u");
    std::uint8_t code = 0x80;
    if (!text.starts_with('\\') ||
        std::from_chars(text.begin() + (unicode ? 2 : 1), text.end(), code, unicode ? 16 : 8).ptr !=
            text.end() ||
        code >= 0x80) {
      refuse("one ASCII character");
    }
    return static_cast<char>(code);
  }
};

namespace {

/// For options that choose between spellings of one number or between Flink's two parsers, or that state what
/// Weir sees in the input.
void check_only(table_format& /*format*/, const format_setting& value) { value.truth(); }

/// The key under which `format` has the option `name`, if it has it. Debezium's events are JSON, and take
/// that format's options under their own name.
std::optional<std::string> get_option_key(std::string_view format, std::string_view name) {
  const std::string_view owner = name.substr(0, name.find('.'));
  if (owner != format && (format != "debezium-json" || owner != "json")) return std::nullopt;
  return std::string(format).append(name.substr(owner.size()));
}

}  // namespace

struct table_format::option {
  std::string_view name;
  void (*apply)(table_format&, const format_setting&);
};

std::span<const table_format::option> table_format::known_options() {
  using self = table_format&;
  using value = const format_setting&;
  constexpr auto ignore_errors = [](self f, value v) { f.style_.nulls_for_errors = v.truth(); };
  static constexpr option options[] = {
      {"csv.allow-comments", [](self f, value v) { f.csv_.comments = v.truth(); }},
      {"csv.array-element-delimiter", [](self f, value v) { f.style_.part_separator = v.character(); }},
      {"csv.disable-quote-character",
       [](self f, value v) {
         if (v.truth()) f.csv_.quote.reset();
       }},
      {"csv.escape-character", [](self f, value v) { f.csv_.escape = v.character(); }},
      {"csv.field-delimiter", [](self f, value v) { f.csv_.delimiter = v.character(); }},
      {"csv.header",
       [](self f, value v) {
         f.csv_.header = static_cast<csv_header>(v.choice({"DETECT", "PRESENT", "ABSENT"}));
       }},
      {"csv.ignore-parse-errors", ignore_errors},
      {"csv.null-literal", [](self f, value v) { f.csv_.null_literal = f.style_.null_literal = v.text; }},
      {"csv.quote-character",
       [](self f, value v) {
         if (!f.csv_.quote) v.refuse("left out when quotes are disabled");
         f.csv_.quote = v.character();
       }},
      {"csv.write-bigdecimal-in-scientific-notation", check_only},
      {"debezium-json.encoding-from-column-type",
       [](self f, value v) { f.style_.infers_encoding_from_type = v.truth(); }},
      {"debezium-json.schema-include", check_only},
      {"debezium-json.skip-truncate-events",
       [](self f, value v) { f.debezium_.skips_truncate_events = v.truth(); }},
      {"json.decode.json-parser.enabled", check_only},
      {"json.encode.decimal-as-plain-number", check_only},
      {"json.encode.ignore-null-fields",
       [](self, value v) {
         if (v.truth()) v.refuse("false, as leaving out NULL fields is not supported");
       }},
      {"json.fail-on-missing-field", [](self f, value v) { f.style_.requires_all = v.truth(); }},
      {"json.ignore-parse-errors", ignore_errors},
      {"json.map-null-key.literal", [](self f, value v) { f.style_.null_key_literal = v.text; }},
      {"json.map-null-key.mode",
       [](self f, value v) {
         f.style_.null_keys = static_cast<cell_style::null_key>(v.choice({"FAIL", "DROP", "LITERAL"}));
       }},
      {"json.member-names",
       [](self f, value v) { f.style_.accepts_similar_names = v.choice({"EXACT", "SIMILAR"}) == 1; }},
      {"json.timestamp-format.standard",
       [](self f, value v) {
         f.style_.times = static_cast<cell_style::time_form>(v.choice({"SQL", "ISO-8601"}));
       }},
  };
  return options;
}

std::span<const std::string_view> table_format::names() {
  static constexpr std::array<std::string_view, 3> all{"csv", "json", "debezium-json"};
  return all;
}

std::vector<std::string> table_format::option_names(std::string_view format) {
  std::vector<std::string> found;
  for (const option& known : known_options()) {
    if (auto key = get_option_key(format, known.name)) found.push_back(std::move(*key));
  }
  return found;
}

table_format::table_format(std::string_view format, const option_map& options, session_zone zone,
                           const std::string& key_prefix)
    : is_csv_(format == "csv"),
      is_debezium_(format == "debezium-json"),
      style_{.zone = std::move(zone),
             .names = runtime::option_names::for_sql(fmt::format("{}{}.", key_prefix, format))} {
  if (!std::ranges::contains(names(), format)) {
    throw pipeline_error(fmt::format("the format '{}' is not supported; use {}", printable(format, 60),
                                     fmt::join(names(), ", ")));
  }
  if (is_csv_) style_.part_separator = ';';
  style_.null_keys = cell_style::null_key::fail;
  const auto known = known_options();
  for (const auto& given : options) {
    if (!given.first.starts_with(std::string(format) + '.')) continue;
    const auto found = std::find_if(known.begin(), known.end(), [&](const option& one) {
      return get_option_key(format, one.name) == given.first;
    });
    if (found == known.end()) {
      throw pipeline_error(fmt::format("there is no option '{}'; the format has {}",
                                       printable(given.first, 60), fmt::join(option_names(format), ", ")));
    }
    found->apply(*this, {key_prefix + given.first, given.second});
  }
  // Flink reads an empty cell as an empty string, but has no headers. With one, NULL and '' can differ.
  if (csv_.header == csv_header::present && !csv_.null_literal && csv_.quote)
    csv_.null_literal = style_.null_literal = "";
  if (style_.requires_all && style_.nulls_for_errors) {
    throw pipeline_error(fmt::format("{} and {} cannot both be true",
                                     style_.names.get_name("", "fail-on-missing-field"),
                                     style_.names.get_name("", "ignore-parse-errors")));
  }
}

input_format table_format::input(const table_layout& table, const std::vector<std::size_t>& projection,
                                 row_check check) const {
  if (is_debezium_) return make_debezium_input(table, projection, style_, debezium_, std::move(check));
  auto rows = make_column_reader(table, projection, style_, std::move(check));
  return is_csv_ ? csv_input(std::move(rows), csv_)
                 : json_input(std::move(rows), {.accepts_similar_names = style_.accepts_similar_names});
}

output_format table_format::output(table_layout table) const {
  auto rows = make_column_writer(std::move(table), style_);
  return is_csv_ ? csv_output(std::move(rows), csv_, style_.names) : json_output(std::move(rows));
}

output_format result_output(result_form form, table_layout table, session_zone zone, bool changelog) {
  const bool json = form == result_form::json;
  const auto times =
      form == result_form::table ? cell_style::time_form::display : cell_style::time_form::result;
  auto rows = make_column_writer(std::move(table), {.zone = std::move(zone), .times = times},
                                 !changelog ? ""
                                 : json     ? "_op"
                                            : "op");
  if (form == result_form::csv) return csv_output(std::move(rows), {.header = csv_header::present});
  return json ? json_output(std::move(rows)) : table_output(std::move(rows));
}

}  // namespace weir::runtime
