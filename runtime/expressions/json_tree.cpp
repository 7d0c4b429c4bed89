#include "weir/runtime/expressions/json_tree.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include <fmt/core.h>
#include <re2/re2.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/base64.hpp"
#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/formats/json_text.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime::functions {
namespace {

using kind = json_tree::kind;

bool is_json_number(std::string_view text) {
  static const RE2 form(R"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)");
  const bool usual = !text.starts_with('0') && std::all_of(text.begin(), text.end(), characters::is_digit);
  return usual || RE2::FullMatch({text.data(), text.size()}, form);
}

/// A number as Java's BigDecimal writes it, which is how Flink does: 1e3 is 1E+3, and 1.2E-4 is 0.00012.
json_tree number_node(std::string_view text) {
  const std::size_t letter = text.find_first_of("eE");
  const auto power =
      letter == std::string_view::npos ? std::nullopt : from_text::integer(text.substr(letter + 1));
  if (!power || !fits_precision(*power, 4)) return {kind::number, std::string(text)};
  const std::size_t signs = text.starts_with('-') ? 1 : 0;
  std::string digits(text.substr(signs, letter - signs));
  std::int64_t scale = -*power;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    scale += static_cast<std::int64_t>(digits.erase(point, 1).size() - point);
  }
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  const std::int64_t magnitude = std::ssize(digits) - 1 - scale;
  const bool plain = scale >= 0 && magnitude >= -6;
  if (plain && magnitude < 0) digits.insert(0, -magnitude, '0');
  const std::size_t whole = plain ? digits.size() - scale : 1;
  if (whole < digits.size()) digits.insert(whole, 1, '.');
  return {kind::number,
          fmt::format("{}{}{}", text.substr(0, signs), digits, plain ? "" : fmt::format("E{:+}", magnitude))};
}

json_tree from_cell(const cell& value) {
  const std::string_view text = value.text();
  if (value.is_null()) return {};
  if (value.kind == cell_kind::text) return {kind::string, std::string(text)};
  if (text == "true" || text == "false") return {kind::truth, std::string(text)};
  if (value.kind == cell_kind::bare) {
    if (!is_json_number(text)) throw bad_value(value, "a number");
    return number_node(text);
  }
  json_tree tree{text.starts_with('[') ? kind::array : kind::object};
  if (tree.is == kind::array) {
    read_items(value, [&tree](const cell& item) { tree.items.push_back(from_cell(item)); });
  } else {
    read_members(value, [&tree](std::string_view key, const cell& item) {
      tree.items.emplace_back(from_cell(item)).key = key;
    });
  }
  return tree;
}

void write_string(std::string& out, std::string_view text) {
  const std::size_t start = out.size();
  out.resize(start + max_json_string(text.size()));
  out.resize(write_json_string(out.data() + start, text) - out.data());
}

std::string iso_timestamp(const sql_value& value, const sql_type& type) {
  std::string text = value_text(value, {type_kind::timestamp, 9}, {});
  text[text.find(' ')] = 'T';
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return type.is(type_kind::timestamp_ltz) ? text + 'Z' : text;
}

/// A key that occurs several times has the position of the first and the value of the last, as in Flink.
std::vector<const json_tree*> get_distinct_items(const json_tree& parent) {
  std::vector<const json_tree*> items;
  std::map<std::string_view, std::size_t> index_by_key;
  for (const json_tree& item : parent.items) {
    const std::size_t index =
        parent.is == kind::object ? index_by_key.emplace(item.key, items.size()).first->second : items.size();
    (index == items.size() ? items.emplace_back() : items[index]) = &item;
  }
  return items;
}

bool skip(std::string_view& text, std::string_view wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(wanted.size());
  return true;
}

std::optional<std::int64_t> take_number(std::string_view& text) {
  std::int64_t number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc()) return std::nullopt;
  text = {end, text.end()};
  return number;
}

}  // namespace

std::optional<json_tree> json_tree::parse(std::string_view text) {
  // Within a list, a scalar is read like any other value.
  std::string padded = '[' + std::string(text) + ']';
  if (text.contains('\\')) replace_lone_surrogates(padded);
  padded.append(text_padding, ' ');
  try {
    json_tree list = from_cell({{padded.data(), text.size() + 2}, cell_kind::nested});
    if (list.items.size() == 1) return std::move(list.items[0]);
    return std::nullopt;
  } catch (const bad_value&) {
    return std::nullopt;
  }
}

json_tree json_tree::from_sql(packed_field value, const sql_type& type) {
  if (value.is_null()) return {};
  if (type.is(type_kind::boolean)) return {kind::truth, value.integer() != 0 ? "true" : "false"};
  if (type.is_binary()) return {kind::string, to_base64(value.text())};
  if (type.is_timestamp()) return {kind::string, iso_timestamp(value.value(type.stored_as()), type)};
  if (type.is_real() && std::isfinite(value.real())) return number_node(real_text(value.real(), false));
  if (!type.is_nested())
    return {type.is_exact() ? kind::number : kind::string,
            value_text(value.value(type.stored_as()), type, {})};
  json_tree tree{type.is(type_kind::array) ? kind::array : kind::object};
  field_reader in(value.text());
  for (std::size_t i = 0; !in.at_end(); ++i) {
    const bool is_row = type.is(type_kind::row);
    std::string name = is_row                   ? type.names[i]
                       : tree.is == kind::array ? ""
                                                : from_sql(in.next(), type.parts[0]).text;
    tree.items.emplace_back(from_sql(in.next(), is_row ? type.parts[i] : type.parts.back())).key =
        std::move(name);
  }
  return tree;
}

