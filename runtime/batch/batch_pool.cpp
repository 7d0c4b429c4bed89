#include "weir/runtime/batch/batch_pool.hpp"

#include <algorithm>

#include <boost/lockfree/stack.hpp>

namespace weir::runtime {

std::size_t batch_type::full_size(std::size_t limit) const {
  constexpr std::size_t target_bytes = std::size_t{256} << 10U;
  return std::clamp<std::size_t>(target_bytes / row_bytes, 1, limit);
}

struct batch_pool::shelf {
  static constexpr std::size_t max_spares = 256;
  /// A batch that one user call blew up is not worth keeping.
  static constexpr std::size_t max_spare_rows = std::size_t{1} << 16U;

  explicit shelf(const batch_type& type) : make(type.make) {}
  shelf(const shelf&) = delete;
  shelf& operator=(const shelf&) = delete;
  ~shelf() { spares.consume_all(std::default_delete<batch>()); }

  batch* take() {
    batch* spare = nullptr;
    return spares.pop(spare) ? spare : make().release();
  }

  void put(batch* used) {
    used->clear();
    if (used->times.capacity() > max_spare_rows || !spares.push(used)) delete used;
  }

  std::function<std::unique_ptr<batch>()> make;
  /// All shards give batches back, and none should wait for another.
  boost::lockfree::stack<batch*, boost::lockfree::capacity<max_spares>> spares;
};

batch_pool::batch_pool(const batch_type& type) : shelf_(std::make_shared<shelf>(type)) {}

batch_ptr batch_pool::acquire() const {
  return {shelf_->take(), [home = shelf_](batch* used) { home->put(used); }};
}

}  // namespace weir::runtime
