#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "weir/runtime/batch/batch_pool.hpp"

namespace weir::runtime {

/// One output of an operator. Port 0 is the main one; side outputs have names.
struct port {
  std::string name;
  batch_type type;
};

/// Where an operator puts its results: one open batch per port. The task empties it between calls,
/// so an operator must ask for its batches anew in each call.
class outbox {
 public:
  /// `cancelled` is `environment::cancelled`, or null.
  outbox(const std::vector<port>& ports, std::size_t batch_limit,
         const std::atomic<bool>* cancelled = nullptr);

  batch& main() { return *slots_.front().open; }

  /// Null if nothing reads that side output. Throws if it is read as another type.
  batch* side(std::string_view name, type_id row_type);

  /// Puts a finished batch on the main port, in place of the blank one there.
  void replace_main(batch_ptr rows) { slots_.front().open = std::move(rows); }

  /// Passes a watermark on, behind the rows so far, on every port.
  void add_mark(ticks time) {
    for (slot& each : slots_) each.open->add_mark(time);
  }

  /// The operator should suspend before its next user call. Also true once the job is cancelled, so that a
  /// long call with little output ends too.
  bool full() const {
    for (const slot& each : slots_) {
      if (each.open->size() >= each.limit) return true;
    }
    return cancelled_->load(std::memory_order_relaxed);
  }

  /// For a long loop that cannot suspend.
  void throw_if_cancelled() const;

  /// The rows that make the main port full.
  std::size_t limit() const { return slots_.front().limit; }

  std::size_t port_count() const { return slots_.size(); }

  /// Takes a port's batch; null if it is blank.
  batch_ptr take(std::size_t port);

 private:
  struct slot {
    const port* declared;
    batch_pool pool;
    std::size_t limit;
    batch_ptr open;
  };
  std::vector<slot> slots_;
  const std::atomic<bool>* cancelled_;
};

}  // namespace weir::runtime
