#include "weir/runtime/task/router.hpp"

#include <algorithm>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

/// Marks count too, so that a stream of watermarks with no rows cannot pile up.
bool has_reached(const batch& rows, std::size_t size) {
  return std::max({rows.size(), rows.marks.size(), rows.trail.size()}) >= size;
}

/// A route with more lanes than this gives each smaller batches and less credit, or a shuffle's memory would
/// grow with producers times shards.
constexpr std::size_t few_lanes = 8;

std::size_t size_per_lane(std::size_t full_size, std::size_t lanes) {
  constexpr std::size_t most_shares = 16;
  const std::size_t shares = std::min((lanes + few_lanes - 1) / few_lanes, most_shares);
  return (full_size + shares - 1) / shares;
}

std::uint32_t credits_per_lane(std::size_t lanes) { return lanes <= few_lanes ? 6 : 3; }

void append_all(batch& to, batch& from, bool may_move) {
  const std::size_t base = to.size();
  to.append(from, all_rows(from.size()), may_move);
  for (const mark& each : from.marks) to.marks.push_back({base + each.position, each.time});
}

/// The consumer's key function and aggregate run here, in its producer.
void on_behalf_of(const stage& consumer, const auto& work) {
  try {
    work();
  } catch (const job_error&) {
    throw;
  } catch (...) {
    throw job_error(consumer.name, current_exception_text());
  }
}

}  // namespace

router::router(const task_plan& planned, std::size_t batch_limit, bool keeps_sent) {
  for (const route_plan& route : planned.routes) {
    for (const peer consumer : route.lanes)
      lanes_.emplace_back(consumer, credits_per_lane(route.lanes.size()), keeps_sent);
  }
  std::size_t first_lane = 0;
  for (const route_plan& route : planned.routes) {
    const edge& link = *route.link;
    const batch_type& carried =
        link.make_combiner ? link.combined_type : planned.of->last_node().outputs[link.from.port].type;
    const std::size_t full_size = carried.full_size(batch_limit);
    routes_.push_back({&route, std::span(lanes_).subspan(first_lane, route.lanes.size()), batch_pool(carried),
                       full_size, link.make_combiner ? link.make_combiner(full_size) : nullptr});
    first_lane += route.lanes.size();
  }
}

void router::route(task_host& host, std::size_t port, batch_ptr rows) {
  if (!rows->marks.empty()) last_watermark_ = std::max(last_watermark_, rows->marks.back().time);
  route_state* previous = nullptr;
  for (route_state& each : routes_) {
    if (each.planned->link->from.port != port) continue;
    if (previous != nullptr) send_along(host, *previous, rows);
    previous = &each;
  }
  if (previous != nullptr) send_along(host, *previous, std::move(rows));
}

void router::send_along(task_host& host, route_state& route, batch_ptr rows) {
  const stage& consumer = *route.planned->consumer;
  if (route.planned->link->route == routing::by_key)
    on_behalf_of(consumer, [&] { route.keys.look_at(*rows, route.planned->link->key_at); });
  if (route.combines) {
    on_behalf_of(consumer, [&] {
      route.combines->add(*rows, [&](batch_ptr combined) { shuffle(host, route, std::move(combined)); });
    });
  } else if (route.planned->link->route == routing::by_key) {
    on_behalf_of(consumer, [&] { shuffle(host, route, std::move(rows)); });
  } else if (consumer.dealt) {
    // Each instance must know the watermark that the others' turns have reached.
    batch_ptr copy = route.pool.acquire();
    if (route.watermark != min_time) copy->add_mark(route.watermark);
    append_all(*copy, *rows, is_sole_owner(rows));
    if (!copy->marks.empty()) route.watermark = copy->marks.back().time;
    deal(host, route, {.rows = std::move(copy)});
  } else {
    for (lane& target : route.lanes.first(route.lanes.size() - 1)) forward(host, route, target, rows);
    forward(host, route, route.lanes.back(), std::move(rows));
  }
}

void router::forward(task_host& host, const route_state& route, lane& target, batch_ptr rows) {
  const std::size_t worth_sending = (route.full_size + 1) / 2;
  const bool owned = is_sole_owner(rows);
  if (target.open && !has_reached(*rows, worth_sending)) {
    append_all(*target.open, *rows, owned);
  } else {
    target.flush(host);
    target.open = std::move(rows);
    if (!owned) return target.flush(host);
  }
  if (has_reached(*target.open, worth_sending)) target.flush(host);
}

