#include <fstream>
#include <iostream>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "weir/api/command/runner.hpp"
#include "weir/api/command/shell.hpp"
#include "weir/api/job/console.hpp"
#include "weir/api/sql/limits.hpp"
#include "weir/runtime/storage/operations.hpp"

namespace weir::command {
namespace {

constexpr int usage_status = 2;
constexpr const char* usage = R"(Weir: event-time stream processing.

Usage:
  weir sql FILE             Run a Flink SQL script
  weir sql -e 'TEXT'        Run the statements in TEXT
  weir sql                  Start a shell, or run the script on standard input
  weir sql --help           List all flags
  weir savepoint DIR NAME   Take a savepoint of the job whose checkpoint directory is DIR
  weir checkpoint PATH      List what a checkpoint directory or a savepoint holds
  weir --version
)";

/// Reads just past the limit on a script's size, so that the parser refuses an endless input.
std::string read_text(std::istream& in, const std::string& name) {
  std::string text;
  std::array<char, 16384> block{};
  while (in && text.size() <= sql::limits::script_bytes) {
    text.append(block.data(), static_cast<std::size_t>(in.read(block.data(), block.size()).gcount()));
  }
  if (!in && !in.eof())
    throw error(fmt::format("cannot read '{}': {}", name, std::generic_category().message(errno)));
  return text;
}

sql::script read_script(const std::string& path) {
  if (path == "-") return {"stdin", read_text(std::cin, "standard input")};
  std::ifstream file(path, std::ios::binary);
  return {path, read_text(file, path)};
}

int run_sql(int argc, const char* const* argv) {
  std::string file;
  std::string text;
  std::string init;
  std::string format;
  display shown;
  command_line flags("Runs Flink SQL. Results go to standard output, and all else to standard error.");
  flags.add("[FILE]", file, "The script; without one, a shell or standard input")
      .add("-e,--execute", text, "Run these statements, after FILE if there is one")
      .add("-i,--init", init, "Run this script first, such as the tables for a shell")
      .add("--format", format, "table, csv or json; by default table on a terminal and csv in a pipe")
      .add("--changelog", shown.changelog,
           "Show each row's kind (+I, -U, +U, -D), even if all are insertions");
  flags.parse(argc, argv);

  if (format.empty()) format = ::isatty(STDOUT_FILENO) == 1 ? "table" : "csv";
  if (format != "table" && format != "csv" && format != "json") {
    fmt::print(stderr, "--format: '{}' is not table, csv or json\n", runtime::printable(format));
    return usage_status;
  }
  using runtime::result_form;
  shown.form = format == "table" ? result_form::table
               : format == "csv" ? result_form::csv
                                 : result_form::json;

  const bool has_script = !file.empty() || !text.empty();
  const bool interactive = !has_script && ::isatty(STDIN_FILENO) == 1;
  std::vector<sql::script> scripts;
  if (!init.empty()) scripts.push_back(read_script(init));
  if (!file.empty() || (!has_script && !interactive))
    scripts.push_back(read_script(file.empty() ? "-" : file));
  if (!text.empty()) scripts.push_back({"-e", text});

  if (interactive) prepare_shell();
  runner session(flags, shown, interactive);
  const int status = session.run(std::move(scripts));
  if (interactive && !session.get_jobs().is_interrupted()) return run_shell(session);
  session.get_jobs().wait_for_all();
  return std::max(status, session.get_jobs().get_exit_status());
}

int explain_usage() {
  std::fputs(usage, stderr);
  return usage_status;
}

int run_savepoint(int argc, const char* const* argv) {
  if (argc != 3) return explain_usage();
  fmt::print("{}\n", runtime::request_savepoint(argv[1], argv[2]).native());
  return 0;
}

int run_checkpoint(int argc, const char* const* argv) {
  if (argc != 2 || argv[1][0] == '-') return explain_usage();
  fmt::print("{}", runtime::describe_checkpoint(argv[1]));
  return 0;
}

/// Otherwise a file of the job takes the number of a closed stream, and receives its output.
void reserve_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // The opposite mode keeps each read or write an error.
    if (::fcntl(number, F_GETFD) < 0) ::open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

int run(int argc, char** argv) {
  reserve_standard_descriptors();
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "sql") {
    std::vector<const char*> arguments(argv + 1, argv + argc);
    arguments[0] = "weir sql";
    return run_sql(argc - 1, arguments.data());
  }
  if (first == "savepoint") return run_savepoint(argc - 1, argv + 1);
  if (first == "checkpoint") return run_checkpoint(argc - 1, argv + 1);
  const bool asked = first == "--version" || first == "--help" || first == "-h" || first == "help";
  std::fputs(first == "--version" ? "weir " WEIR_VERSION "\n" : usage, asked ? stdout : stderr);
  return asked ? 0 : usage_status;
}

}  // namespace
}  // namespace weir::command

int main(int argc, char** argv) {
  try {
    return weir::command::run(argc, argv);
  } catch (const std::exception& failure) {
    weir::detail::print_message(std::string("error: ") + failure.what());
    return 1;
  }
}
