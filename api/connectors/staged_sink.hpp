#pragma once

#include <deque>

#include "weir/api/streams/nodes.hpp"

namespace weir {

/// No two transactions with different contents have the same id, in any run of any job.
struct transaction_id {
  /// New each time that the sink starts or restarts.
  std::string writer;
  /// Counts from 1 for each writer, in the order of the commits.
  std::uint64_t number = 0;

  std::string text() const { return writer + "-" + std::to_string(number); }
};
WEIR_RECORD(transaction_id, writer, number)

namespace detail {

/// The user's writer with its transactions, without their types.
class erased_writer {
 public:
  erased_writer() = default;
  erased_writer(const erased_writer&) = delete;
  erased_writer& operator=(const erased_writer&) = delete;
  virtual ~erased_writer() = default;

  virtual void restore(byte_reader& in) = 0;
  /// Also commits what was restored.
  virtual void open() = 0;
  virtual void write(const runtime::batch& rows) = 0;
  /// Ends the open transaction, which is to be committed with `checkpoint`.
  virtual void prepare(transaction_id id, runtime::checkpoint_id checkpoint) = 0;
  virtual void snapshot(byte_writer& out) const = 0;
  virtual void commit(runtime::checkpoint_id checkpoint) = 0;
};

/// The node lacks its input and its state's description.
runtime::node staged_sink_node(std::function<std::unique_ptr<erased_writer>()> make, std::size_t full_size);

}  // namespace detail

/// A sink of your own that stages records and publishes them once a checkpoint covers them. `Writer` has:
///
///     using transaction = ...;  // Saved in checkpoints: the staged records, or where they are.
///
///     void write(const Record& record, transaction& staged);
///     // Publishes. After a crash it can come again with the same id, and must then do nothing.
///     void commit(const transaction& staged, const weir::transaction_id& id);
///
///     // Each of these may be left out.
///     void open();
///     void prepare(transaction& staged, const weir::transaction_id& id);  // Makes what is staged durable.
///     void discard_staged();  // After each start: all that is still staged will never be committed.
///
/// One copy runs at a time, on a thread of its own, so the calls may block.
template <class Writer>
class staged_sink {
 public:
  explicit staged_sink(Writer writer) : writer_(std::move(writer)) {}

  /// A transaction with this many records asks for a checkpoint rather than wait for the next.
  staged_sink full_at(std::size_t records) const {
    staged_sink changed = *this;
    changed.full_size_ = records;
    return changed;
  }

  template <class T>
  runtime::node sink_node() const {
    static_assert(
        requires(Writer writer, const T& record, transaction staged) {
          writer.write(record, staged);
          writer.commit(staged, transaction_id());
        },
        "a writer needs write(const Record&, transaction&) and commit(const transaction&, const "
        "weir::transaction_id&)");
    runtime::node added = detail::staged_sink_node(
        [writer = writer_] { return std::make_unique<typed_writer<T>>(writer); }, full_size_);
    added.state = {"", [] {
                     return schema{runtime::state_layouts::staged_transactions,
                                   {runtime::schema_of<transaction>("transaction")}};
                   }};
    return added;
  }

 private:
  using transaction = typename Writer::transaction;

  template <class T>
  class typed_writer final : public detail::erased_writer {
   public:
    explicit typed_writer(Writer writer) : own_(std::move(writer)) {}

    void restore(byte_reader& in) override { in.read(prepared_); }
    void snapshot(byte_writer& out) const override { out.write(prepared_); }

    void open() override {
      if constexpr (requires { own_.open(); }) own_.open();
      commit(runtime::end_of_job);
      if constexpr (requires { own_.discard_staged(); }) own_.discard_staged();
    }

    void write(const runtime::batch& rows) override {
      for (const T& record : runtime::as_records<T>(rows).records) own_.write(record, open_);
    }

    void prepare(transaction_id id, runtime::checkpoint_id checkpoint) override {
      if constexpr (requires { own_.prepare(open_, id); }) own_.prepare(open_, id);
      prepared_.emplace_back(checkpoint, std::move(id), std::exchange(open_, transaction()));
    }

    void commit(runtime::checkpoint_id checkpoint) override {
      for (; !prepared_.empty() && std::get<0>(prepared_.front()) <= checkpoint; prepared_.pop_front())
        own_.commit(std::get<2>(prepared_.front()), std::get<1>(prepared_.front()));
    }

   private:
    Writer own_;
    transaction open_{};
    std::deque<std::tuple<runtime::checkpoint_id, transaction_id, transaction>> prepared_;
  };

  Writer writer_;
  std::size_t full_size_ = std::size_t{1} << 18U;
};

template <class Writer>
staged_sink<Writer> staged(Writer writer) {
  return staged_sink<Writer>(std::move(writer));
}

}  // namespace weir
