#include "weir/runtime/formats/json_scanner.hpp"

#include <array>
#include <ranges>
#include <unordered_map>

#include <boost/container/small_vector.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/core.h>
#include <simdjson.h>

#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/plain_json.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {

struct json_object::parse_state {
  simdjson::ondemand::parser parser;
  std::vector<json_member> members;
};

namespace {

namespace json = simdjson::ondemand;

static_assert(text_padding >= simdjson::SIMDJSON_PADDING);

[[noreturn, gnu::noinline]] void refuse(std::string_view why) {
  throw bad_value(fmt::format("not valid JSON: {}", why));
}

[[noreturn, gnu::noinline]] void refuse(simdjson::error_code code) {
  switch (code) {
    case simdjson::UNCLOSED_STRING:
      refuse("a string is not closed");
    case simdjson::UNESCAPED_CHARS:
      refuse("a string holds a raw control character");
    case simdjson::STRING_ERROR:
      refuse("a string holds a wrong escape");
    default:
      refuse("a bracket, comma, colon or quote is missing or out of place");
  }
}

template <class T>
[[gnu::always_inline]] inline T checked(simdjson::simdjson_result<T>&& result) {
  if (result.error() != simdjson::SUCCESS) [[unlikely]]
    refuse(result.error());
  return std::move(result).value_unsafe();
}

void require_end(json::document& document) {
  if (document.current_location().error() == simdjson::SUCCESS) refuse("more text follows the value");
}

cell nested_cell(json::value& value, bool is_object) {
  const std::string_view text = trim_back(is_object ? checked(checked(value.get_object()).raw_json())
                                                    : checked(checked(value.get_array()).raw_json()));
  if (count_bytes(text, '[') + count_bytes(text, '{') >= max_json_depth &&
      measure_json(text).depth >= max_json_depth) {
    throw bad_value(fmt::format("the JSON is nested more than {} deep", max_json_depth));
  }
  return {text, cell_kind::nested};
}

cell word_cell(std::string_view word) {
  if (word == "null") return {word.substr(0, 0), cell_kind::null};
  // Python writes the last two.
  if (word == "true" || word == "false" || word == "NaN" || word == "Infinity")
    return {word, cell_kind::bare};
  refuse(fmt::format("'{}' is no value", printable(word, 20)));
}

cell unusual_cell(json::value& value, std::string_view token) {
  if (token.starts_with('"')) return {checked(value.get_string()), cell_kind::text};
  const bool is_object = token.starts_with('{');
  return is_object || token.starts_with('[') ? nested_cell(value, is_object) : word_cell(token);
}

/// Numbers stay text, so that a decimal keeps every digit.
[[gnu::always_inline]] inline void to_cell(json::value& value, bool may_have_escapes, cell& out) {
  const std::string_view token = trim_back(value.raw_json_token());
  const char first = token.empty() ? ' ' : token.front();
  if (first == '"' && !(may_have_escapes && token.contains('\\'))) {
    out = {{token.data() + 1, token.size() - 2}, cell_kind::text};
  } else if (is_digit(first) || first == '-') {
    out = {token, cell_kind::bare};
  } else {
    out = unusual_cell(value, token);
  }
}

cell to_cell(json::value value) {
  cell made;
  to_cell(value, true, made);
  return made;
}

/// Where the value of a key goes. Most records have the keys of the one before, so that is tried first.
struct key_guess {
  /// As it was spelt, with its closing quote.
  std::string_view spelling;
  std::uint64_t first_bytes = 1;
  std::uint64_t mask = 0;
  std::size_t field_index = 0;
  /// Whether it is the exact name of a used field.
  bool is_used = false;
  std::optional<near_miss> miss{};
  std::string_view unescaped_key;

  [[gnu::always_inline]] bool fits(const char* key) const {
    std::uint64_t word = 0;
    std::memcpy(&word, key, sizeof word);
    return (word & mask) == first_bytes &&
           (spelling.size() <= sizeof word || std::strncmp(key, spelling.data(), spelling.size()) == 0);
  }

  [[gnu::noinline]] void learn(const char* key, std::string_view name, std::span<const json_field> fields,
                               const member_matching& matching) {
    const auto found = std::ranges::find(fields, name, &json_field::name);
    is_used = found != fields.end() && found->used;
    field_index = found - fields.begin();
    miss = found == fields.end() ? find_near_miss(name, fields, matching) : std::nullopt;
    unescaped_key = name;

    std::size_t size = 0;
    while (key[size] != '"') size += key[size] == '\\' ? 2 : 1;
    spelling = {key, size + 1};
    mask = size >= 7 ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * (size + 1))) - 1;
    std::memcpy(&first_bytes, key, sizeof first_bytes);
    first_bytes &= mask;
  }
};

/// Copies the records into one array, since a parse has a fixed cost as high as that of a short record.
std::span<char> join_records(cell_table& table) {
  const std::string_view all(table.records[0].begin(), table.records.back().end());
  table.scratch.resize_for_overwrite(all.size() + table.records.size() + 1 + text_padding);
  char* out = table.scratch.data();
  for (const std::string_view record : table.records) {
    *out++ = ',';
    out += record.copy(out, record.size());
  }
  table.scratch[0] = '[';
  *out++ = ']';
  return {table.scratch.data(), out};
}

