#pragma once

#include "weir/api/sql/typed/sql_field.hpp"
#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/columns/column_batch.hpp"

namespace weir {

using runtime::row_kind;

/// One step of an updating result.
template <class T>
struct change {
  row_kind kind = row_kind::insert;
  T row{};
  WEIR_FIELDS(change, kind, row)

  /// Whether it takes back a row that an earlier change added.
  bool retracts() const { return runtime::is_retraction(kind); }
};

namespace sql {

/// Converts between batches of one record type and column batches, with that type erased.
struct record_bridge {
  /// A ROW of the record's fields.
  runtime::sql_type row;
  runtime::batch_type batches;
  /// Appends one field of all records to a column.
  void (*to_column)(const runtime::batch& records, std::size_t field, runtime::column& to) = nullptr;
  /// Fills `records`, but not its times, from one column for each field.
  void (*to_records)(const runtime::column_batch& from, runtime::batch& records) = nullptr;
};

template <class T>
void copy_to_column(const runtime::batch& records, std::size_t field, runtime::column& to) {
  std::size_t index = 0;
  runtime::for_each_field<T>([&]<class Field, class Owner>(std::string_view, Field Owner::* member) {
    if (index++ != field) return;
    const runtime::buffer<T>& all = runtime::as_records<T>(records).records;
    if constexpr (std::is_integral_v<Field>) {
      to.integers.append(all.size(), [&](std::size_t i) {
        return std::get<std::int64_t>(sql_field<Field>::to_value(all[i].*member));
      });
      to.nulls.resize(to.integers.size());
    } else if constexpr (std::is_same_v<Field, std::string>) {
      for (const T& record : all) to.push(std::string_view(record.*member));
    } else {
      for (const T& record : all) to.push_value(sql_field<Field>::to_value(record.*member));
    }
  });
}

/// `Record` is `T` or `change<T>`.
template <class T, class Record>
void copy_to_records(const runtime::column_batch& from, runtime::batch& records) {
  runtime::as_records<Record>(records).records.append(from.size(), [&](std::size_t row) {
    T record{};
    const runtime::column* column = from.columns.data();
    runtime::for_each_field<T>([&]<class Field, class Owner>(std::string_view name, Field Owner::* member) {
      record.*member = from_sql<Field>((column++)->value(row), name);
    });
    if constexpr (std::is_same_v<T, Record>) {
      return record;
    } else {
      return Record{from.kind(row), std::move(record)};
    }
  });
}

template <class T, class Record = T>
record_bridge bridge_for() {
  static_assert(runtime::described<T>,
                "a table's rows are structs with WEIR_RECORD, whose fields name the columns");
  return {sql_field<T>::type(), runtime::record_batch<Record>::type(), &copy_to_column<T>,
          &copy_to_records<T, Record>};
}

}  // namespace sql
}  // namespace weir
