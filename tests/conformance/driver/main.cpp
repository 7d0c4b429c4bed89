#include <fstream>
#include <iostream>
#include <thread>

#include <boost/json.hpp>

#include <weir/testing.hpp>

#include "driver.hpp"

namespace conformance {
namespace {

namespace json = boost::json;
using inputs = std::vector<weir::push_handle<row>>;

void flatten(const json::object& members, const std::string& prefix, operation& into) {
  for (const auto& [name, value] : members) {
    const std::string path = prefix + std::string(name);
    if (value.is_object()) flatten(value.get_object(), path + ".", into);
    if (value.is_string()) into.texts[path] = std::string(value.get_string());
    if (value.is_bool()) into.numbers[path] = value.get_bool() ? 1 : 0;
    if (value.is_number()) into.numbers[path] = value.to_number<std::int64_t>();
  }
}

operation flattened(const json::value& object) {
  operation op;
  flatten(object.as_object(), "", op);
  return op;
}

rows add_operation(const operation& op, rows current, const std::vector<rows>& sources) {
  const std::string name = op.text("op");
  if (name == "window") return op.keyed() ? add_window(op, current) : add_window_all(op, current);
  if (name.ends_with("join") || name == "co_group") return add_join(op, current, sources.at(1));
  if (name != "union")
    return add_process(op, current, sources.at(std::min<std::size_t>(1, sources.size() - 1)));
  for (std::size_t i = 1; i < sources.size(); ++i) current = current.union_with(sources[i]);
  return current;
}

using printed_rows = std::map<std::string, std::vector<std::string>>;

void build(weir::job& job, const json::array& pipeline, const inputs& handles, printed_rows& printed) {
  std::vector<rows> sources;
  for (const auto& handle : handles)
    sources.push_back(job.read(handle).event_time(&row::at, weir::explicit_watermarks()));
  rows current = sources.front();
  std::string last;
  for (const json::value& each : pipeline) {
    if (!last.empty()) current = current.map([](const row& result) { return row{result.key, result.value}; });
    current = add_operation(flattened(each), current, sources);
    last = flattened(each).text("op");
  }
  const auto print = [&](const rows& output, const std::string& side) {
    output.write(weir::callback([&lines = printed[side], side](const row& result, weir::timestamp time) {
      const row whole = (side.empty() ? result : result.with("tag", '"' + side + '"'))
                            .with("value", result.value)
                            .with("ts", time);
      lines.push_back("{\"key\":" + json::serialize(json::string(whole.key)) + whole.fields + "}");
    }));
  };
  print(current, "");
  if (last == "union") return;
  for (const char* side : {"late", "late_left", "late_right", "refire", "odd", "unmatched"})
    print(current.side(tag(side)), side);
}

void feed(const weir::push_handle<row>& input, const operation& step) {
  step.numbers.contains("watermark")
      ? input.watermark(time_at(step.number("watermark")))
      : input.push({step.text("key"), step.number("value"), time_at(step.number("ts"))});
}

void run_stepwise(const weir::job& job, const inputs& handles, const std::vector<operation>& script) {
  weir::test_harness harness(job);
  const auto after_step = [&] { job.options.supervise ? harness.restore() : harness.settle(); };
  for (const operation& step : script) {
    feed(handles.at(step.number("input")), step);
    harness.settle();
    after_step();
  }
  for (const auto& input : handles) {
    harness.close(input);
    after_step();
  }
  harness.finish();
}

void run_in_parallel(const weir::job& job, const inputs& handles, const std::vector<operation>& script) {
  const weir::job_handle running = job.start();
  std::vector<std::jthread> feeders;
  for (std::int64_t input = 0; input < std::ssize(handles); ++input) {
    feeders.emplace_back([&, input] {
      for (const operation& step : script) {
        if (step.number("input") == input) feed(handles[input], step);
      }
      handles[input].close();
    });
  }
  running.wait();
}

}  // namespace
}  // namespace conformance

int main(int argc, char** argv) {
  using namespace conformance;
  std::string path;
  weir::job job;
  weir::command_line flags(
      "Runs a stream conformance case: on the test harness, or with --threads on actors");
  flags.add("CASE", path, "The case, as JSON")
      .add("--restore-every-step", job.options.supervise, "Snapshot and rebuild every operator between steps")
      .parse(argc, argv);
  const bool stepwise_restores = job.options.supervise;
  flags.apply_to(job.options);
  printed_rows printed;
  try {
    std::ifstream file(path);
    const json::value asked = json::parse(std::string(std::istreambuf_iterator<char>(file), {}));
    const inputs handles(asked.at("inputs").to_number<std::size_t>());
    std::vector<operation> script;
    for (const json::value& step : asked.at("script").as_array()) script.push_back(flattened(step));
    build(job, asked.at("pipeline").as_array(), handles, printed);
    job.options.threads == 0 || stepwise_restores ? run_stepwise(job, handles, script)
                                                  : run_in_parallel(job, handles, script);
  } catch (const weir::error& refusal) {
    std::cerr << refusal.what() << '\n';
    printed = {{"", {R"({"rejected":true})"}}};
  } catch (const std::exception& failure) {
    std::cerr << path << ": " << failure.what() << '\n';
    return 1;
  }
  for (const auto& output : printed) {
    for (const std::string& line : output.second) std::cout << line << '\n';
  }
}
