#pragma once

#include <string>

#include <boost/describe/enum.hpp>

#include "weir/runtime/core/record.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir {

/// The gravest first.
enum class ailment : std::uint8_t {
  stalled_watermark,
  no_input,
  hot_key,
  bottleneck,
  slow_checkpoint,
  growing_state,
  late_records,
  restart,
};
BOOST_DESCRIBE_ENUM(ailment, stalled_watermark, no_input, hot_key, bottleneck, slow_checkpoint, growing_state,
                    late_records, restart)

/// Something that is wrong with a job, in plain words.
struct diagnosis {
  ailment kind = ailment::stalled_watermark;
  /// The operator or source at fault. Empty if there is none, as for a slow disk.
  std::string culprit{};
  /// Its split or its key, if the fault lies with one.
  std::string part{};
  /// The operator that waits for the culprit, if there is one.
  std::string waiting{};
  timestamp since{};
  /// One line, the facts behind it, and what to do.
  std::string title{};
  std::string details{};
  std::string remedy{};

  std::string text() const { return title + ". " + details + " " + remedy; }
};
WEIR_RECORD(diagnosis, kind, culprit, part, waiting, since, title, details, remedy)

}  // namespace weir
