// Each function must fail to compile, with just the one error that its comment begins.

#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct click {
  std::string user;
  std::int64_t millis = 0;
  weir::timestamp at;
};
WEIR_RECORD(click, user, millis, at)

using clicks = weir::stream<click>;
using timed_clicks = weir::timed_stream<click>;

// error: timers need a keyed stream: call key_by before process
void timer_on_an_unkeyed_stream(const timed_clicks& input) {
  input.process<int>([](const click& each, auto& context) { context.set_timer(each.at); });
}

// error: an event-time window needs event time: call event_time first
void window_without_event_time(const clicks& input) { input.key_by(&click::user).window(weir::tumbling(1s)); }

// error: a bare number is no timestamp: give its unit
void integer_as_a_timestamp(const clicks& input) { input.event_time(&click::millis, weir::ascending()); }

// error: both streams of this join need event time
void interval_join_without_event_time(const clicks& left, const timed_clicks& right) {
  left.key_by(&click::user).interval_join(right.key_by(&click::user)).between(0s, 1s);
}

// error: both streams must have the same key type
void keys_of_two_types(const timed_clicks& input) {
  input.key_by([](const click& each) { return each.user.size(); })
      .as_of_join(input.key_by(&click::millis))
      .process([](const click& left, const click& /*right*/) { return left; });
}

// error: streams in a union have the same record type, and all or none have event time
void union_of_timed_and_untimed(const clicks& left, const timed_clicks& right) { left.union_with(right); }

// error: key_by takes a member pointer or a function of the record
void key_by_name(const clicks& input) { input.key_by("user"); }

// error: write takes a sink
void lambda_as_a_sink(const clicks& input) {
  input.write([](const click& /*each*/) {});
}

// error: async I/O needs #include <weir/async.hpp>
void async_without_its_header(const clicks& input) {
  input.map_async<int>([](const click& /*each*/, auto reply) { reply(1); });
}

struct undescribed {
  std::string user;
};

// error: this type cannot be written as text; a struct needs WEIR_RECORD
void writing_an_undescribed_struct(const weir::stream<std::vector<undescribed>>& input) {
  input.write(weir::to_json_lines());
}

// error: map's function must take a const reference to the record
void map_of_another_type(const clicks& input) {
  input.map([](int number) { return number; });
}

// error: map's function must return a record
void map_without_a_result(const clicks& input) {
  input.map([](const click& /*each*/) {});
}

// error: filter's function must take a const reference to the record and return a bool
void filter_without_a_verdict(const clicks& input) {
  input.filter([](const click& /*each*/) {});
}

// error: name the output type, as in flat_map<Out>
void flat_map_without_its_output_type(const clicks& input) {
  input.flat_map([](const click& each, auto& out) { out.emit(each.user); });
}

// error: flat_map's function takes (const T& record, weir::collector<Out>& out)
void flat_map_without_a_collector(const clicks& input) {
  input.flat_map<int>([](const click& /*each*/) { return std::vector{1, 2}; });
}

// error: a view or reference in the output type would dangle
void views_as_results(const clicks& input) {
  input.flat_map<std::string_view>([](const click& each, auto& out) { out.emit(each.user); });
}

// error: process<Out> takes a lambda (const T& record, auto& context)
void state_that_was_not_named(const clicks& input) {
  input.key_by(&click::user).process<int>([](const click& /*each*/, int& seen, auto& context) {
    context.emit(++seen);
  });
}

// error: reduce's function takes (T total, const T& record)
void reduce_to_another_type(const clicks& input) {
  input.key_by(&click::user).reduce([](std::int64_t total, const click& each) {
    return total + each.millis;
  });
}

// error: window takes an assigner
void duration_as_a_window(const timed_clicks& input) { input.key_by(&click::user).window(1s); }

// error: the function after an aggregate takes (key, window, value)
void window_function_of_the_value_alone(const timed_clicks& input) {
  input.window_all(weir::tumbling(1s)).aggregate(weir::count(), [](std::int64_t count) { return count; });
}

// error: read takes a source
void path_as_a_source(weir::job& job) { job.read("clicks.csv"); }

// error: on_end takes the states that the class declares
void end_without_a_context(const timed_clicks& input) {
  struct ignore_all {
    static void on_record(const click& /*each*/, weir::process_context<int>& /*context*/) {}
    static void on_end() {}
  };
  input.process<int>(ignore_all{});
}
