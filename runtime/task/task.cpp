#include "weir/runtime/task/task.hpp"

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/formats/text.hpp"

namespace weir::runtime {
namespace {

std::string describe_failure_site(const operator_context* context, duration tick) {
  if (context == nullptr || !context->failed_at) return {};
  const auto& [key, time] = *context->failed_at;
  std::string text = key ? "key " + printable(*key, 200) : "";
  // SQL gives rows without an event time the timestamp max_time - 1.
  if (time != min_time && time < max_time - 1) {
    text += key ? ", timestamp " : "timestamp ";
    append_text(text, to_timestamp(saturating_multiply(time, tick.count())));
  }
  return text;
}

}  // namespace

task::task(const task_setup& setup)
    : planned_(setup.planned),
      outputs_(setup.planned, setup.settings.batch_limit, setup.settings.replay_log_bytes > 0) {}

next_turn task::run(task_host& host, timestamp now) {
  // Processing time never runs backwards, though the wall clock may.
  now_ = std::max(now_, now);
  {
    const std::scoped_lock lock(published_mutex_);
    switch_to(&time_spent::busy);
  }
  next_turn next;
  try {
    next = work(host, now_);
  } catch (...) {
    const std::scoped_lock lock(published_mutex_);
    switch_to(&time_spent::free);
    throw;
  }
  const std::scoped_lock lock(published_mutex_);
  published_.counts = counts();
  switch_to(outputs_.blocked() || is_paused() ? &time_spent::blocked
            : waits_for_the_outside()         ? &time_spent::busy
                                              : &time_spent::free);
  return next;
}

void task::switch_to(activity next) {
  const auto now = std::chrono::steady_clock::now();
  published_.time.*std::exchange(activity_, next) += now - activity_since_;
  activity_since_ = now;
}

void task::publish_gauges(std::uint64_t messages_in) {
  task_gauges gauges{.messages_in = messages_in};
  outputs_.measure(gauges);
  measure(gauges);
  const std::scoped_lock lock(published_mutex_);
  std::swap(published_.gauges, gauges);
}

task_figures task::published_figures() const {
  const std::scoped_lock lock(published_mutex_);
  task_figures figures = published_;
  figures.time.*activity_ += std::chrono::steady_clock::now() - activity_since_;
  return figures;
}

counters task::inherited_counts(const task_setup& setup) {
  counters total;
  if (setup.start.stored == nullptr || setup.planned.instance != 0) return total;
  for (const state_part& part : setup.start.stored->parts) total.add(part.counts);
  return total;
}

void task::fail_as(const std::string& name, const operator_context* context, duration tick) {
  try {
    throw;
  } catch (const job_error&) {
    throw;
  } catch (const output_closed&) {
    throw;
  } catch (const pipeline_error& mistake) {
    throw lasting_error(name, mistake.what());
  } catch (const checkpoint_error& mismatch) {
    throw lasting_error(name, mismatch.what());
  } catch (const data_error& failure) {
    throw lasting_error(name, failure.what(), describe_failure_site(context, tick));
  } catch (...) {
    throw job_error(name, current_exception_text(), describe_failure_site(context, tick));
  }
}

}  // namespace weir::runtime
