#include "weir/runtime/postgres/change_writer.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

/// The values of a write_statement's parameters.
class change_parameters {
 public:
  change_parameters(std::span<const std::string_view> lines, bool is_upsert) {
    for (const char tag : {write_line_tag, delete_line_tag}) {
      std::string rows = "[";
      std::vector<std::ptrdiff_t> indexes;
      for (const auto& [index, line] : std::views::enumerate(lines)) {
        if (line.front() != tag) continue;
        rows.append(indexes.empty() ? "" : ",").append(line.substr(1));
        indexes.push_back(index);
      }
      values_.push_back(std::move(rows) + ']');
      if (!is_upsert) break;
      values_.push_back(fmt::format("{{{}}}", fmt::join(indexes, ",")));
    }
  }

  std::vector<const char*> get_pointers() const {
    return {std::from_range,
            values_ | std::views::transform([](const auto& value) { return value.c_str(); })};
  }

 private:
  std::vector<std::string> values_;
};

}  // namespace

void change_writer::write_chunks(std::span<const chunk> chunks) {
  constexpr std::size_t statement_bytes = std::size_t{1} << 20U;
  std::vector<std::string_view> lines;
  std::size_t written_count = 0;
  std::size_t unwritten_bytes = 0;
  for (std::string_view rest : chunks) {
    while (!rest.empty()) {
      unwritten_bytes += lines.emplace_back(first_line(rest)).size();
      rest.remove_prefix(lines.back().size());
      if (unwritten_bytes < statement_bytes) continue;
      write_lines(line_span(lines).subspan(std::exchange(written_count, lines.size())));
      unwritten_bytes = 0;
    }
  }
  if (written_count < lines.size()) write_lines(line_span(lines).subspan(written_count));
  if (conflicts_.empty()) return;
  drop_superseded_conflicts(lines);
  retry_conflicts();
}

/// If the server refuses the lines, it is given each half in turn, down to the rows at fault.
void change_writer::write_lines(line_span lines) {
  session_.split_until_complete(lines, "sink.max-retries", [this](line_span part) {
    try {
      return run_statement(part);
    } catch (const row_refusal& refusal) {
      if (part.size() == 1 && refusal.is_conflict && is_upsert())
        return conflicts_.push_back({part.front(), refusal.what()});
      if (part.size() == 1) return reject_line(part.front(), refusal.what());
    }
    write_lines(part.first(part.size() / 2));
    write_lines(part.subspan(part.size() / 2));
  });
}

void change_writer::run_statement(line_span lines) {
  const change_parameters parameters(lines, is_upsert());
  const auto roll_back = [this] { session_.run_pipeline({{"ROLLBACK TO changes"}, {"RELEASE changes"}}); };
  try {
    session_.run_pipeline(
        {{"SAVEPOINT changes"}, {statement_.text, parameters.get_pointers()}, {"RELEASE changes"}});
  } catch (const row_refusal&) {
    roll_back();
    throw;
  } catch (const statement_canceled&) {
    roll_back();
    throw;
  }
}

/// A retry must not overwrite a later change to its key. Only the server knows which keys are equal.
void change_writer::drop_superseded_conflicts(line_span lines) {
  const auto precedes_conflicts = [&](std::string_view line) {
    return line.data() != conflicts_.front().line.data();
  };
  const auto is_accepted = [&](std::string_view line) { return !rejected_lines_.contains(line.data()); };
  const std::vector<std::string_view> candidates(
      std::from_range, lines | std::views::drop_while(precedes_conflicts) | std::views::filter(is_accepted));
  const change_parameters parameters(candidates, true);
  std::set<const char*> last_changes;
  for (const auto& row :
       session_.run_without_timeout(statement_.last_changes_query, parameters.get_pointers()))
    last_changes.insert(candidates.at(std::stoull(row[0])).data());
  std::erase_if(conflicts_, [&](const conflict& each) { return !last_changes.contains(each.line.data()); });
}

void change_writer::retry_conflicts() {
  // The keys differ, so any order is valid. Reversing it in each pass resolves a chain in either direction.
  for (std::size_t previous_count = 0; !conflicts_.empty() && conflicts_.size() != previous_count;) {
    const std::vector<std::string_view> lines(
        std::from_range, conflicts_ | std::views::reverse | std::views::transform(&conflict::line));
    previous_count = std::exchange(conflicts_, {}).size();
    write_lines(lines);
  }
  for (const conflict& each : conflicts_) reject_line(each.line, each.cause);
}

void change_writer::reject_line(std::string_view line, const std::string& cause) {
  reject_(cause, without_line_ending(line.substr(1)));
  rejected_lines_.insert(line.data());
}

}  // namespace weir::runtime
