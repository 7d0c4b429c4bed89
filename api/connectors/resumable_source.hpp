#pragma once

#include "weir/api/streams/nodes.hpp"

namespace weir {
namespace detail {

/// A copy of the user's reader with its position, without their types.
class erased_reader {
 public:
  erased_reader() = default;
  erased_reader(const erased_reader&) = delete;
  erased_reader& operator=(const erased_reader&) = delete;
  virtual ~erased_reader() = default;

  virtual void restore(byte_reader& position) = 0;
  virtual void open(const std::string& split) = 0;
  virtual bool read(runtime::batch& rows) = 0;
  virtual void save(byte_writer& position) const = 0;
  virtual void commit(byte_reader position) = 0;
};

struct reader_factory {
  runtime::batch_type type;
  std::function<std::vector<std::string>()> splits;
  std::function<std::unique_ptr<erased_reader>()> make;
  bool commits = false;
};

std::shared_ptr<runtime::source> make_resumable_source(reader_factory readers);

}  // namespace detail

/// A source of your own that takes part in checkpoints. `Reader` has:
///
///     using record_type = ...;
///     using position = ...;  // Saved in checkpoints; value-initialised at the first start.
///
///     // Emits some records, or none, and moves `at` past them. False at the end of the split.
///     bool read(position& at, weir::collector<record_type>& out);
///
///     // Each of these may be left out.
///     std::vector<std::string> splits() const;  // Ids that stay the same from run to run.
///     void open(const std::string& split, const position& at);
///     void commit(const position& at);  // Nothing before `at` will be read again.
///
/// Each split has its own copy and its own thread, so the calls may block. The job waits for a running call
/// when it ends or rolls back: give up after a short time and emit nothing.
template <class Reader>
class resumable_source {
 public:
  using record_type = typename Reader::record_type;

  explicit resumable_source(Reader reader) : reader_(std::move(reader)) {}

  runtime::node source_node() const {
    runtime::node added = detail::node_for<record_type>(runtime::operator_types::resumable_source);
    const auto splits = [reader = reader_]() -> std::vector<std::string> {
      if constexpr (requires { reader.splits(); }) {
        return reader.splits();
      } else {
        return {"all"};
      }
    };
    const auto make = [reader = reader_] { return std::make_unique<typed_reader>(reader); };
    added.reads = detail::make_resumable_source({added.outputs.front().type, splits, make, commits});
    added.state = {"", [] {
                     return schema{runtime::state_layouts::source_position,
                                   {runtime::schema_of<position>("position")}};
                   }};
    return added;
  }

 private:
  using position = typename Reader::position;
  static constexpr bool commits = requires(Reader reader, const position at) { reader.commit(at); };
  static_assert(
      requires(Reader reader, position at, collector<record_type> out) { bool{reader.read(at, out)}; },
      "a reader needs bool read(position&, weir::collector<record_type>&)");

  class typed_reader final : public detail::erased_reader {
   public:
    explicit typed_reader(Reader reader) : own_(std::move(reader)) {}

    void restore(byte_reader& stored) override { stored.read(at_); }
    void save(byte_writer& stored) const override { stored.write(at_); }

    void open(const std::string& split) override {
      if constexpr (requires { own_.open(split, at_); }) own_.open(split, at_);
    }

    bool read(runtime::batch& rows) override {
      collector<record_type> out(rows, runtime::min_time);
      return own_.read(at_, out);
    }

    void commit(byte_reader stored) override {
      if constexpr (commits) own_.commit(stored.read<position>());
    }

   private:
    Reader own_;
    position at_{};
  };

  Reader reader_;
};

template <class Reader>
resumable_source<Reader> resumable(Reader reader) {
  return resumable_source<Reader>(std::move(reader));
}

}  // namespace weir
