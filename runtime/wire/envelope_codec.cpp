#include "weir/runtime/wire/envelope_codec.hpp"

#include <algorithm>

#include "weir/runtime/codec/codec.hpp"

namespace weir::runtime {
namespace {

/// The times in a batch lie close together, so they mostly travel as 32-bit distances from the least.
enum class time_form : std::uint8_t { equal, near, far };

/// Only one user call that emits without end could fill such a batch; its times travel one by one.
constexpr std::size_t max_equal_times = std::size_t{1} << 20U;

thread_local buffer<std::uint32_t> distances;

void require(bool sound) {
  if (!sound) throw error("the batch is malformed");
}

void write_times(byte_writer& out, const buffer<ticks>& times) {
  ticks least = times.empty() ? 0 : times[0];
  ticks greatest = least;
  for (const ticks time : times) {
    least = std::min(least, time);
    greatest = std::max(greatest, time);
  }
  if (least == greatest && times.size() <= max_equal_times) {
    out.write(time_form::equal, least, times.size());
  } else if (saturating_subtract(greatest, least) <= std::numeric_limits<std::uint32_t>::max()) {
    distances.clear();
    distances.append(times.size(), [from = times.data(), least](std::size_t i) {
      return static_cast<std::uint32_t>(from[i] - least);
    });
    out.write(time_form::near, least);
    out.write_array(distances);
  } else {
    out.write(time_form::far);
    out.write_array(times);
  }
}

void read_times(byte_reader& in, buffer<ticks>& times) {
  const auto form = in.read<time_form>();
  if (form == time_form::far) return in.read_array(times);
  const auto least = in.read<ticks>();
  if (form == time_form::equal) {
    const auto count = in.read<std::size_t>();
    require(count <= max_equal_times);
    return times.append(count, [least](std::size_t) { return least; });
  }
  in.read_array(distances);
  times.append(distances.size(), [from = distances.data(), start = static_cast<std::uint64_t>(least)](
                                     std::size_t i) { return static_cast<ticks>(start + from[i]); });
}

}  // namespace

void write_envelope(byte_writer& out, const envelope& sent) {
  out.write(sent.what, sent.checkpoint, sent.ends_turn, sent.sequence, sent.rows != nullptr);
  if (!sent.rows) return;
  const batch& rows = *sent.rows;
  write_times(out, rows.times);
  out.write_array(rows.hashes);
  out.write_size(rows.marks.size());
  for (const mark& each : rows.marks) {
    out.write_size(each.position);
    out.write(each.time);
  }
  out.write_size(rows.trail.size());
  for (const auto& times : rows.trail) out.write(*times);
  rows.pack_rows(out);
}

envelope read_envelope(byte_reader& in, const batch_pool& pool) {
  envelope arrived;
  in.read(arrived.what, arrived.checkpoint, arrived.ends_turn, arrived.sequence);
  const bool has_rows = in.read<bool>();
  require(arrived.what <= envelope::kind::end && has_rows == (arrived.what == envelope::kind::rows));
  if (!has_rows) return arrived;
  arrived.rows = pool.acquire();
  batch& rows = *arrived.rows;
  read_times(in, rows.times);
  in.read_array(rows.hashes);
  for (auto left = in.read_size(); left > 0; --left) rows.marks.push_back({in.read_size(), in.read<ticks>()});
  for (auto left = in.read_size(); left > 0; --left)
    rows.trail.push_back(std::make_shared<const std::vector<ticks>>(in.read<std::vector<ticks>>()));
  require((rows.hashes.empty() || rows.hashes.size() == rows.size()) &&
          std::ranges::is_sorted(rows.marks, {}, &mark::position) &&
          (rows.marks.empty() || rows.marks.back().position <= rows.size()));
  rows.unpack_rows(in);
  if (!in.at_end()) throw error("the codec of its records reads less than it writes");
  return arrived;
}

}  // namespace weir::runtime
