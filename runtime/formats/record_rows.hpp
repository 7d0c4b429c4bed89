#pragma once

#include <boost/describe/enum_from_string.hpp>

#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/formats/csv.hpp"
#include "weir/runtime/formats/member_matching.hpp"
#include "weir/runtime/formats/text.hpp"
#include "weir/runtime/formats/values.hpp"

// C++ records as rows of the text formats.

namespace weir::runtime {

/// What a reader of records needs to know besides the text.
struct record_options {
  std::optional<duration> epoch_unit{};
  /// The field, if any, that holds the input's path.
  std::string path_field{};
};

/// What the conversion of a cell needs besides its text.
struct cell_context {
  std::optional<duration> epoch_unit{};
  /// May be null.
  decode_report* report = nullptr;
};

[[noreturn]] void refuse_missing_value();
[[noreturn]] void refuse_member(std::string_view name, const bad_value& fault);

template <class T>
[[gnu::always_inline]] inline T required(const std::optional<T>& value) {
  if (!value) [[unlikely]]
    refuse_missing_value();
  return *value;
}

/// `time` in units of `num / den` seconds, rounded down.
std::int64_t count_time_units(const cell& value, const date_time& time, std::int64_t num, std::int64_t den);

template <class T>
void read_cell(const cell& value, T& out, const cell_context& context);

template <described T>
void read_struct(const cell& value, T& out, const cell_context& context) {
  required(read_token(value));
  std::array<json_field, field_count<T>> fields{};
  for_each_field<T>(
      [next = fields.begin()](std::string_view name, auto /*member*/) mutable { *next++ = {name}; });
  const json_object object(value);
  std::array<const json_member*, field_count<T>> matches{};
  match_members(object.get_members(), fields, {}, context.report, matches);
  for_each_field<T>([&, next = matches.begin()](std::string_view name, auto member) mutable {
    const json_member* match = *next++;
    try {
      read_cell(match != nullptr ? match->value : cell(), out.*member, context);
    } catch (const bad_value& fault) {
      refuse_member(name, fault);
    }
  });
}

template <tuple_like T>
void read_tuple(const cell& value, T& out, const cell_context& context) {
  constexpr std::size_t size = std::tuple_size_v<T>;
  std::size_t index = 0;
  read_items(value, [&](const cell& item) {
    if (index < size)
      boost::mp11::mp_with_index<size>(index, [&](auto i) { read_cell(item, std::get<i>(out), context); });
    ++index;
  });
  if (index != size) throw bad_value(value, "a list of " + std::to_string(size) + " items");
}

/// The reverse of `write_value`.
template <class T>
void read_cell(const cell& value, T& out, const cell_context& context) {
  if constexpr (std::same_as<T, std::string>) {
    if (value.is_null()) refuse_missing_value();
    out.assign(value.data, value.size);
  } else if constexpr (std::same_as<T, bool>) {
    out = required(read_bool(value));
  } else if constexpr (std::same_as<T, char>) {
    if (value.size != 1) throw bad_value(value, "one character");
    out = *value.data;
  } else if constexpr (std::integral<T>) {
    out = required(read_integer<T>(value));
  } else if constexpr (std::same_as<T, float>) {
    out = required(read_float(value));
  } else if constexpr (std::floating_point<T>) {
    out = required(read_double(value));
  } else if constexpr (named_enum<T>) {
    const std::string name(required(read_token(value)));
    if (!boost::describe::enum_from_string(name.c_str(), out))
      throw bad_value(value, "a " + type_name(typeid(T)));
  } else if constexpr (std::is_enum_v<T>) {
    out = static_cast<T>(required(read_integer<std::underlying_type_t<T>>(value)));
  } else if constexpr (calendar_day<T>) {
    out = std::chrono::sys_days(std::chrono::days(required(read_date(value))));
  } else if constexpr (system_time<T>) {
    const date_time time = required(read_date_time(value, context.epoch_unit));
    out = T(typename T::duration(count_time_units(value, time, T::period::num, T::period::den)));
  } else if constexpr (is_duration<T>) {
    typename T::rep count{};
    read_cell(value, count, context);
    out = T(count);
  } else if constexpr (std::same_as<T, std::optional<std::string>>) {
    const bool absent = value.size == 0 && value.kind != cell_kind::text;
    out = absent ? T() : T(value.text());
  } else if constexpr (std::same_as<T, std::optional<char>>) {
    out.reset();
    if ((value.kind == cell_kind::text && value.size == 1) || read_token(value))
      read_cell(value, out.emplace(), context);
  } else if constexpr (is_optional<T>) {
    out.reset();
    if (read_token(value)) read_cell(value, out.emplace(), context);
  } else if constexpr (described<T>) {
    read_struct(value, out, context);
  } else if constexpr (tuple_like<T>) {
    read_tuple(value, out, context);
  } else if constexpr (map_container<T>) {
    out.clear();
    json_object object(value);
    object.remove_duplicate_keys();
    for (const json_member& member : object.get_members()) {
      typename T::key_type key{};
      read_cell(cell(member.key, cell_kind::text), key, context);
      read_cell(member.value, out[key], context);
    }
  } else if constexpr (list_container<T>) {
    out.clear();
    read_items(value, [&](const cell& part) {
      typename T::value_type item{};
      read_cell(part, item, context);
      out.insert(out.end(), std::move(item));
    });
  } else {
    static_assert(never<T>, "this type cannot be read from text; a struct needs WEIR_RECORD");
  }
}

/// How the fields of a struct within a record become columns.
enum class nesting : std::uint8_t {
  /// One column each, named `outer.inner`.
  flat,
  /// One column for the whole struct.
  nested,
};

/// Calls `visit(name, get)` for each column of a `Part`, which `get_part` finds in a record.
template <class Part, nesting Nesting, bool Outermost = true, class Get, class Visit>
void for_each_column(const std::string& name, Get get_part, Visit& visit) {
  constexpr bool splits = Outermost || Nesting == nesting::flat;
  const std::string prefix = Outermost ? "" : name + ".";
  if constexpr (splits && described<Part>) {
    for_each_field<Part>([&]<class Field, class Owner>(std::string_view field, Field Owner::* member) {
      for_each_column<Field, Nesting, false>(
          prefix + std::string(field), [=](auto& record) -> auto& { return get_part(record).*member; },
          visit);
    });
  } else if constexpr (splits && tuple_like<Part>) {
    boost::mp11::mp_for_each<boost::mp11::mp_iota<std::tuple_size<Part>>>([&]<class Index>(Index) {
      for_each_column<std::tuple_element_t<Index::value, Part>, Nesting, false>(
          prefix + "f" + std::to_string(Index::value),
          [=](auto& record) -> auto& { return std::get<Index::value>(get_part(record)); }, visit);
    });
  } else {
    visit(Outermost ? "value" : name, get_part);
  }
}

struct whole_record {
  template <class T>
  T& operator()(T& record) const {
    return record;
  }
};

template <class T>
class record_reader final : public row_reader {
  static_assert(std::default_initializable<T>, "a record that is read from text needs a default constructor");

