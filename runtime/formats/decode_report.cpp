#include "weir/runtime/formats/decode_report.hpp"

#include <algorithm>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/operator/counters.hpp"

namespace weir::runtime {

bool notice_filter::claim_notice(notice_kind kind, const std::string& field) {
  const std::scoped_lock lock(mutex_);
  return shown_.emplace(kind, field).second;
}

bool decode_report::has_notice(notice_kind kind, std::string_view field) const {
  return std::ranges::any_of(notices,
                             [&](const notice& each) { return each.kind == kind && each.field == field; });
}

void decode_report::publish(counters& to, notice_filter& filter, std::string_view input,
                            const std::function<void(const std::string&)>& notify) const {
  to.leave_out(left_out::invalid_value, counts.invalid_value_count);
  to.leave_out(left_out::malformed, counts.skipped_record_count);
  for (const notice& each : notices) {
    if (filter.claim_notice(each.kind, each.field)) notify(printable(input) + ": " + each.text);
  }
}

}  // namespace weir::runtime
