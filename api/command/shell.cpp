#include "weir/api/command/shell.hpp"

#include <algorithm>
#include <charconv>
#include <clocale>

#include <fmt/core.h>
#include <histedit.h>
#include <unistd.h>

#include "weir/api/sql/syntax/lexer.hpp"
#include "weir/api/sql/syntax/secrets.hpp"

namespace weir::command {
namespace {

constexpr const char* greeting =
    "End each statement with a semicolon. HELP lists them, Ctrl-C stops a query and Ctrl-D leaves.\n";
constexpr const char* help =
    R"(  CREATE TABLE name (columns) WITH ('connector' = 'filesystem', 'path' = '...', 'format' = 'csv');
  CREATE VIEW name AS query;        DROP TABLE name;        DROP VIEW name;
  SELECT ...;                       INSERT INTO name query; EXPLAIN query;
  SHOW TABLES;                      SHOW FUNCTIONS;         DESCRIBE name;
  SET 'key' = 'value';              RESET;                  QUIT;
  SHOW JOBS;                        STOP JOB 'id';
)";

/// A terminal's line editor, which handles the events of the session's jobs while it waits for a key.
class line_editor {
 public:
  explicit line_editor(runner& session) : session_(session) {
    if (const char* home = std::getenv("HOME"))
      history_path_ = std::string(home) + "/.weir_history";  // NOLINT(concurrency-mt-unsafe)
    constexpr int remembered = 1000;
    history(history_, &event_, H_SETSIZE, remembered);
    history(history_, &event_, H_SETUNIQUE, 1);
    history(history_, &event_, H_LOAD, history_path_.c_str());
    el_set(editor_, EL_CLIENTDATA, this);
    el_set(editor_, EL_EDITOR, "emacs");
    el_set(editor_, EL_SIGNAL, 1);
    el_set(editor_, EL_PROMPT, &prompt);
    el_set(editor_, EL_GETCFN, &read_character);
    el_set(editor_, EL_HIST, history, history_);
    el_set(editor_, EL_ADDFN, "complete", "Complete a name", &complete);
    el_set(editor_, EL_BIND, "^I", "complete", nullptr);
    el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_source(editor_, nullptr);
  }
  line_editor(const line_editor&) = delete;
  line_editor& operator=(const line_editor&) = delete;
  ~line_editor() {
    el_end(editor_);
    history_end(history_);
  }

  /// Lines up to the end of a statement. Empty after Ctrl-C, and none at the end of the input.
  std::optional<std::string> read() {
    for (text_.clear(); text_.empty() || !(sql::is_complete(text_) || !bare_word().empty());) {
      int length = 0;
      const char* const line = el_gets(editor_, &length);
      if (line == nullptr) {
        std::fputc('\n', stderr);
        return length < 0 && errno == EINTR ? std::optional(text_ = "") : std::nullopt;
      }
      text_ += line;
    }
    text_.erase(text_.find_last_not_of(" \n") + 1);
    if (!text_.empty()) {
      history(history_, &event_, H_ENTER, sql::without_secrets(text_).c_str());
      history(history_, &event_, H_SAVE, history_path_.c_str());
    }
    return text_;
  }

  /// The shell's own command, if that is all that has been typed.
  std::string bare_word() const {
    std::string word = sql::ascii_upper(text_);
    std::erase_if(word, [](char c) { return c == ' ' || c == '\n' || c == ';'; });
    return word == "QUIT" || word == "EXIT" || word == "HELP" ? word : "";
  }

 private:
  static line_editor& owner_of(EditLine* editor) {
    void* owner = nullptr;
    el_get(editor, EL_CLIENTDATA, &owner);
    return *static_cast<line_editor*>(owner);
  }

  static const char* prompt(EditLine* editor) { return owner_of(editor).text_.empty() ? "weir> " : "  ... "; }

  /// A signal may be delivered to any thread, so it cannot be relied on to interrupt libedit's own read.
  static int read_character(EditLine* editor, wchar_t* character) {
    if (!owner_of(editor).session_.get_jobs().wait_for_input(STDIN_FILENO)) {
      errno = EINTR;
      return -1;
    }
    el_set(editor, EL_GETCFN, el_rfunc_t{});
    const int result = el_wgetc(editor, character);
    el_set(editor, EL_GETCFN, &read_character);
    return result;
  }

  /// Adds what all the names that start with the word before the cursor have in common.
  static unsigned char complete(EditLine* editor, int /*key*/) {
    const LineInfo* const line = el_line(editor);
    const std::string_view before(line->buffer, line->cursor);
    const std::string_view word = before.substr(before.find_last_of(" \n(,.`=<>+-*/") + 1);
    // A tab in pasted text is indentation.
    if (word.empty()) return el_insertstr(editor, "  "), CC_REFRESH;
    std::optional<std::string> common;
    for (const std::string& name : owner_of(editor).session_.known_names()) {
      if (!name.starts_with(word)) continue;
      common = common.value_or(name);
      common->erase(std::mismatch(common->begin(), common->end(), name.begin(), name.end()).first,
                    common->end());
    }
    return common && el_insertstr(editor, common->c_str() + word.size()) == 0 ? CC_REFRESH : CC_REFRESH_BEEP;
  }

  runner& session_;
  EditLine* editor_ = el_init("weir", stdin, stderr, stderr);
  History* history_ = history_init();
  HistEvent event_{};
  std::string history_path_;
  std::string text_;
};

/// Runs SHOW JOBS or STOP JOB 'id'. Returns false for any other text.
bool run_job_command(const std::string& text, runner& session) {
  std::string compact = sql::ascii_upper(text);
  std::erase_if(compact, [](char c) { return std::string_view(" \t\n;'").contains(c); });
  detail::job_group& jobs = session.get_jobs();
  if (compact == "SHOWJOBS") {
    for (const std::size_t id : jobs.list_running_ids())
      fmt::print("{}  {}\n", id, session.get_job_title(id));
    std::fflush(stdout);
    return true;
  }
  std::size_t id = 0;
  constexpr std::string_view stop_job = "STOPJOB";
  const char* const end = compact.data() + compact.size();
  if (!compact.starts_with(stop_job) || std::from_chars(compact.data() + stop_job.size(), end, id).ptr != end)
    return false;
  if (std::ranges::contains(jobs.list_running_ids(), id)) {
    jobs.stop(id);
  } else {
    jobs.report_error(fmt::format("job {} is not running; SHOW JOBS lists those that are", id));
  }
  return true;
}

}  // namespace

void prepare_shell() {
  std::setlocale(LC_CTYPE, "");  // NOLINT(concurrency-mt-unsafe): no job is running.
}

int run_shell(runner& session) {
  std::fputs(greeting, stderr);
  detail::job_group& jobs = session.get_jobs();
  jobs.set_mode(detail::job_group::mode::shell);
  line_editor editor(session);
  for (jobs.reset_outcome(); !jobs.is_terminated(); jobs.reset_outcome()) {
    const std::optional<std::string> text = editor.read();
    jobs.reset_outcome();
    const std::string word = editor.bare_word();
    if (!text || jobs.is_terminated() || word == "QUIT" || word == "EXIT") break;
    if (word == "HELP") {
      std::fputs(help, stderr);
    } else if (!run_job_command(*text, session)) {
      session.run({{"input", *text}});
    }
  }
  // The jobs run in this process, so they end with it.
  jobs.set_mode(detail::job_group::mode::script);
  jobs.stop_all();
  return jobs.is_terminated() || jobs.has_failed() ? jobs.get_exit_status(true) : 0;
}

}  // namespace weir::command
