#include "weir/runtime/columns/column_batch.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "weir/runtime/columns/fields.hpp"

namespace weir::runtime {
namespace {

void for_each_buffer(auto& rows, const auto& visit) {
  visit(rows.kinds);
  for (auto& each : rows.columns) {
    std::apply([&](auto&... values) { (visit(values), ...); },
               std::tie(each.nulls, each.integers, each.wides, each.reals, each.ends, each.bytes));
  }
}

}  // namespace

std::string_view row_kind_text(row_kind kind) {
  static constexpr std::array<std::string_view, 4> texts{"+I", "-U", "+U", "-D"};
  return texts[std::to_underlying(std::min(kind, row_kind::remove))];
}

column_batch::column_batch(std::span<const sql_type> types) {
  columns.reserve(types.size());
  for (const sql_type& type : types) columns.emplace_back(type.stored_as());
}

std::size_t likely_row_bytes(std::span<const sql_type> types) {
  std::size_t bytes = 1;
  for (const sql_type& type : types) bytes += type.stored_as() == storage::bytes ? 48 : 12;
  return bytes;
}

batch_type column_batch::type(std::vector<sql_type> types) {
  schema shape{"SQL row"};
  for (const sql_type& type : types) shape.parts.push_back({type.text()});
  const std::size_t row_bytes = likely_row_bytes(types);
  return {[types = std::move(types)]() -> std::unique_ptr<batch> {
            return std::make_unique<column_batch>(types);
          },
          [shape] { return shape; }, type_id_of<column_batch>, row_bytes};
}

void column_batch::push_packed(ticks time, row_kind kind, std::string_view fields,
                               std::string_view more_fields) {
  const std::size_t filled = unpack(fields, columns);
  unpack(more_fields, std::span(columns).subspan(filled));
  set_kind(size(), kind);
  times.push_back(time);
}

void column_batch::write_rows(byte_writer& out, std::size_t first, std::size_t last) const {
  std::string fields;
  for (std::size_t row = first; row < last; ++row) {
    fields.assign(1, static_cast<char>(kind(row)));
    for (const column& from : columns) append_field(fields, from, row);
    out.write_text(fields);
  }
}

void column_batch::pack_rows(byte_writer& out) const {
  for_each_buffer(*this, [&](const auto& values) { out.write_array(values); });
}

void column_batch::unpack_rows(byte_reader& in) {
  for_each_buffer(*this, [&](auto& values) { in.read_array(values); });
  const auto is_whole = [this](const column& each) {
    const auto rows_if = [&](storage kind) { return each.stored_as() == kind ? size() : 0; };
    return each.size() == size() && each.integers.size() == rows_if(storage::integer) &&
           each.wides.size() == rows_if(storage::wide) && each.reals.size() == rows_if(storage::real) &&
           each.ends.size() == rows_if(storage::bytes) && std::ranges::is_sorted(each.ends) &&
           (each.ends.empty() || each.ends.back() == each.bytes.size());
  };
  if (kinds.size() > size() || !std::ranges::all_of(columns, is_whole))
    byte_reader::fail("its columns differ in length");
}

void column_batch::append_rows(batch& from, selection rows, bool /*may_move*/) {
  const column_batch& source = as_columns(from);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (rows.size() == source.size()) {
      columns[i].append(source.columns[i]);
    } else {
      columns[i].append(source.columns[i], rows);
    }
  }
  if (source.kinds.empty()) return;
  kinds.resize(size());
  kinds.append(rows.size(), [&](std::size_t i) { return source.kind(rows[i]); });
}

void column_batch::clear_rows() {
  for (column& values : columns) values.clear();
  kinds.clear();
}

}  // namespace weir::runtime
