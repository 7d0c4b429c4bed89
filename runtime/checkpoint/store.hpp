#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "weir/runtime/checkpoint/checkpoint.hpp"

namespace weir::runtime {

/// Where checkpoints outlive the process.
class checkpoint_store {
 public:
  /// Gets null on success. It may be called on any thread.
  using completion = std::function<void(std::exception_ptr)>;
  using savepoint_handler = std::function<bool(std::string name)>;

  checkpoint_store() = default;
  checkpoint_store(const checkpoint_store&) = delete;
  checkpoint_store& operator=(const checkpoint_store&) = delete;
  virtual ~checkpoint_store() = default;

  /// Above every id that has been used here.
  virtual checkpoint_id next_id() const = 0;

  /// The job has accepted its checkpoint and its input, and starts. `want_savepoint` passes on the requests
  /// of other processes, from any thread; it returns false while the job cannot hear them.
  virtual void begin(savepoint_handler want_savepoint) = 0;

  /// Throws if a savepoint cannot get this name.
  virtual void check_savepoint_name(const std::string& name) const = 0;

  /// Returns at once; one save runs at a time. The checkpoint is also kept under each of the names in
  /// `savepoints`. After a failure, no later run may find it.
  virtual void save(std::shared_ptr<const checkpoint> taken, std::vector<std::string> savepoints,
                    completion done) = 0;
};

}  // namespace weir::runtime
