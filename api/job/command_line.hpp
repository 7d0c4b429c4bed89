#pragma once

#include <string>
#include <variant>
#include <vector>

#include "weir/api/job/options.hpp"

namespace weir {

/// The standard flags of a job together with a program's own.
class command_line {
 public:
  /// A `bool` makes a flag without a value. A duration is written as 500ms, 10s, 5min, 2h or 1d.
  using target = std::variant<std::string*, std::vector<std::string>*, bool*, int*, std::uint32_t*,
                              std::int64_t*, std::uint64_t*, double*, duration*>;

  explicit command_line(std::string description = {}) : description_(std::move(description)) {}

  /// `name` is a flag such as "--keys", or an argument such as "FILE". An argument is required unless it is
  /// written as "[FILE]". `value` holds the default, and must outlive the call of `parse`.
  template <class T>
  command_line& add(std::string name, T& value, std::string help) {
    own_.push_back({std::move(name), &value, std::move(help)});
    return *this;
  }

  /// Fills in the values. For --help or a mistake it prints a message and ends the process.
  void parse(int argc, const char* const* argv);

  /// Overrides the options that the command line has named.
  void apply_to(options& chosen) const;

  /// Whether --supervise was given, rather than implied by --checkpoint-interval.
  bool has_supervise_flag() const { return parsed_.supervise; }

  /// Whether --quiet was given.
  bool quiet() const { return quiet_; }

 private:
  struct parameter {
    std::string name;
    target value;
    std::string help;
  };

  static std::vector<parameter> standard_flags(options& chosen);

  std::string description_;
  std::vector<parameter> own_;
  /// In the order of `own_`, whatever order they were given in.
  std::string own_arguments_;
  options parsed_;
  /// One per standard flag.
  std::vector<bool> named_;
  bool quiet_ = false;
};

}  // namespace weir
