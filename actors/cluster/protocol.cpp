#include "weir/actors/cluster/protocol.hpp"

#include "weir/runtime/codec/codec.hpp"

namespace weir {

template <>
struct codec<std::shared_ptr<const std::string>> {
  using type = std::shared_ptr<const std::string>;
  static void write(byte_writer& out, const type& bytes) { out.write_text(*bytes); }
  static void read(byte_reader& in, type& bytes) {
    bytes = std::make_shared<const std::string>(in.read_text());
  }
};

namespace runtime {

WEIR_RECORD(key_range, first, last)
WEIR_RECORD(state_part, keys, watermark, counts, final, bytes)
WEIR_RECORD(operator_state, name, kind, has_state, acts_on_commit, settings, shape, parts, signature)
WEIR_RECORD(checkpoint, id, finished, operators, format_version)
// Each node keeps its own `notify`.
WEIR_RECORD(run_settings, batch_limit, checkpointed, checkpoint_dir, replay_log_bytes)
WEIR_RECORD(command, what, id)

static_assert(!has_unlisted_members<state_part>() && !has_unlisted_members<operator_state>() &&
                  !has_unlisted_members<checkpoint>() && !has_unlisted_members<command>(),
              "a new member must be listed above, or it will not reach other nodes");

}  // namespace runtime

namespace actors::protocol {

WEIR_RECORD(node_info, token, address, threads)
WEIR_RECORD(hello, outline, self)
WEIR_RECORD(refusal, reason)
WEIR_RECORD(greeting, from, to, is_answer)
WEIR_RECORD(welcome, settings, splits, findings, probe)
WEIR_RECORD(roster, workers)
WEIR_RECORD(launch, team, from)
WEIR_RECORD(order, task, what)
WEIR_RECORD(restart, tasks)
WEIR_RECORD(farewell, how, failure)
WEIR_RECORD(objection, reason)
WEIR_RECORD(link_report, linked)
WEIR_RECORD(snapshot, task, id, part)
WEIR_RECORD(commit, task, id)
WEIR_RECORD(input_unneeded, task)
WEIR_RECORD(failure, task, can_restart_alone, what, operator_name, cause, place)
WEIR_RECORD(figures, tasks, records_sent, bytes_sent, dismissed)
WEIR_RECORD(envelope_head, task, channel)
WEIR_RECORD(credit, task, lane, sequence)
WEIR_RECORD(watermarks, from, least)
WEIR_RECORD(restarted, tasks)
WEIR_RECORD(frame, attempt, body)

void write(byte_writer& out, const frame& said) { out.write(said); }
frame read(byte_reader& in) { return in.read<frame>(); }

void failure::describe(const std::exception_ptr& thrown) {
  cause = runtime::text_of(thrown);
  try {
    std::rethrow_exception(thrown);
  } catch (const job_error& failed) {
    if (dynamic_cast<const runtime::lasting_error*>(&failed) != nullptr) what = kind::lasting;
    if (dynamic_cast<const runtime::replay_error*>(&failed) != nullptr) what = kind::replay;
    operator_name = failed.operator_name();
    cause = failed.cause();
    place = failed.place();
  } catch (const checkpoint_error&) {
    what = kind::lasting;
  } catch (const output_closed&) {
    what = kind::output_closed;
  } catch (...) {
    what = kind::ordinary;
  }
}

std::exception_ptr failure::as_exception(const runtime::address& node) const {
  if (what == kind::output_closed) return std::make_exception_ptr(output_closed());
  if (operator_name.empty()) {
    const std::string text = "node " + node.text() + ": " + cause;
    return what == kind::lasting ? std::make_exception_ptr(checkpoint_error(text))
                                 : std::make_exception_ptr(error(text));
  }
  const std::string where = (place.empty() ? "" : place + ", ") + "node " + node.text();
  if (what == kind::lasting)
    return std::make_exception_ptr(runtime::lasting_error(operator_name, cause, where));
  if (what == kind::replay)
    return std::make_exception_ptr(runtime::replay_error(operator_name, cause, where));
  return std::make_exception_ptr(job_error(operator_name, cause, where));
}

}  // namespace actors::protocol
}  // namespace weir
