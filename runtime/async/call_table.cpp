#include "weir/runtime/async/call_table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace weir::runtime {
namespace {

bool deserves_retry(const retry_policy& retry, const std::exception_ptr& failure) {
  if (!retry.only_if) return true;
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& thrown) {
    return retry.only_if(thrown);
  } catch (...) {
    return false;
  }
}

duration delay_after(const retry_policy& retry, std::uint32_t attempts) {
  if (retry.delay.count() == 0) return {};
  const auto grown = retry.delay * std::pow(retry.backoff, attempts - 1);
  const duration longest = std::max(retry.delay, retry.longest_delay);
  return grown < longest ? std::chrono::duration_cast<duration>(grown) : longest;
}

}  // namespace

call_table::call_table(async_options options, duration tick) : options_(std::move(options)), tick_(tick) {}

std::size_t call_table::add_call(ticks time, ticks now) {
  if (free_.empty()) {
    free_.push_back(calls_.size());
    calls_.emplace_back();
  }
  const std::size_t slot = free_.back();
  free_.pop_back();

  if (segments_.empty() || segments_.back().watermark != min_time) segments_.emplace_back();
  ++segments_.back().calls;
  if (options_.ordered) segments_.back().line.push_back(slot);
  calls_[slot] = {.arrival = serials_,
                  .segment = first_segment_ + segments_.size() - 1,
                  .time = time,
                  .deadline = saturating_add(now, to_span(options_.timeout))};
  start_attempt(slot);
  return slot;
}

void call_table::add_watermark(ticks time) {
  if (time <= watermark_) return;
  if (segments_.empty()) segments_.emplace_back();
  segments_.back().watermark = watermark_ = time;
}

bool call_table::succeed(ticket attempt) {
  if (!awaits(attempt)) return false;
  complete(attempt.slot, nullptr);
  return true;
}

void call_table::fail(ticket attempt, const std::exception_ptr& failure, ticks now) {
  if (!awaits(attempt)) return;
  call& failed = calls_[attempt.slot];
  if (failed.attempts == options_.retry.attempts || !deserves_retry(options_.retry, failure)) {
    return complete(attempt.slot, failure);
  }
  failed.state = phase::pausing;
  failed.failure = failure;
  const ticks again = saturating_add(now, to_span(delay_after(options_.retry, failed.attempts)));
  set_alarm(attempt.slot, std::min(again, failed.deadline));
}

void call_table::ring_alarms(ticks now) {
  while (next_alarm() <= now) {
    const std::size_t slot = alarms_.begin()->second;
    calls_[slot].deadline <= now ? time_out(slot) : start_attempt(slot);
  }
}

std::optional<call_table::entry> call_table::pop() {
  if (segments_.empty()) return std::nullopt;
  segment& first = segments_.front();
  if (first.calls == 0) {
    const ticks watermark = first.watermark;
    if (watermark == min_time) return std::nullopt;
    segments_.pop_front();
    ++first_segment_;
    return entry{std::nullopt, watermark};
  }
  if (first.line.empty() || calls_[first.line.front()].state != phase::complete) return std::nullopt;
  const std::size_t slot = first.line.front();
  first.line.erase(0);
  --first.calls;
  free_.push_back(slot);
  call leaving = std::exchange(calls_[slot], {});
  return entry{slot, leaving.time, std::move(leaving.failure)};
}

std::vector<call_table::entry> call_table::contents() const {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < calls_.size(); ++slot) {
    if (calls_[slot].state != phase::unused) slots.push_back(slot);
  }
  std::ranges::sort(slots, {}, [&](std::size_t slot) { return calls_[slot].arrival; });

  std::vector<entry> all;
  auto next = slots.begin();
  for (const segment& each : segments_) {
    for (std::size_t i = 0; i < each.calls; ++i, ++next) all.push_back({*next, calls_[*next].time});
    if (each.watermark != min_time) all.push_back({std::nullopt, each.watermark});
  }
  return all;
}

bool call_table::awaits(ticket attempt) const {
  const call& asked = calls_[attempt.slot];
  return asked.state == phase::running && asked.serial == attempt.serial;
}

void call_table::start_attempt(std::size_t slot) {
  call& started = calls_[slot];
  started.state = phase::running;
  started.serial = ++serials_;
  ++started.attempts;
  set_alarm(slot, started.deadline);
  orders_.start.push_back({slot, started.serial});
}

void call_table::set_alarm(std::size_t slot, ticks at) {
  const ticks former = std::exchange(calls_[slot].alarm, at);
  if (former != max_time) alarms_.erase({former, slot});
  if (at != max_time) alarms_.emplace(at, slot);
}

void call_table::complete(std::size_t slot, std::exception_ptr failure) {
  call& ended = calls_[slot];
  ended.state = phase::complete;
  ended.failure = std::move(failure);
  set_alarm(slot, max_time);
  if (!options_.ordered) segments_[ended.segment - first_segment_].line.push_back(slot);
}

void call_table::time_out(std::size_t slot) {
  const call& late = calls_[slot];
  if (late.state == phase::running) orders_.abandon.push_back({slot, late.serial});
  std::string text =
      fmt::format("no result within {} s", std::chrono::duration<double>(options_.timeout).count());
  if (late.failure) text += "; an attempt had failed with: " + text_of(late.failure);
  complete(slot, std::make_exception_ptr(timeout_error(text)));
}

ticks call_table::to_span(duration length) const {
  return length / tick_ + (length % tick_ > duration(0) ? 1 : 0);
}

}  // namespace weir::runtime
