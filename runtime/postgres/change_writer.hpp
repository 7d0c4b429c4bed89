#pragma once

#include <set>

#include "weir/runtime/postgres/write_statement.hpp"

namespace weir::runtime {

/// The first byte of a line in a chunk. The row follows as JSON. Checkpoints hold these bytes.
inline constexpr char delete_line_tag = 't';
inline constexpr char write_line_tag = 'f';

/// Writes the changes of one transaction, with as many in each statement as the server accepts.
///
/// Parallel operators keep only the order of each key's changes, so a row may arrive before the change to
/// another row that makes it valid, as when it takes over a unique value. An upsert that conflicts is
/// therefore retried after all other changes, and is rejected only if it still conflicts then.
class change_writer {
 public:
  change_writer(postgres_session& session, const write_statement& statement,
                const destination::rejection_handler& reject)
      : session_(session), statement_(statement), reject_(reject) {}

  void write_chunks(std::span<const chunk> chunks);

 private:
  using line_span = std::span<const std::string_view>;

  struct conflict {
    std::string_view line;
    std::string cause;
  };

  bool is_upsert() const { return !statement_.last_changes_query.empty(); }
  void write_lines(line_span lines);
  void run_statement(line_span lines);
  void drop_superseded_conflicts(line_span lines);
  void retry_conflicts();
  void reject_line(std::string_view line, const std::string& cause);

  postgres_session& session_;
  const write_statement& statement_;
  const destination::rejection_handler& reject_;
  std::vector<conflict> conflicts_;
  /// A line is identified by its address.
  std::set<const char*> rejected_lines_;
};

}  // namespace weir::runtime