/// The same for records with raw control characters, which simdjson rejects. Gives each copy's size.
[[gnu::noinline]] std::span<char> join_escaped_records(cell_table& table, std::vector<std::size_t>& sizes) {
  buffer<char>& out = table.scratch;
  out.clear();
  for (const std::string_view record : table.records) {
    out.push_back(out.empty() ? '[' : ',');
    const std::size_t start = out.size();
    append_with_escaped_controls(out, record);
    sizes.push_back(out.size() - start);
  }
  out.push_back(']');
  out.reserve(out.size() + text_padding);
  return {out.data(), out.size()};
}

/// A member whose fate depends on whether its record also has an exact match for the field.
struct deferred_member {
  json_member member;
  near_miss miss;
  std::size_t index_in_record;
};

[[gnu::noinline]] void apply_near_misses(std::span<const deferred_member> deferred,
                                         std::span<const json_field> fields, const member_matching& matching,
                                         decode_report* report, cell* cells,
                                         std::vector<json_value_position>* positions) {
  for (const auto& [member, miss, index_in_record] : deferred | std::views::reverse) {
    if (cells[miss.field_index].data != nullptr) continue;
    report_near_miss(member.key, fields[miss.field_index].name, miss.is_accepted, matching, report);
    if (!miss.is_accepted) continue;
    cells[miss.field_index] = member.value;
    if (positions != nullptr)
      (*positions)[index_in_record].field_index = static_cast<std::uint32_t>(miss.field_index);
  }
}

[[gnu::flatten]] void split_objects(std::span<const json_field> fields, const member_matching& matching,
                                    cell_table& table, std::vector<json_value_position>* positions) {
  thread_local json::parser parser;
  bool has_escapes = false;
  const auto parse = [&](std::span<char> text) {
    has_escapes = std::string_view(text).contains('\\');
    if (has_escapes) replace_lone_surrogates(text);
    // simdjson looks at this byte of the padding, and a stale bracket there would change its error.
    *(text.data() + text.size()) = ' ';
    table.origin = text.data() + 1;
    return parser.iterate(text.data(), text.size(), text.size() + text_padding);
  };
  std::vector<std::size_t> escaped_sizes;
  auto parsed = parse(join_records(table));
  if (parsed.error() == simdjson::UNESCAPED_CHARS) [[unlikely]] {
    parsed = parse(join_escaped_records(table, escaped_sizes));
    positions = nullptr;
  }
  json::document document = checked(std::move(parsed));
  std::array<key_guess, 64> guesses{};
  std::fill_n(table.cells.data(), table.records.size() * fields.size(), cell());

  cell unused;
  std::vector<deferred_member> deferred;
  std::size_t row = 0;
  const char* expected = table.origin;
  for (auto item : checked(document.get_array())) {
    json::value record = checked(std::move(item));
    if (row == table.records.size() || record.raw_json_token().data() != expected)
      refuse("more text follows the value");
    if (*expected != '{') throw bad_value("a record must be a JSON object");
    cell* const cells = table.cells.data() + row * fields.size();
    std::size_t index = 0;
    for (auto entry : checked(record.get_object())) {
      if (entry.error() != simdjson::SUCCESS) refuse(entry.error());
      // A copy of the field would cost as much as all the rest.
      json::field&& field = std::move(entry).value_unsafe();
      key_guess& guess = guesses[index % guesses.size()];
      const char* key = field.key().raw();
      if (!guess.fits(key)) [[unlikely]]
        guess.learn(key, checked(field.unescaped_key()), fields, matching);
      const std::string_view token = positions != nullptr ? trim_back(field.value().raw_json_token()) : "";
      cell& filled = guess.is_used ? cells[guess.field_index] : unused;
      to_cell(field.value(), has_escapes && (guess.is_used || guess.miss), filled);
      if (guess.miss) [[unlikely]]
        deferred.push_back({{guess.unescaped_key, filled}, *guess.miss, index});
      if (positions != nullptr) {
        positions->push_back(
            {static_cast<std::size_t>(token.data() - expected),
             filled.kind == cell_kind::nested ? filled.size : token.size(),
             guess.is_used ? std::optional(static_cast<std::uint32_t>(guess.field_index)) : std::nullopt});
      }
      ++index;
    }
    if (!deferred.empty()) [[unlikely]] {
      apply_near_misses(deferred, fields, matching, table.report, cells, positions);
      deferred.clear();
    }
    expected += (escaped_sizes.empty() ? table.records[row].size() : escaped_sizes[row]) + 1;
    ++row;
  }
  if (row != table.records.size()) refuse(simdjson::TAPE_ERROR);
  require_end(document);
}

using parse_state_ptr = std::unique_ptr<json_object::parse_state>;

