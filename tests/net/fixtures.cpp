#include "net/fixtures.hpp"

#include <algorithm>
#include <csignal>
#include <sstream>
#include <thread>

#include <fcntl.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace weir::test {
namespace {

texts joined(texts first, const texts& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

/// Debian keeps the server's programs off the path, in a folder for each version.
std::string postgres_program(const std::string& name) {
  std::error_code ignored;
  for (const auto& version : std::filesystem::directory_iterator("/usr/lib/postgresql", ignored)) {
    if (exists(version.path() / "bin" / name)) return version.path() / "bin" / name;
  }
  return name;
}

}  // namespace

void eventually(const std::function<bool()>& reached) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!reached()) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("the condition did not come true");
    std::this_thread::sleep_for(5ms);
  }
}

texts split_lines(const std::string& text) {
  texts lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

texts sorted(texts items) {
  std::ranges::sort(items);
  return items;
}

void text_log::add(std::string text) {
  const std::scoped_lock lock(mutex_);
  items_.push_back(std::move(text));
}

texts text_log::all() const {
  const std::scoped_lock lock(mutex_);
  return items_;
}

texts text_log::await(std::size_t count) const {
  eventually([&] { return all().size() >= count; });
  return all();
}

bool text_log::mentions(const std::string& part) const {
  return std::ranges::any_of(all(), [&](const std::string& each) { return each.contains(part); });
}

child_process::child_process(const texts& command, const std::string& log) {
  texts words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  // Otherwise it would keep the sockets of this process's servers open.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const int failure = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), command[0]);
}

child_process::~child_process() { end_with(SIGKILL); }

int child_process::wait() {
  int status = 0;
  if (id_ != 0) ::waitpid(std::exchange(id_, 0), &status, 0);
  return status;
}

int child_process::end_with(int signal) {
  if (id_ != 0) ::kill(id_, signal);
  return wait();
}

std::string run_program(const texts& command) {
  const scratch_folder folder;
  const int status = child_process(joined({"timeout", "60"}, command), folder / "log").wait();
  std::string output = read_text(folder / "log");
  if (status != 0) FAIL(command[0] + " failed: " + output);
  return output;
}

void kcat_produce(const mock_kafka& cluster, const std::string& topic, const std::string& lines,
                  const texts& flags) {
  const scratch_folder folder;
  run_program(joined(joined({"kcat", "-P", "-b", cluster.brokers(), "-t", topic}, flags),
                     {"-l", folder.write("messages", lines)}));
}

texts kcat_consume(const mock_kafka& cluster, const std::string& topic, const std::string& format) {
  return split_lines(run_program({"kcat", "-C", "-e", "-q", "-Z", "-b", cluster.brokers(), "-t", topic, "-X",
                                  "fetch.wait.max.ms=5", "-f", format + "\\n"}));
}

postgres_server& postgres_server::shared() {
  static postgres_server server;
  return server;
}

postgres_server::postgres_server() {
  const std::string password = folder_.write("password", "hunter2");
  // The server refuses to run as root.
  if (const passwd* user = ::geteuid() == 0 ? ::getpwnam("nobody") : nullptr) {
    for (const std::string& path : {folder_ / "", password})
      REQUIRE(::chown(path.c_str(), user->pw_uid, user->pw_gid) == 0);
  }
  run_program(command("initdb", {"-D", folder_ / "data", "-U", "tester", "--pwfile", password, "-A", "md5",
                                 "-E", "UTF8", "--locale", "C", "--no-sync"}));
  start();
}

postgres_server::~postgres_server() { stop_abruptly(); }

texts postgres_server::command(const std::string& program, const texts& arguments) const {
  // The server must not outlive a test that crashes.
  texts prefix{"setpriv", "--pdeathsig", "QUIT"};
  if (::geteuid() == 0)
    prefix = joined(prefix, {"--reuid", "nobody", "--regid", "nogroup", "--clear-groups"});
  return joined(joined(prefix, {postgres_program(program)}), arguments);
}

void postgres_server::start() {
  process_.emplace(
      command("postgres", {"-D", folder_ / "data", "-p", std::to_string(port_), "-h", "127.0.0.1", "-k", "",
                           "-F", "-c", "dynamic_shared_memory_type=mmap"}),
      folder_ / "log");
  eventually(
      [&] { return child_process({postgres_program("pg_isready"), "-d", uri()}, "/dev/null").wait() == 0; });
}

void postgres_server::stop_abruptly() {
  if (process_) process_->end_with(SIGQUIT);
}

texts postgres_server::query(const std::string& statement) const {
  return split_lines(run_program(
      {postgres_program("psql"), "-XAtq", "-d", uri() + "?options=-cTimeZone%3DUTC", "-c", statement}));
}

}  // namespace weir::test