 public:
  using column_reader = std::function<void(T* records, cell_column cells)>;

  record_reader(std::vector<input_column> input_columns, std::vector<column_reader> readers)
      : row_reader(record_batch<T>::type(), std::move(input_columns)), readers_(std::move(readers)) {}

  void begin_rows(batch& to, std::size_t count) const override {
    as_records<T>(to).records.resize(to.size() + count);
  }

  void read_column(batch& to, std::size_t column, cell_column cells) const override {
    readers_[column](as_records<T>(to).records.data() + to.size(), cells);
  }

 private:
  std::vector<column_reader> readers_;
};

/// Throws pipeline_error if the options do not fit the columns.
void apply_options(const record_options& options, std::vector<input_column>& columns);

template <class T, nesting Nesting>
std::shared_ptr<const row_reader> read_records(const record_options& options = {}) {
  std::vector<input_column> columns;
  std::vector<typename record_reader<T>::column_reader> readers;
  auto add = [&]<class Get>(const std::string& name, Get get) {
    using field = std::remove_cvref_t<std::invoke_result_t<Get, T&>>;
    columns.push_back({.name = name,
                       .optional = is_optional<field>,
                       .nullable = is_optional<field>,
                       .distinguishes_empty_from_null = std::same_as<field, std::optional<std::string>>});
    readers.push_back([=](T* records, cell_column cells) {
      const cell_context context{options.epoch_unit, cells.get_report()};
      for (std::size_t i = 0; i < cells.size(); ++i) read_cell(cells[i], get(records[i]), context);
    });
  };
  for_each_column<T, Nesting>("", whole_record(), add);
  apply_options(options, columns);
  return std::make_shared<record_reader<T>>(std::move(columns), std::move(readers));
}

/// One column, of which `decode(text)` makes the whole record.
template <class T, class Decode>
std::shared_ptr<const row_reader> decode_records(Decode decode) {
  const typename record_reader<T>::column_reader read = [decode](T* records, cell_column cells) {
    try {
      for (std::size_t i = 0; i < cells.size(); ++i) records[i] = decode(cells[i].text());
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& fault) {
      throw bad_value(fault.what());
    }
  };
  return std::make_shared<record_reader<T>>(std::vector<input_column>{{"line"}}, std::vector{read});
}

/// As `csv_input`, but a header is required where one with the wrong names would pass for a record.
input_format record_csv_input(std::shared_ptr<const row_reader> rows, csv_options options);

/// A row_writer with a function per column.
class column_list final : public row_writer {
 public:
  using column_writer = std::function<void(const batch&, std::size_t first, std::size_t last, value_writer&)>;

  struct builder {
    std::vector<std::string> names;
    std::vector<column_writer> writers;
    std::vector<bool> is_optional_string;

    /// A column that holds `get(record)` for each record of type `T`.
    template <class T, class Get>
    void add(const std::string& name, Get get) {
      names.push_back(name);
      is_optional_string.push_back(
          std::same_as<std::remove_cvref_t<std::invoke_result_t<const Get&, const T&>>,
                       std::optional<std::string>>);
      writers.push_back([get](const batch& from, std::size_t first, std::size_t last, value_writer& out) {
        for (; first < last; ++first) {
          write_value<true>(out, std::invoke(get, as_records<T>(from).records[first]));
        }
      });
    }

    std::shared_ptr<const row_writer> build() const;
  };

  explicit column_list(const builder& parts)
      : row_writer(parts.names), writers_(parts.writers), is_optional_string_(parts.is_optional_string) {}

  bool distinguishes_empty_from_null(std::size_t column) const override {
    return is_optional_string_[column];
  }

  void write_column(const batch& from, std::size_t column, std::size_t first, std::size_t last,
                    value_writer& out) const override;

 private:
  std::vector<column_writer> writers_;
  std::vector<bool> is_optional_string_;
};

template <class T, nesting Nesting>
std::shared_ptr<const row_writer> write_records() {
  column_list::builder columns;
  auto add = [&](const std::string& name, auto get) { columns.add<T>(name, get); };
  for_each_column<T, Nesting>("", whole_record(), add);
  return columns.build();
}

}  // namespace weir::runtime
