#include "weir/runtime/remote/publisher.hpp"

#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"

namespace weir::runtime {

publisher::publisher(const remote_sink_options& options, const environment& job, std::string writer,
                     std::uint64_t published, bool restored)
    : options_(options),
      link_(options.peer, job.notify),
      writer_(std::move(writer)),
      published_(published),
      queue_(job.wake) {
  // The address has worked before.
  if ((restored && published > 0) || *options.has_answered) link_.reached();
}

void publisher::send(std::vector<chunk> chunks) {
  std::size_t bytes = 0;
  {
    const std::scoped_lock lock(mutex_);
    for (chunk& each : chunks) bytes += waiting_.emplace_back(std::move(each)).capacity();
  }
  queue_.post([this] { publish_waiting(); }, bytes);
}

void publisher::publish_waiting() {
  std::vector<chunk> chunks;
  {
    const std::scoped_lock lock(mutex_);
    chunks.swap(waiting_);
  }
  const std::uint64_t end = published_ + chunks.size();
  std::uint64_t rejected = 0;
  const destination::rejection_handler reject = [&](const std::string& cause, std::string_view record) {
    if (!options_.on_rejected) {
      throw data_error(fmt::format("{} rejects a record: {}; {} would let the job go on without it\n  {}",
                                   link_.peer(), printable(cause),
                                   options_.names.get_name("on_rejected", "sink.dead-letter-file"),
                                   printable(record, 200)));
    }
    options_.on_rejected({link_.peer(), cause, std::string(record)});
    ++rejected;
  };
  while (true) {
    link_.check_stop();
    try {
      const publication_marker marker{writer_, destination_ ? published_ : connect(end), end};
      if (marker.before == end) break;
      rejected = 0;
      destination_->publish(std::span(chunks).subspan(marker.before - published_),
                            options_.guarantee == delivery::exactly_once ? &marker : nullptr, reject);
      break;
    } catch (const outage& cause) {
      destination_.reset();
      link_.wait_out(cause.what());
    }
  }
  link_.reached();
  *options_.has_answered = true;
  published_ = end;
  rejected_ += rejected;
}

/// Returns how many of the writer's chunks the destination has, of the `end` that exist.
std::uint64_t publisher::connect(std::uint64_t end) {
  destination_ = options_.connect(link_);
  if (options_.guarantee != delivery::exactly_once) return published_;
  const std::uint64_t marker = destination_->claim(writer_);
  if (marker >= published_ && marker <= end) return marker;
  throw checkpoint_error(
      fmt::format("{} {}; to go on regardless, give the sink a new name and pass --allow-non-restored-state",
                  link_.peer(),
                  marker > end ? "has output from after this checkpoint, which would be written twice"
                               : "has lost the marker of output that was committed to it"));
}

}  // namespace weir::runtime
