#include "weir/runtime/operator/outbox.hpp"

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

outbox::outbox(const std::vector<port>& ports, std::size_t batch_limit, const std::atomic<bool>* cancelled) {
  static constexpr std::atomic<bool> never_cancelled = false;
  cancelled_ = cancelled != nullptr ? cancelled : &never_cancelled;
  for (const port& declared : ports) {
    const batch_pool pool(declared.type);
    slots_.push_back({&declared, pool, declared.type.full_size(batch_limit), pool.acquire()});
  }
}

batch* outbox::side(std::string_view name, type_id row_type) {
  for (std::size_t i = 1; i < slots_.size(); ++i) {
    if (slots_[i].declared->name != name) continue;
    if (slots_[i].declared->type.row_type != row_type) {
      throw error("side output '" + std::string(name) + "' is written and read as different types");
    }
    return slots_[i].open.get();
  }
  return nullptr;
}

void outbox::throw_if_cancelled() const {
  if (cancelled_->load(std::memory_order_relaxed)) throw error("the job was cancelled");
}

batch_ptr outbox::take(std::size_t port) {
  slot& chosen = slots_[port];
  return chosen.open->blank() ? nullptr : std::exchange(chosen.open, chosen.pool.acquire());
}

}  // namespace weir::runtime
