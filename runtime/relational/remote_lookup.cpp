#include "weir/runtime/relational/remote_lookup.hpp"

#include <map>

#include "weir/runtime/async/async_operator.hpp"
#include "weir/runtime/columns/row_packer.hpp"
#include "weir/runtime/io/thread_pool.hpp"
#include "weir/runtime/relational/pair_maker.hpp"

namespace weir::runtime::relational {
namespace {

/// Left rows with equal keys share theirs.
using right_rows = std::shared_ptr<const std::vector<packed_row>>;

/// All the rows that come while the table answers one question go into the next.
class remote_lookup_join final : public async_operator<keyed_row, right_rows> {
 public:
  remote_lookup_join(operator_context& context, const joining& how, remote_lookup table)
      : async_operator(context, table.calls, sql_tick),
        pairs_(how),
        table_(std::move(table)),
        client_(table_.connect(context.job)),
        columns_(table_.columns.begin(), table_.columns.end()) {
    if (table_.filter) filter_.emplace(table_.filter);
  }

  remote_lookup_join(const remote_lookup_join&) = delete;
  remote_lookup_join& operator=(const remote_lookup_join&) = delete;
  ~remote_lookup_join() override { client_->stop(); }

 private:
  keyed_row request_for(input& in, std::size_t row) override {
    return take_record(in, as_records<keyed_row>(*in.rows).records[row]);
  }

  void start(std::vector<attempt> attempts) override {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty()) worker_.post([this, now = context().now] { answer_waiting(now); });
    for (attempt& each : attempts) waiting_[std::move(each.request.key)].push_back(std::move(each.answer));
  }

  void emit(keyed_row& left, right_rows& rights, ticks time) override {
    collector<change> to(out().main(), time);
    pairs_.now = context().now;
    pairs_.emit_looked_up(left, *rights, to);
  }

  void answer_waiting(ticks now) {
    std::unique_lock lock(mutex_);
    const auto asked = std::exchange(waiting_, {});
    lock.unlock();
    try {
      column_batch keys(table_.keys);
      for (const auto& entry : asked) keys.push_packed(min_time, row_kind::insert, entry.first);
      std::vector<std::vector<packed_row>> found = fetch(keys, {now});
      auto next = found.begin();
      for (const auto& entry : asked) {
        const right_rows rights = std::make_shared<const std::vector<packed_row>>(std::move(*next++));
        for (const reply<right_rows>& answer : entry.second) answer(rights);
      }
    } catch (...) {
      answers()->break_with(std::current_exception());
    }
  }

  std::vector<std::vector<packed_row>> fetch(const column_batch& keys, const evaluation_context& moment) {
    column_batch rows(table_.fetched);
    const std::vector<std::size_t> key_of = client_->find(keys, rows);
    const selection kept = filter_ ? filter_->select(rows, moment) : all_rows(rows.size());
    std::vector<const column*> values;
    for (evaluator& each : columns_) values.push_back(&each.evaluate(rows, kept, moment));
    row_packer packer;
    packer.reset(values);
    std::vector<std::vector<packed_row>> found(keys.size());
    for (std::size_t i = 0; i < kept.size(); ++i) found[key_of[kept[i]]].push_back(packer.row(i));
    return found;
  }

  pair_maker pairs_;
  const remote_lookup table_;
  std::unique_ptr<lookup_client> client_;
  /// These two belong to the worker.
  std::optional<evaluator> filter_;
  std::vector<evaluator> columns_;

  std::mutex mutex_;
  std::map<packed_key, std::vector<reply<right_rows>>> waiting_;
  /// Last, so that its thread ends first.
  thread_pool worker_{1};
};

}  // namespace

node remote_lookup_node(const joining& how, const remote_lookup& table) {
  node made = make_node<remote_lookup_join>(operator_types::sql_lookup_join, record_batch<change>::type(),
                                            how, table);
  made.state = {{}, [] { return index_all_fields(remote_lookup_join::describe()); }};
  made.mistake = find_mistake(table.calls);
  made.replayable = false;
  return made;
}

}  // namespace weir::runtime::relational
