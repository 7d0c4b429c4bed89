#pragma once

#include <map>
#include <string>

#include <boost/describe/enum.hpp>

#include "weir/runtime/core/record.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir {

enum class checkpoint_phase : std::uint8_t { collecting, saving, committing, complete, failed, abandoned };
BOOST_DESCRIBE_ENUM(checkpoint_phase, collecting, saving, committing, complete, failed, abandoned)

struct checkpoint_record {
  std::uint64_t id = 0;
  checkpoint_phase phase = checkpoint_phase::collecting;
  timestamp started{};
  std::uint64_t bytes = 0;
  /// The time in each phase, so far.
  duration collecting{};
  duration saving{};
  duration committing{};
  /// By operator id: how long after the start its last shard had taken its snapshot.
  std::map<std::string, duration> snapshot_after{};
  /// The operator whose commit came last, or is awaited.
  std::string last_to_commit{};

  bool under_way() const { return phase < checkpoint_phase::complete; }
  duration took() const { return collecting + saving + committing; }

  /// Gives the time since the last call to the current phase.
  void extend_to(timestamp now) {
    duration& current = phase == checkpoint_phase::collecting ? collecting
                        : phase == checkpoint_phase::saving   ? saving
                                                              : committing;
    if (under_way() && now > started + took()) current += now - started - took();
  }
};
WEIR_RECORD(checkpoint_record, id, phase, started, bytes, collecting, saving, committing, snapshot_after,
            last_to_commit)

struct restart_record {
  timestamp at{};
  /// Otherwise the whole job rolled back.
  bool alone = false;
  /// Empty if no operator was at fault, as when a node was lost.
  std::string operator_name{};
  /// The whole error.
  std::string cause{};

  std::string text() const { return cause + (alone ? "; restarting that actor" : "; rolling the job back"); }
};
WEIR_RECORD(restart_record, at, alone, operator_name, cause)

}  // namespace weir