void json_tree::write(std::string& out) const {
  if (is == kind::string) return write_string(out, text);
  if (is_scalar()) {
    out += is == kind::null ? "null" : text;
    return;
  }
  const bool keyed = is == kind::object;
  std::vector<const json_tree*> ordered;
  for (const json_tree& item : items) ordered.push_back(&item);
  if (keyed)
    std::stable_sort(ordered.begin(), ordered.end(),
                     [](const auto* a, const auto* b) { return a->key < b->key; });
  out += keyed ? '{' : '[';
  for (std::size_t i = 0; i < ordered.size(); ++i) {
    const bool last = i + 1 == ordered.size();
    if (keyed && !last && ordered[i]->key == ordered[i + 1]->key) continue;
    if (keyed) {
      write_string(out, ordered[i]->key);
      out += ':';
    }
    ordered[i]->write(out);
    if (!last) out += ',';
  }
  out += keyed ? '}' : ']';
}

json_path::json_path(std::string_view text) {
  std::string_view rest = characters::stripped(text);
  const std::string mode = characters::ascii_upper(rest.substr(0, rest.find(' ')));
  lax_ = mode == "LAX";
  if (lax_ || mode == "STRICT") rest = characters::stripped(rest.substr(mode.size()));
  bool valid = !rest.empty();
  // A path may start with a bare name.
  for (bool dotted = !skip(rest, "$"); valid && !rest.empty(); dotted = false) {
    step next{.at_any_depth = skip(rest, "..")};
    dotted = next.at_any_depth || skip(rest, ".") || dotted;
    counts_ = rest == "length()" || rest == "size()";
    if (counts_) break;
    if (skip(rest, "[")) {
      valid = take_brackets(rest, next);
    } else {
      const std::string_view name = rest.substr(0, rest.find_first_of(".["));
      rest.remove_prefix(name.size());
      valid = dotted && !name.empty() && name.find_first_of("( ") == std::string_view::npos;
      if (name != "*") next.keys.emplace_back(name);
    }
    steps_.push_back(std::move(next));
  }
  if (!valid) {
    throw value_error("'" + printable(text, 80) +
                      "' is not a JSON path like '$.a[0].b'; filters and functions are not supported");
  }
}

bool json_path::take_brackets(std::string_view& text, step& next) {
  if (skip(text, "*]")) return true;
  do {
    text = characters::stripped(text);
    if (text.starts_with('\'') || text.starts_with('"')) {
      const std::size_t end = text.find(text[0], 1);
      if (end == std::string_view::npos) return false;
      next.keys.emplace_back(text.substr(1, end - 1));
      text.remove_prefix(end + 1);
    } else if (const auto index = take_number(text); skip(text, ":")) {
      next.slice.emplace(index.value_or(0), take_number(text).value_or(max_time));
    } else if (index) {
      next.indexes.push_back(*index);
    } else {
      return false;
    }
    text = characters::stripped(text);
  } while (skip(text, ","));
  return skip(text, "]");
}

void json_path::step::collect(const json_tree& from, std::vector<const json_tree*>& found) const {
  const std::int64_t size = std::ssize(from.items);
  const auto place = [size](std::int64_t index) { return index < 0 ? size + index : index; };
  if (keys.empty() && indexes.empty() && !slice) {
    found.append_range(get_distinct_items(from));
  } else if (from.is == kind::object) {
    for (const std::string& name : keys) {
      const auto item = std::find_if(from.items.rbegin(), from.items.rend(),
                                     [&](const json_tree& one) { return one.key == name; });
      if (item != from.items.rend()) found.push_back(&*item);
    }
  } else {
    for (const std::int64_t index : indexes) {
      if (place(index) >= 0 && place(index) < size) found.push_back(&from.items[place(index)]);
    }
    const std::int64_t end = slice ? std::min(place(slice->second), size) : 0;
    for (std::int64_t i = slice ? std::max<std::int64_t>(place(slice->first), 0) : 0; i < end; ++i)
      found.push_back(&from.items[i]);
  }
  if (!at_any_depth) return;
  for (const json_tree* item : get_distinct_items(from)) collect(*item, found);
}

std::optional<json_tree> json_path::find(const json_tree& root) const {
  constexpr std::size_t max_matches = 1'000'000;
  std::vector<const json_tree*> found{&root};
  bool several = false;
  for (const step& next : steps_) {
    if (found.empty() && !several) return std::nullopt;
    several = several || next.at_any_depth || next.slice || next.keys.size() + next.indexes.size() != 1;
    for (const json_tree* from : std::exchange(found, {})) {
      next.collect(*from, found);
      if (found.size() > max_matches) throw value_error("a JSON path matches more than a million values");
    }
  }
  json_tree result{kind::array};
  if (several) {
    for (const json_tree* item : found) result.items.push_back(*item);
  } else if (found.empty() || found[0]->is == kind::null || (counts_ && found[0]->is_scalar())) {
    return std::nullopt;
  } else {
    result = *found[0];
  }
  return counts_ ? json_tree{kind::number, std::to_string(get_distinct_items(result).size())}
                 : std::move(result);
}

}  // namespace weir::runtime::functions
