#include "weir/runtime/source/generator_source.hpp"

#include <algorithm>
#include <map>

#include "weir/runtime/codec/codec.hpp"

namespace weir::runtime {
namespace {

constexpr std::uint64_t block_size = 4096;

class generator_source final : public source {
 public:
  generator_source(batch_type type, fill_rows fill, std::uint64_t count, std::uint32_t splits)
      : type_(std::move(type)), fill_(std::move(fill)), count_(count), splits_(splits) {}

  std::vector<std::string> splits() override {
    if (splits_ == 0) throw pipeline_error("a generator needs at least one split");
    std::vector<std::string> ids;
    for (std::uint32_t i = 0; i < splits_; ++i)
      ids.push_back(std::to_string(i) + " of " + std::to_string(splits_));
    return ids;
  }

  std::unique_ptr<split_reader> open(const std::string& split, const split_context& context) override {
    const std::uint64_t first = context.position != nullptr ? context.position->read<std::uint64_t>()
                                                            : std::stoull(split) * block_size;
    const batch_pool& pool = pools_.try_emplace(context.job.instance, type_).first->second;
    return std::make_unique<reader>(*this, pool, first, type_.full_size(context.job.batch_limit));
  }

  std::optional<double> progress() const override {
    return static_cast<double>(reached_.load(std::memory_order_relaxed)) /
           static_cast<double>(std::max<std::uint64_t>(count_, 1));
  }

 private:
  class reader final : public split_reader {
   public:
    reader(generator_source& of, batch_pool pool, std::uint64_t first, std::size_t batch_limit)
        : of_(of), pool_(std::move(pool)), fill_(of.fill_), next_(first), batch_limit_(batch_limit) {}

    batch_ptr poll() override {
      if (finished()) return nullptr;
      const auto count =
          std::min<std::uint64_t>({batch_limit_, block_size - next_ % block_size, of_.count_ - next_});
      batch_ptr rows = pool_.acquire();
      fill_(*rows, next_, count);
      rows->times.append(count, [](std::size_t) { return min_time; });
      if (next_ / block_size % of_.splits_ == 0) of_.reached_.store(next_, std::memory_order_relaxed);
      next_ += count;
      if (next_ % block_size == 0) next_ += (of_.splits_ - 1) * block_size;
      return rows;
    }

    bool finished() const override { return next_ >= of_.count_; }
    void snapshot(byte_writer& out, checkpoint_id /*id*/) override { out.write(next_); }

   private:
    generator_source& of_;
    batch_pool pool_;
    fill_rows fill_;
    std::uint64_t next_;
    std::size_t batch_limit_;
  };

  batch_type type_;
  fill_rows fill_;
  std::uint64_t count_;
  std::uint32_t splits_;
  /// The splits of one instance share a pool, so that they reuse the same warm batches.
  std::map<std::uint32_t, batch_pool> pools_;
  std::atomic<std::uint64_t> reached_ = 0;
};

}  // namespace

std::shared_ptr<source> make_generator_source(batch_type type, fill_rows fill, std::uint64_t count,
                                              std::uint32_t splits) {
  return std::make_shared<generator_source>(std::move(type), std::move(fill), count, splits);
}

}  // namespace weir::runtime
