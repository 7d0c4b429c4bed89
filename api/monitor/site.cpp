#include "weir/api/monitor/site.hpp"

#include <algorithm>

#include <boost/describe/enum_to_string.hpp>

namespace weir::monitor {
namespace {

struct page_file {
  std::string_view name;
  std::string_view text;
};

// The build makes this from the folder `page`.
constexpr page_file page_files[] = {
#include "weir_page_files.inc"
};

std::string type_of(std::string_view file) {
  return file.ends_with(".js") ? "text/javascript" : file.ends_with(".css") ? "text/css" : "text/html";
}

class site {
 public:
  explicit site(observer& watching) : watching_(&watching) {}

  http::reply operator()(std::string_view path) {
    if (path == "/status") return {200, "application/json", recent().json()};
    if (path == "/metrics") return {200, "text/plain; version=0.0.4", recent().prometheus()};
    if (path == "/healthz") {
      const job_status status = recent().status;
      return {status == job_status::failed ? 503U : 200U, "text/plain",
              std::string(boost::describe::enum_to_string(status, "")) + "\n"};
    }
    const std::string_view name = path == "/" ? "index.html" : path.substr(1);
    const auto* file = std::ranges::find(page_files, name, &page_file::name);
    if (file == std::end(page_files)) return {404, "text/plain", "Try /, /status, /metrics or /healthz.\n"};
    return {200, type_of(name), std::string(file->text)};
  }

 private:
  /// However many ask, the tasks are disturbed only so often.
  const job_metrics& recent() {
    const auto now = std::chrono::steady_clock::now();
    if (now >= stale_at_) {
      recent_ = watching_->look();
      stale_at_ = now + std::chrono::milliseconds(100);
    }
    return recent_;
  }

  observer* watching_;
  job_metrics recent_;
  std::chrono::steady_clock::time_point stale_at_;
};

}  // namespace

runtime::address parse_monitor_address(const std::string& text) {
  const std::string_view port = std::string_view(text).substr(text.starts_with(':') ? 1 : 0);
  const bool only_port = port.find_first_not_of("0123456789") == std::string_view::npos;
  return runtime::address::parse(only_port ? "127.0.0.1:" + std::string(port) : text);
}

http::handler site_of(observer& watching) { return site(watching); }

}  // namespace weir::monitor