void router::shuffle(task_host& host, route_state& route, batch_ptr rows) {
  const bool owned = is_sole_owner(rows);
  if (!route.combines) {
    hashes_.resize_for_overwrite(rows->size());
    route.planned->link->hash_keys(*rows, hashes_.data());
  }
  if (route.lanes.size() == 1 && owned && has_reached(*rows, route.full_size / 4)) {
    if (!route.combines) rows->hashes.swap(hashes_);
    route.lanes.front().flush(host);
    return route.lanes.front().send(host, {.rows = std::move(rows)});
  }
  const key_hash* hashes = route.combines ? rows->hashes.data() : hashes_.data();
  shuffler_.spread(*rows, hashes, owned, route.planned->keeps_trail, route.pool, route.lanes);
  const std::size_t lane_size = size_per_lane(route.full_size, route.lanes.size());
  for (lane& target : route.lanes) {
    if (target.open && has_reached(*target.open, lane_size - lane_size / 4)) target.flush(host);
  }
}

void router::deal(task_host& host, route_state& route, envelope dealt) {
  dealt.ends_turn = true;
  route.lanes[route.turn].send(host, std::move(dealt));
  route.turn = (route.turn + 1) % route.lanes.size();
}

void router::release(task_host& host, route_state& route) {
  if (route.combines) {
    route.combines->release([&](batch_ptr combined) { shuffle(host, route, std::move(combined)); });
  }
  for (lane& target : route.lanes) target.flush(host);
}

void router::announce(task_host& host, const envelope& signal) {
  for (route_state& route : routes_) {
    release(host, route);
    if (route.planned->consumer->dealt && signal.what == envelope::kind::idle) {
      deal(host, route, signal);
    } else {
      for (lane& target : route.lanes) target.send(host, signal);
    }
  }
}

void router::set_idle(task_host& host, bool idle) {
  if (std::exchange(idle_, idle) == idle) return;
  if (idle) return announce(host, {.what = envelope::kind::idle});
  // Any batch, even a blank one, tells a consumer that we are back.
  for (route_state& route : routes_) {
    if (route.planned->consumer->dealt) {
      deal(host, route, {.rows = route.pool.acquire()});
    } else {
      for (lane& target : route.lanes) target.send(host, {.rows = route.pool.acquire()});
    }
  }
}

void router::end_turn(task_host& host, bool idle) {
  for (route_state& route : routes_) {
    lane& target = route.lanes.front();
    if (idle) {
      target.flush(host);
      target.send(host, {.what = envelope::kind::idle, .ends_turn = true});
    } else {
      target.send(host,
                  {.rows = target.open ? std::move(target.open) : route.pool.acquire(), .ends_turn = true});
    }
  }
}

std::size_t router::flush_where_unhindered(task_host& host) {
  std::size_t sent = 0;
  // Waking a consumer takes a while, so rows go before lone watermarks.
  for (const std::size_t fewest_rows : {1, 0}) {
    for (lane& target : lanes_) {
      if (!target.open || target.open->size() < fewest_rows || !target.caught_up()) continue;
      target.flush(host);
      ++sent;
    }
  }
  return sent;
}

bool router::holds_batches() const {
  return std::ranges::any_of(lanes_, [](const lane& target) { return target.open != nullptr; });
}

void router::send_again(task_host& host, task_id consumer) const {
  for (const lane& target : lanes_) {
    if (target.consumer().task == consumer) target.send_again(host);
  }
}

void router::measure(task_gauges& to) {
  to.watermark = last_watermark_;
  to.idle = idle_;
  for (const lane& target : lanes_) to.batches_out += target.sent();
  for (route_state& route : routes_) {
    if (route.planned->link->route != routing::by_key) continue;
    route_figures& figures = to.routes.emplace_back();
    figures.consumer = route.planned->consumer->first_task;
    if (route.combines) figures.combined = route.combines->gauges();
    route.keys.report(figures);
  }
}

bool router::blocked() const { return std::ranges::any_of(lanes_, &lane::out_of_credit); }

}  // namespace weir::runtime
