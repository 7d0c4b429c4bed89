#include "weir/runtime/formats/json_splitter.hpp"

#include "weir/runtime/formats/json_text.hpp"
#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

constexpr std::string_view json_spaces = " \t\r\n";
constexpr std::string_view json_line_spaces = " \t\r";

/// What precedes a record.
struct json_separators {
  std::size_t size = 0;
  /// The index of the `[` or `,` that makes the record an array's item, or `npos`.
  std::size_t item_marker = npos;
};

json_separators read_separators(std::string_view text, const json_splitter& splitter) {
  constexpr std::string_view null_literal = "null";
  json_separators found;
  for (std::size_t& at = found.size; at < text.size(); ++at) {
    const char byte = text[at];
    const bool is_in_array = found.item_marker != npos;
    if (byte == '\n' && is_in_array && splitter.layout == json_layout::lines) break;
    if (byte == ']') {
      found.item_marker = npos;
    } else if (byte == ',' || (byte == '[' && !is_in_array)) {
      found.item_marker = at;
    } else if (splitter.skips_nulls && text.substr(at).starts_with(null_literal)) {
      at += null_literal.size() - 1;
    } else if (!is_space(byte)) {
      break;
    }
  }
  return found;
}

/// For `text` whose first value does not end on its first line: `lines` if that line is a truncated record
/// among JSON lines, and otherwise `multiline_layout`. None if more text is needed.
std::optional<json_layout> detect_truncated_line(std::string_view text, bool is_all,
                                                 json_layout multiline_layout) {
  constexpr std::size_t max_lookahead_bytes = std::size_t{64} << 10U;
  const std::string_view first = first_line(text);
  const bool can_wait = !is_all && first.ends_with('\n') && text.size() < max_lookahead_bytes;
  const auto undecided = can_wait ? std::nullopt : std::optional(multiline_layout);
  const std::string_view rest = text.substr(first.size());
  if (rest.empty()) return undecided;
  if (!rest.starts_with('{')) return multiline_layout;
  const std::size_t size = measure_json(rest, true).size;
  if (size == npos) return rest.contains('\n') ? multiline_layout : undecided;
  // Within a value, only a comma or a closing bracket can follow the object on the second line.
  const std::size_t follower = rest.find_first_not_of(json_spaces, size);
  if (follower == npos) return is_all && trim(first) != "[" ? json_layout::lines : undecided;
  return rest[follower] == '{' || rest[follower] == '[' ? json_layout::lines : multiline_layout;
}

}  // namespace

std::optional<json_layout> json_splitter::detect_layout(std::string_view text, bool is_all) {
  text.remove_prefix(std::min(text.find_first_not_of(json_spaces), text.size()));
  if (text.starts_with('[')) {
    const std::size_t size = measure_json(text, true).size;
    if (size == npos) return detect_truncated_line(text, is_all, json_layout::array);
    const std::size_t next = text.find_first_not_of(json_spaces, size);
    const bool has_more_lines = next != npos && text.substr(size, next - size).contains('\n');
    return has_more_lines ? json_layout::lines : json_layout::array;
  }
  const std::size_t second = text.find_first_not_of(json_line_spaces, 1);
  if (second == npos) return is_all ? std::optional(json_layout::lines) : std::nullopt;
  if (text[0] != '{' || text[second] != '\n') return json_layout::lines;
  return detect_truncated_line(text, is_all, json_layout::indented);
}

json_splitter::record json_splitter::find_record(std::string_view text) const {
  const auto [start, item_marker] = read_separators(text, *this);
  const bool is_item = item_marker != npos;
  const std::string_view rest = text.substr(start);
  if (rest.empty()) return {rest, is_item, false};

  const std::size_t size = measure_json(rest, layout == json_layout::lines).size;
  const std::string_view value = trim_back(rest.substr(0, size));
  if (layout != json_layout::lines) {
    const bool needs_follower = is_item && layout == json_layout::array;
    return {value, is_item,
            size != npos && (!needs_follower || rest.find_first_not_of(json_spaces, size) != npos)};
  }
  // A list of anything but objects is one bad record, but a later item is a bad record of its own.
  if (size != npos && (rest[0] == '{' || (is_item && text[item_marker] == ','))) {
    const std::size_t follower = rest.find_first_not_of(json_line_spaces, size);
    if (follower == npos) return {value, is_item, false};
    if (std::string_view(is_item ? ",]" : "\n{[").contains(rest[follower])) return {value, is_item, true};
  }
  const std::string_view line = first_line(text.substr(is_item ? item_marker : start));
  return {trim_back(line), is_item, line.ends_with('\n')};
}

std::string_view json_splitter::skip_record(std::string_view text, const record& found) {
  text = {found.text.end(), text.end()};
  while (!text.empty() && (is_space(text.front()) || text.front() == ']')) text.remove_prefix(1);
  return text;
}

std::size_t json_splitter::measure_whole_records(std::string_view text) const {
  if (layout == json_layout::lines) {
    if (const std::size_t last_newline = text.rfind('\n'); last_newline != npos) return last_newline + 1;
  }
  for (std::string_view rest = text;;) {
    const record next = find_record(rest);
    if (next.text.empty() && (!next.is_array_item || layout == json_layout::indented)) return text.size();
    if (!next.is_complete) return text.size() - rest.size();
    rest = skip_record(rest, next);
  }
}

bool json_splitter::is_in_open_array(std::string_view rest) const {
  return layout != json_layout::indented && find_record(rest).is_array_item;
}

}  // namespace weir::runtime
