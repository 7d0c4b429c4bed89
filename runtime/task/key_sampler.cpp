#include "weir/runtime/task/key_sampler.hpp"

#include <algorithm>

#include "weir/runtime/codec/value_writer.hpp"

namespace weir::runtime {

void key_sampler::take_from(const batch& rows, const key_reader& key_at) {
  constexpr std::size_t ring_size = 512;
  constexpr std::size_t longest_text = 80;
  const std::size_t count = key_at ? std::min(wanted_, rows.size()) : 0;
  for (std::size_t i = 0; i < count; ++i, ++taken_, --wanted_) {
    // A fixed stride would see only one key of a periodic stream.
    const std::size_t stride = rows.size() / count;
    shown_key key = key_at(rows, i * stride + mix_bits(taken_) % stride);
    key.text = printable(key.text, longest_text);
    if (samples_.size() < ring_size) samples_.emplace_back();
    samples_[taken_ % ring_size] = std::move(key);
  }
}

void key_sampler::report(route_figures& to) {
  constexpr std::size_t samples_per_report = 32;
  constexpr std::size_t enough_samples = 128;
  wanted_ = samples_per_report;
  to.records = records_;
  if (samples_.size() < enough_samples) return;
  std::vector<key_hash> hashes;
  for (const shown_key& each : samples_) hashes.push_back(each.hash);
  std::ranges::sort(hashes);
  std::ptrdiff_t most = 0;
  for (auto first = hashes.begin(); first != hashes.end();) {
    const auto last = std::upper_bound(first, hashes.end(), *first);
    if (last - first > most) to.top_hash = *first;
    most = std::max(most, last - first);
    first = last;
  }
  to.top_key = std::ranges::find(samples_, to.top_hash, &shown_key::hash)->text;
  to.top_share = static_cast<double>(most) / static_cast<double>(hashes.size());
}

}  // namespace weir::runtime
