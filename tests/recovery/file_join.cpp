// A file-to-file window join, for check-kills to kill.
#include <thread>

#include "pipelines.hpp"

int main(int argc, char** argv) {
  using namespace weir::test;
  std::string left;
  std::string right;
  std::string output;
  weir::command_line flags("Joins two CSV files in windows of 100 ms");
  flags.add("LEFT", left, "A file, or a folder of files")
      .add("RIGHT", right, "The same")
      .add("OUTPUT", output, "A folder, or a single file")
      .parse(argc, argv);

  // Even a fast machine must take long enough to be killed.
  const probe dawdle = [](const event& pair) {
    if (pair.value % 50 == 0) std::this_thread::sleep_for(1ms);
  };
  weir::job job;
  const auto read = [&](const std::string& path) {
    return with_time(job.read(weir::csv<event>(path).epoch_unit(1ms)));
  };
  const flow lefts = read(left);
  window_joined(lefts, read(right), dawdle).write(weir::to_csv(output));
  return job.main(flags);
}