/// A nested cell may be parsed while its parent's cells are in use, so each level takes a state of its own.
std::vector<parse_state_ptr>& get_spare_parse_states() {
  thread_local std::vector<parse_state_ptr> spares;
  return spares;
}

parse_state_ptr acquire_parse_state() {
  std::vector<parse_state_ptr>& spares = get_spare_parse_states();
  if (spares.empty()) return std::make_unique<json_object::parse_state>();
  parse_state_ptr state = std::move(spares.back());
  spares.pop_back();
  return state;
}

template <class Visit>
void parse_nested(json::parser& parser, std::string_view text, Visit visit) {
  json::document document = checked(parser.iterate(text.data(), text.size(), text.size() + text_padding));
  visit(document);
  require_end(document);
}

/// False unless `value` is plain JSON; what `keep` has been given then means nothing. Only a nested cell is
/// known to end as it should.
bool read_plain_parts(const cell& value, const auto& keep) {
  return value.kind == cell_kind::nested &&
         plain_json::read_parts(value.data, 0, keep) == value.data + value.size;
}

}  // namespace

void require_utf8(std::string_view record, const option_names& names) {
  if (simdjson::validate_utf8(record.data(), record.size())) return;
  const char* fault = record.begin();
  for (const char* next = fault; boost::locale::utf::is_valid_codepoint(
           boost::locale::utf::utf_traits<char>::decode(next, record.end()));) {
    fault = next;
  }
  throw bad_syntax(
      fmt::format("the text is not UTF-8; name its encoding, such as windows-1252, with the option {}",
                  names.is_sql() ? "'encoding'" : "encoding"),
      record, fault);
}

void split_json_objects(std::span<const json_field> fields, const member_matching& matching,
                        cell_table& table, std::vector<json_value_position>* positions) {
  try {
    split_objects(fields, matching, table, positions);
  } catch (const bad_value& fault) {
    require_utf8(table.records[0], matching.get_names());
    throw bad_syntax(fault.what(), table.records[0]);
  }
}

void read_items(const cell& value, const std::function<void(const cell&)>& visit, char separator) {
  const auto text = read_token(value);
  if (!text) return;
  if (!text->starts_with('[')) {
    if (value.kind == cell_kind::nested) throw bad_value(value, "a list");
    return split_items(value.text(), visit, separator);
  }
  boost::container::small_vector<cell, 16> items;
  if (read_plain_parts(value, [&](std::string_view /*key*/, const cell& item) { items.push_back(item); })) {
    for (const cell& item : items) visit(item);
    return;
  }
  parse_state_ptr state = acquire_parse_state();
  parse_nested(state->parser, *text, [&](json::document& document) {
    for (auto item : checked(document.get_array())) visit(to_cell(checked(std::move(item))));
  });
  get_spare_parse_states().push_back(std::move(state));
}

void split_items(std::string_view text, const std::function<void(const cell&)>& visit, char separator) {
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view part = text.substr(start, text.find(separator, start) - start);
    visit(cell(part, cell_kind::bare));
    start += part.size() + 1;
  }
}

void read_members(const cell& value, const std::function<void(std::string_view, const cell&)>& visit) {
  const json_object object(value);
  for (const json_member& member : object.get_members()) visit(member.key, member.value);
}

json_object::json_object(const cell& value) : state_(acquire_parse_state()) {
  std::vector<json_member>& members = state_->members;
  members.clear();
  const auto text = read_token(value);
  if (!text) return;
  if (!text->starts_with('{')) throw bad_value(value, "a JSON object");
  if (read_plain_parts(value,
                       [&](std::string_view key, const cell& part) { members.emplace_back(key, part); }))
    return;
  members.clear();
  parse_nested(state_->parser, *text, [&](json::document& document) {
    for (auto entry : checked(document.get_object())) {
      json::field field = checked(std::move(entry));
      const std::string_view key = checked(field.unescaped_key());
      members.emplace_back(key, to_cell(field.value()));
    }
  });
}

json_object::~json_object() { get_spare_parse_states().push_back(std::move(state_)); }

std::vector<json_member>& json_object::get_members() { return state_->members; }
const std::vector<json_member>& json_object::get_members() const { return state_->members; }

cell json_object::find_value(std::string_view key) const {
  const auto found = std::ranges::find_last(state_->members, key, &json_member::key);
  return found.empty() ? cell() : found.front().value;
}

void json_object::remove_duplicate_keys() {
  constexpr std::size_t max_linear_search_size = 32;
  std::vector<json_member>& members = state_->members;
  std::unordered_map<std::string_view, std::size_t> indexes;
  std::size_t unique_count = 0;
  for (const json_member& member : members) {
    const std::span unique(members.data(), unique_count);
    const std::size_t index = members.size() > max_linear_search_size
                                  ? indexes.try_emplace(member.key, unique_count).first->second
                                  : std::ranges::find(unique, member.key, &json_member::key) - unique.begin();
    members[index] = member;
    if (index == unique_count) ++unique_count;
  }
  members.resize(unique_count);
}

}  // namespace weir::runtime
