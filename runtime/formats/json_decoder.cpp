#include <utility>

#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/json_shape.hpp"
#include "weir/runtime/formats/json_splitter.hpp"
#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

class json_decoder final : public cell_decoder {
 public:
  json_decoder(std::shared_ptr<const row_reader> reader, json_options options, std::string_view input)
      : cell_decoder(std::move(reader), input),
        matching_{options.accepts_similar_names, &rows().names},
        splitter_{.skips_nulls = options.skips_null_records} {
    for (const input_column& column : rows().columns) {
      if (!column.from_input) fields_.push_back({column.name, column.used});
    }
  }

  std::optional<text_extent> read_head(std::string_view text, bool is_all) override {
    const auto layout = json_splitter::detect_layout(text, is_all);
    if (!layout) return std::nullopt;
    splitter_.layout = *layout;
    return text_extent{};
  }

  std::size_t whole_records(std::string_view text) const override {
    return splitter_.measure_whole_records(text);
  }

  std::optional<std::string> fault_at_end(std::string_view rest) const override {
    if (!splitter_.is_in_open_array(rest)) return std::nullopt;
    return "the JSON array does not end in ']'; the input may have been cut off";
  }

  bool resumes_at_next_line() const override { return splitter_.layout == json_layout::lines; }

 private:
  std::size_t scan(std::string_view text, std::size_t most, cell_table& table) const override {
    if (most > 1 && starts_with_object_line(text)) {
      try {
        const std::size_t used = scan_by_shape(text, most, table);
        return used > 0 ? used : scan_lines(text, most, table);
      } catch (const bad_syntax&) {
        // A line may hold several objects.
        table.records.clear();
      }
    }
    return scan_values(text, most, table);
  }

  /// False for a long line of concatenated objects, which must not be copied whole for each table.
  bool starts_with_object_line(std::string_view text) const {
    constexpr std::size_t long_line_size = std::size_t{64} << 10U;
    if (splitter_.layout != json_layout::lines || !text.starts_with('{')) return false;
    if (text.substr(0, long_line_size).contains('\n')) return true;
    const std::string_view rest = text.substr(splitter_.find_record(text).text.size());
    return rest.starts_with('\n') || rest.starts_with("\r\n");
  }

  /// Takes the lines that have the first one's shape, if they are enough to be worth a table.
  std::size_t scan_by_shape(std::string_view text, std::size_t most, cell_table& table) const {
    constexpr std::size_t min_record_count = 16;
    const std::string_view line = first_line(text);
    if (most < min_record_count || !line.ends_with('\n')) return 0;
    std::vector<json_value_position> values;
    table.records.push_back(trim_back(line));
    split_json_objects(fields_, matching_, table, &values);
    table.records.clear();
    if (values.empty()) return 0;
    const std::size_t used =
        json_shape(line, values, width_).split(text.substr(0, whole_records(text)), most, table);
    if (table.records.size() >= min_record_count) return used;
    table.records.clear();
    return 0;
  }

  /// Takes each line that starts like an object for one, which spares the search for its closing bracket.
  std::size_t scan_lines(std::string_view text, std::size_t most, cell_table& table) const {
    std::size_t at = 0;
    while (at < text.size() && text[at] == '{' && table.records.size() < most) {
      const std::string_view line = first_line(text.substr(at));
      table.records.push_back(trim_back(line));
      at += line.size();
      while (at < text.size() && is_space(text[at])) ++at;
    }
    split_json_objects(fields_, matching_, table);
    return at;
  }

  std::size_t scan_values(std::string_view text, std::size_t most, cell_table& table) const {
    std::string_view rest = text;
    while (!rest.empty() && table.records.size() < most) {
      const json_splitter::record next = splitter_.find_record(rest);
      if (!next.text.empty()) table.records.push_back(next.text);
      rest = json_splitter::skip_record(rest, next);
    }
    if (!table.records.empty()) split_json_objects(fields_, matching_, table);
    return text.size() - rest.size();
  }

  bool confirm(bad_record& bad) const override {
    if (bad.text.starts_with(',') || (bad.text.starts_with('[') && !bad.text.ends_with(']')))
      bad.cause = "not valid JSON: an array among JSON lines must be a list of objects that ends on its line";
    return true;
  }

  std::vector<json_field> fields_;
  member_matching matching_;
  json_splitter splitter_;
};

}  // namespace

input_format json_input(std::shared_ptr<const row_reader> rows, json_options options) {
  batch_type type = rows->type;
  return {std::move(type), [rows = std::move(rows), options](std::string_view input) {
            return std::make_unique<json_decoder>(rows, options, input);
          }};
}

}  // namespace weir::runtime
