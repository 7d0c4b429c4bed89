#include "weir/runtime/relational/row_generator.hpp"

#include <condition_variable>
#include <thread>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/core/random.hpp"
#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/relational/window_clock.hpp"
#include "weir/runtime/source/generator_source.hpp"

namespace weir::runtime::relational {
namespace {

using namespace std::chrono_literals;

ticks wall_clock() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

/// Appends packed fields.
class value_maker {
 public:
  explicit value_maker(session_zone zone) : clock_(std::move(zone)) {}

  std::uint64_t row = 0;
  ticks now = 0;

  void append(const value_recipe& recipe, std::string& fields) {
    const sql_type& type = recipe.type;
    if (recipe.null_rate > 0 && fraction() < recipe.null_rate) return append_nulls(fields);
    if (recipe.sequence_start)
      return append_counted(type, *recipe.sequence_start + static_cast<std::int64_t>(row), fields);
    if (type.is_temporal()) return append_time(recipe, fields);
    if (type.is_real()) {
      const double value = std::lerp(recipe.least_real, recipe.most_real, fraction());
      return append_field(fields, type.is(type_kind::float32) ? double{static_cast<float>(value)} : value);
    }
    if (type.stored_as() != storage::bytes) return append_field(fields, between(recipe.least, recipe.most));
    append_field(fields, std::string_view(type.is_nested() ? parts_of(recipe) : text_of(recipe)));
  }

 private:
  std::uint64_t next() { return mix_bits(++state_); }
  double fraction() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  int128 between(int128 least, int128 most) {
    const auto span = static_cast<__uint128_t>(most) - static_cast<__uint128_t>(least) + 1;
    const __uint128_t high = next();
    const __uint128_t offset = span >> 64U == 0 ? (high * span) >> 64U : ((high << 64U) | next()) % span;
    return static_cast<int128>(static_cast<__uint128_t>(least) + offset);
  }

  static void append_counted(const sql_type& type, std::int64_t number, std::string& fields) {
    if (type.is_real()) return append_field(fields, static_cast<double>(number));
    if (type.is_text()) return append_field(fields, std::string_view(std::to_string(number)));
    int128 scaled = number;
    for (int digit = 0; digit < type.scale; ++digit) scaled *= 10;
    append_field(fields, scaled);
  }

  void append_time(const value_recipe& recipe, std::string& fields) {
    constexpr ticks day = 86'400'000;
    constexpr std::array<ticks, 4> units{1000, 100, 10, 1};
    const sql_type& type = recipe.type;
    ticks time = now - static_cast<ticks>(between(0, recipe.max_past));
    if (!type.is(type_kind::timestamp_ltz)) time = clock_.local(time);
    time -= floor_mod(time, units[std::min(type.precision, 3)]);
    if (type.is(type_kind::date)) return append_field(fields, floor_div(time, day));
    if (type.is(type_kind::time)) return append_field(fields, floor_mod(time, day) * 1'000'000);
    append_field(fields, int128{time} * (type.precision > 3 ? 1'000'000 : 1));
  }

  std::string text_of(const value_recipe& recipe) {
    std::string text(
        recipe.varies_length ? static_cast<std::size_t>(between(1, recipe.length)) : recipe.length, '0');
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < text.size(); ++i, bits >>= 4U) {
      if (i % 16 == 0) bits = next();
      text[i] = "0123456789abcdef"[bits & 15U];
    }
    return text;
  }

  std::string parts_of(const value_recipe& recipe) {
    std::string fields;
    if (recipe.type.is(type_kind::row)) {
      for (const value_recipe& part : recipe.parts) append(part, fields);
      return fields;
    }
    std::vector<std::string> keys;
    for (std::size_t i = 0; i < recipe.length; ++i) {
      append(recipe.parts[0], keys.emplace_back());
      const bool repeats = !recipe.type.is(type_kind::array) &&
                           std::find(keys.begin(), keys.end(), keys.back()) + 1 != keys.end();
      if (repeats) continue;
      fields += keys.back();
      if (recipe.type.is(type_kind::map)) append(recipe.parts[1], fields);
      if (recipe.type.is(type_kind::multiset)) append_field(fields, std::int64_t{1});
    }
    return fields;
  }

  window_clock clock_;
  std::uint64_t state_ = random_bits();
};

class paced_reader final : public split_reader {
 public:
  paced_reader(const generator_settings& settings, const batch_type& type, const split_context& context)
      : settings_(settings),
        pool_(type),
        batch_limit_(type.full_size(context.job.batch_limit)),
        maker_(settings.zone) {
    if (context.position != nullptr) maker_.row = context.position->read<std::uint64_t>();
    ticker_ = start_thread("the datagen source", [wake = context.job.wake](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      for (std::condition_variable_any pause; !stop.stop_requested(); wake()) {
        pause.wait_for(lock, stop, 10ms, [] { return false; });
      }
    });
  }

  batch_ptr poll() override {
    const auto now = std::chrono::steady_clock::now();
    const auto rate = static_cast<double>(settings_.rows_per_second);
    // A reader that was held up makes up for at most a second.
    allowance_ = std::min(
        allowance_ + rate * std::chrono::duration<double>(now - std::exchange(last_poll_, now)).count(),
        rate);
    const auto count = std::min<std::uint64_t>(
        static_cast<std::uint64_t>(std::min(allowance_, static_cast<double>(batch_limit_))),
        settings_.rows - maker_.row);
    if (count == 0 || finished()) return nullptr;
    allowance_ -= static_cast<double>(count);
    batch_ptr rows = pool_.acquire();
    maker_.now = wall_clock();
    for (std::uint64_t i = 0; i < count; ++i, ++maker_.row) {
      fields_.clear();
      for (const value_recipe& recipe : settings_.columns) maker_.append(recipe, fields_);
      as_columns(*rows).push_packed(min_time, row_kind::insert, fields_);
    }
    return rows;
  }

  bool finished() const override { return maker_.row >= settings_.rows; }
  void snapshot(byte_writer& out, checkpoint_id /*id*/) override { out.write(maker_.row); }

 private:
  const generator_settings& settings_;
  batch_pool pool_;
  std::size_t batch_limit_;
  value_maker maker_;
  std::string fields_;
  double allowance_ = 1;
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::jthread ticker_;
};

class row_generator final : public source {
 public:
  explicit row_generator(generator_settings settings) : settings_(std::move(settings)) {}

  std::vector<std::string> splits() override { return {"rows"}; }

  std::unique_ptr<split_reader> open(const std::string& /*split*/, const split_context& context) override {
    types shape;
    for (const value_recipe& recipe : settings_.columns) shape.push_back(recipe.type);
    return std::make_unique<paced_reader>(settings_, column_batch::type(shape), context);
  }

 private:
  generator_settings settings_;
};

}  // namespace

std::shared_ptr<source> make_row_generator(generator_settings settings) {
  return std::make_shared<row_generator>(std::move(settings));
}

std::shared_ptr<source> make_values_source(const types& shape, std::vector<expressions> rows) {
  const std::uint64_t count = rows.size();
  const auto fill = [rows = std::move(rows)](batch& to, std::uint64_t first, std::size_t wanted) {
    column_batch one_row(types{});
    one_row.times.push_back(min_time);
    const evaluation_context moment{wall_clock()};
    for (const expressions& row : std::span(rows).subspan(first, wanted)) {
      for (std::size_t i = 0; i < row.size(); ++i)
        as_columns(to).columns[i].append(evaluator(row[i]).evaluate(one_row, moment));
    }
  };
  return make_generator_source(column_batch::type(shape), fill, count, 1);
}

}  // namespace weir::runtime::relational
