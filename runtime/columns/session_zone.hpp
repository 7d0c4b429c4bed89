#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace weir::runtime {

/// A SQL session's time zone. Cheap to copy, and safe to share between threads.
class session_zone {
 public:
  /// UTC.
  session_zone() = default;
  /// From a name such as "Europe/Berlin", "UTC", "GMT+08:00" or "-05:00". Throws value_error.
  explicit session_zone(std::string_view name);

  const std::string& name() const { return name_; }
  /// The name in the time zone database, such as "Asia/Tokyo" for "JST". Empty for a fixed offset.
  std::string get_database_name() const;

  /// The seconds that the clock is ahead of UTC at an instant, given in seconds since 1970.
  std::int64_t offset_at_instant(std::int64_t seconds) const;
  /// The same for a reading of the clock. One that is skipped or repeated has the offset before the change.
  std::int64_t offset_at_local(std::int64_t seconds) const;
  /// The same, but a repeated reading has the offset after the change.
  std::int64_t get_later_offset_at_local(std::int64_t seconds) const;

 private:
  struct rules;
  std::string name_ = "UTC";
  std::int64_t fixed_offset_ = 0;
  std::shared_ptr<const rules> rules_;
};

}  // namespace weir::runtime
