#include "weir/runtime/task/split_set.hpp"

#include <algorithm>
#include <ranges>

#include "weir/runtime/codec/codec.hpp"

namespace weir::runtime {

stored_splits read_stored_splits(source& reads, const operator_state& stored) {
  stored_splits splits;
  for (const state_part& part : stored.parts) splits.merge(byte_reader(*part.bytes).read<stored_splits>());
  split_positions positions;
  for (const auto& [id, state] : splits) positions[id] = {state.finished, state.position};
  auto merged = reads.merge_splits(positions);
  if (!merged) return splits;
  // The source's watermark was the least of the unfinished splits or, without any, the greatest.
  stored_split state =
      std::ranges::min(splits | std::views::values, [](const stored_split& a, const stored_split& b) {
        if (a.finished != b.finished) return b.finished;
        return a.finished ? a.generator.watermark() > b.generator.watermark()
                          : a.generator.watermark() < b.generator.watermark();
      });
  state.position = std::move(merged->second);
  return {{merged->first, std::move(state)}};
}

split_set::split_set(const stage& of, const environment& job, counters& counts, const restored_state& start)
    : source_(*of.definition->reads),
      job_(job),
      counts_(counts),
      known_(of.splits.begin(), of.splits.end()),
      watcher_(source_.watch(job)) {
  const stored_splits stored =
      start.stored != nullptr ? read_stored_splits(source_, *start.stored) : stored_splits{};
  const bool grows = growing();
  // Only a drain ends time in a source that grows, and a restart does not undo that.
  if (std::ranges::any_of(stored,
                          [](const auto& entry) { return entry.second.generator.watermark() == max_time; }))
    stop_growing();
  if (growing()) splits_.emplace_back();
  first_real_ = splits_.size();

  const auto restore = [&](const std::string& id, const stored_split& state, bool listed) {
    byte_reader position(state.position, &start.layouts);
    // A finished split is opened too, so that a changed input is noticed.
    split& opened =
        listed || !state.finished ? open(id, &position, !listed) : splits_.emplace_back(split{id});
    opened.generator = state.generator;
    if (!state.finished) return;
    opened.final_position = state.position;
    unfinished_ -= std::exchange(opened.reader, nullptr) ? 1 : 0;
  };
  for (const auto& [id, state] : stored) {
    if (known_.contains(id)) continue;
    if (!grows && !state.finished && !source_.reopens_splits())
      throw checkpoint_error("source '" + of.name + "' was reading '" + id + "', which it no longer has");
    known_.insert(id);
    if ((grows || !state.finished) && owns_late_split(id)) restore(id, state, false);
  }
  for (std::size_t i = job.instance; i < of.splits.size(); i += job.instances) {
    if (const auto found = stored.find(of.splits[i]); found != stored.end()) {
      restore(found->first, found->second, true);
    } else {
      open(of.splits[i], nullptr, start.stored != nullptr);
    }
  }
}

bool split_set::owns_late_split(const std::string& id) const {
  return hash_key(id) % job_.instances == job_.instance;
}

split& split_set::open(const std::string& id, byte_reader* position, bool appeared_later) {
  auto reader = source_.open(id, {job_, counts_, position, appeared_later});
  ++unfinished_;
  return splits_.emplace_back(split{id, std::move(reader)});
}

bool split_set::reopen(split& finished) {
  byte_reader position(finished.final_position);
  finished.reader = source_.open(finished.id, {job_, counts_, &position, true, true});
  if (!finished.reader) return false;
  finished.dry = false;
  ++unfinished_;
  return true;
}

std::vector<std::size_t> split_set::discover() {
  if (!watcher_) return {};
  for (const std::string& id : watcher_->poll()) {
    if (!owns_late_split(id)) continue;
    if (known_.insert(id).second) {
      open(id, nullptr, true);
    } else if (source_.reopens_splits()) {
      changed_.insert(id);
    }
  }
  std::vector<std::size_t> reopened;
  for (std::size_t i = first_real_; i < splits_.size() && !changed_.empty(); ++i) {
    if (!splits_[i].reader && changed_.erase(splits_[i].id) > 0 && reopen(splits_[i])) reopened.push_back(i);
  }
  return reopened;
}

void split_set::finish(std::size_t index) {
  split& ended = splits_[index];
  byte_writer position;
  if (changed_.contains(ended.id)) job_.wake();
  if (job_.checkpointed || source_.reopens_splits()) ended.reader->snapshot(position, end_of_job);
  ended.final_position = position.take();
  if (job_.checkpointed && ended.reader->needs_last_commit()) closing_.push_back({std::move(ended.reader)});
  ended.reader.reset();
  ended.quiet_since.reset();
  --unfinished_;
}

std::string split_set::snapshot(checkpoint_id id) {
  for (closing_reader& each : closing_) each.covered_by = each.covered_by.value_or(id);
  stored_splits stored;
  for (split& each : std::span(splits_).subspan(first_real_)) {
    byte_writer position;
    if (each.reader) each.reader->snapshot(position, id);
    stored[each.id] = {!each.reader, each.generator, each.reader ? position.take() : each.final_position};
  }
  byte_writer out;
  out.write(stored);
  return out.take();
}

void split_set::commit(checkpoint_id id) {
  for (split& each : splits_) {
    if (each.reader) each.reader->commit(id);
  }
  const auto covered = [id](const closing_reader& each) { return each.covered_by && *each.covered_by <= id; };
  for (closing_reader& each : closing_) {
    if (covered(each)) each.reader->commit(end_of_job);
  }
  std::erase_if(closing_, covered);
}

}  // namespace weir::runtime
