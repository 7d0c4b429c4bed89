#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace weir {

/// The base of every exception that Weir throws.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The pipeline or its options are wrong. Thrown before any input is read.
class pipeline_error : public error {
 public:
  using error::error;
};

/// Stored state is damaged or does not fit the job.
class checkpoint_error : public error {
 public:
  using error::error;
};

/// The input holds a record or value that cannot be processed. A restart would read it again, so the job
/// fails without one.
class data_error : public error {
 public:
  using error::error;
};

/// Nothing reads the job's output any more, as after `| head`. The job ends quietly.
class output_closed : public error {
 public:
  output_closed() : error("the output was closed") {}
};

/// An operator failed while the job ran. The text names the operator and keeps the original message.
class job_error : public error {
 public:
  job_error(std::string operator_name, std::string cause, const std::string& place = {})
      : error("operator '" + operator_name + "' failed" + (place.empty() ? "" : " at " + place) + ": " +
              cause),
        operator_name_(std::move(operator_name)),
        cause_(std::move(cause)),
        place_(place) {}

  const std::string& operator_name() const { return operator_name_; }
  const std::string& cause() const { return cause_; }
  /// Such as the key and the timestamp; may be empty.
  const std::string& place() const { return place_; }

 private:
  std::string operator_name_;
  std::string cause_;
  std::string place_;
};

namespace runtime {

/// The message of the exception being handled, whatever its type.
std::string current_exception_text();
std::string text_of(const std::exception_ptr& thrown);

}  // namespace runtime
}  // namespace weir
