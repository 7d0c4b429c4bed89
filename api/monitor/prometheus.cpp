#include <algorithm>

#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>

#include "weir/api/monitor/metrics.hpp"
#include "weir/api/monitor/wording.hpp"

namespace weir {
namespace {

using monitor::seconds;

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char letter : value) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

/// Prometheus wants the samples of one metric together, whatever order they are found in.
class exposition {
 public:
  template <class Value>
  void add(std::string_view name, std::string_view help, const std::string& labels, const Value& value) {
    if constexpr (runtime::is_optional<Value>) {
      if (value) add(name, help, labels, *value);
    } else if constexpr (std::is_same_v<Value, timestamp>) {
      add(name, help, labels, value.time_since_epoch());
    } else if constexpr (std::is_same_v<Value, duration>) {
      add(name, help, labels, seconds(value));
    } else {
      add_line(name, help, labels, fmt::to_string(value));
    }
  }

  std::string text() const {
    std::string all;
    for (const auto& entry : metrics_) all += entry.second;
    return all;
  }

 private:
  void add_line(std::string_view name, std::string_view help, const std::string& labels,
                const std::string& value) {
    std::string& lines = metrics_[name];
    if (lines.empty()) {
      lines = fmt::format("# HELP weir_{0} {1}\n# TYPE weir_{0} {2}\n", name, help,
                          name.ends_with("_total") ? "counter" : "gauge");
    }
    lines += fmt::format("weir_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }

  std::map<std::string_view, std::string> metrics_;
};

void add_shard(exposition& out, const std::string& labels, const shard_metrics& shard) {
  out.add("records_in_total", "Records read or taken.", labels, shard.records_in);
  out.add("records_out_total", "Records passed on.", labels, shard.records_out);
  out.add("batches_out_total", "Batches sent.", labels, shard.batches_out);
  out.add("messages_in_total", "Messages that its actor has taken.", labels, shard.messages_in);
  out.add("watermark_timestamp_seconds", "The watermark.", labels, shard.watermark);
  out.add("watermark_lag_seconds", "The wall clock minus the watermark.", labels, shard.lag);
  out.add("busy_seconds_total", "Time spent working or waiting for an outside system.", labels, shard.busy);
  out.add("blocked_seconds_total", "Time spent waiting for a consumer.", labels, shard.blocked);
  out.add("state_entries", "Keys, accumulators or records held.", labels, shard.state_entries);
  out.add("state_bytes", "Size of the state in the last checkpoint.", labels, shard.state_bytes);
  out.add("timers", "Timers that are set.", labels, shard.timers);
  out.add("open_windows", "Windows that have yet to close.", labels, shard.windows);
  for (const auto& [cause, records] : shard.left_out)
    out.add("records_left_out_total", "Records missing from a result.", labels + "," + label("cause", cause),
            records);
  for (const auto& [name, amount] : shard.counters)
    out.add("user_total", "The job's own counters.", labels + "," + label("name", name), amount);
}

void add_operator(exposition& out, const operator_metrics& each) {
  const std::string own = label("operator", each.name);
  for (std::size_t i = 0; i < each.shards.size(); ++i) {
    const shard_metrics& shard = each.shards[i];
    add_shard(
        out,
        fmt::format("{},shard=\"{}\"{}", own, i, shard.node.empty() ? "" : "," + label("node", shard.node)),
        shard);
  }
  for (const split_metrics& split : each.splits) {
    out.add("split_watermark_timestamp_seconds", "The watermark of a split.",
            own + "," + label("split", split.id), split.watermark);
  }
}

void add_checkpoints(exposition& out, const std::vector<checkpoint_record>& recent) {
  const auto last = std::ranges::find(recent.rbegin(), recent.rend(), checkpoint_phase::complete,
                                      &checkpoint_record::phase);
  if (last == recent.rend()) return;
  out.add("last_checkpoint_timestamp_seconds", "When the last complete checkpoint began.", "", last->started);
  out.add("last_checkpoint_duration_seconds", "How long it took.", "", last->took());
  out.add("last_checkpoint_bytes", "The size of its state.", "", last->bytes);
}

}  // namespace

std::string job_metrics::prometheus() const {
  exposition out;
  out.add("running", "1 until the job has ended.", "", status == job_status::running ? 1 : 0);
  out.add("uptime_seconds", "Time since the job started.", "", elapsed);
  out.add("checkpoints_total", "Checkpoints completed.", "", checkpoints);
  for (const auto& [scope, count] : {std::pair("actor", actor_restarts), std::pair("job", rollbacks)})
    out.add("restarts_total", "Restarts of one actor, and rollbacks of the job.", label("scope", scope),
            count);
  for (int kind = 0; const char* name = boost::describe::enum_to_string(ailment(kind), nullptr); ++kind) {
    out.add("diagnoses", "Diagnoses that hold now.", label("kind", name),
            std::ranges::count(diagnoses, ailment(kind), &diagnosis::kind));
  }
  add_checkpoints(out, recent_checkpoints);
  for (const operator_metrics& each : operators) add_operator(out, each);
  return out.text();
}

}  // namespace weir
