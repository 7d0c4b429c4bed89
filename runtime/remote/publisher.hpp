#pragma once

#include <atomic>
#include <mutex>

#include "weir/runtime/io/io_queue.hpp"
#include "weir/runtime/remote/remote_link.hpp"
#include "weir/runtime/remote/remote_sink.hpp"

namespace weir::runtime {

/// Gets a sink's chunks to its destination, on a thread of its own and through any outage. Chunks that gather
/// while it is busy go together.
class publisher {
 public:
  /// `published` counts the writer's chunks before the first that will be sent here. Some of those sent
  /// first may have been published too, before a crash; the marker tells.
  publisher(const remote_sink_options& options, const environment& job, std::string writer,
            std::uint64_t published, bool restored);
  publisher(const publisher&) = delete;
  publisher& operator=(const publisher&) = delete;
  ~publisher() { link_.stop(); }

  /// With no chunks, it only connects.
  void send(std::vector<chunk> chunks);

  /// Its questions throw if publishing has failed.
  io_queue& queue() { return queue_; }

  /// The records rejected since the last call.
  std::uint64_t take_rejected() { return rejected_.exchange(0); }

 private:
  void publish_waiting();
  std::uint64_t connect(std::uint64_t end);

  const remote_sink_options& options_;
  remote_link link_;
  std::string writer_;
  std::uint64_t published_;
  std::unique_ptr<destination> destination_;
  std::atomic<std::uint64_t> rejected_ = 0;

  std::mutex mutex_;
  std::vector<chunk> waiting_;
  io_queue queue_;
};

}  // namespace weir::runtime
