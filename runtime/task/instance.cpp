#include "weir/runtime/task/instance.hpp"

#include "weir/runtime/source/watermarking.hpp"

namespace weir::runtime {

instance::instance(const stage& of, environment job, key_range keys)
    : stage_(of),
      context_{
          .job = {}, .out = outbox(of.definition->outputs, job.batch_limit, job.cancelled), .keys = keys} {
  context_.job = std::move(job);
  operator_ = of.definition->make(context_);
  if (of.definition->watermarks && !of.within_source) {
    operator_ = add_watermarks(context_, std::move(operator_), *of.definition->watermarks);
  }
}

void instance::restore(std::span<const state_part> parts, const field_layouts* layouts) {
  std::vector<byte_reader> readers;
  for (const state_part& part : parts) {
    if (part.keys.overlaps(context_.keys)) readers.emplace_back(*part.bytes, layouts);
  }
  if (stage_.has_state()) operator_->restore(readers);
}

void instance::resume(const state_part& own) {
  byte_reader reader(*own.bytes);
  context_.restarts_alone = true;
  if (stage_.has_state()) operator_->restore({&reader, 1});
  operator_->open();
  // Whatever it says on opening, its twin has said.
  for (std::size_t port = 0; port < context_.out.port_count(); ++port) context_.out.take(port);
}

void instance::begin(call next, bool may_consume) {
  call_ = std::move(next);
  context_.now = call_->now;
  if (call_->what != call::kind::take) return;
  context_.counts.records_in += call_->rows->size();
  const bool owned = may_consume && is_sole_owner(call_->rows);
  input_ = {.rows = std::move(call_->rows), .side = call_->side, .marks = call_->marks, .owned = owned};
}

step instance::run_round() {
  const step result = dispatch();
  if (result == step::done) {
    if (!call_->marks.empty()) context_.watermark = call_->marks.back().time;
    input_ = {};
    call_.reset();
  }
  return result;
}

step instance::dispatch() {
  switch (call_->what) {
    case call::kind::open:
      operator_->open();
      return step::done;
    case call::kind::take:
      return operator_->take(input_);
    case call::kind::tick:
      return operator_->on_tick();
    case call::kind::finish:
      return operator_->finish();
    case call::kind::prepare_snapshot:
      context_.errors.throw_if_any();
      if (!context_.job.checkpointed && call_->checkpoint != end_of_job) return step::done;
      return operator_->prepare_snapshot(call_->checkpoint);
    case call::kind::commit:
      return operator_->commit(call_->checkpoint);
  }
  return step::done;
}

state_part instance::snapshot(bool with_bytes) {
  byte_writer out;
  if (with_bytes) {
    out.reserve(last_snapshot_size_ + last_snapshot_size_ / 4);
    operator_->snapshot(out);
    last_snapshot_size_ = out.size();
  }
  return {context_.keys, context_.watermark, context_.counts, false,
          std::make_shared<const std::string>(out.take())};
}

}  // namespace weir::runtime
