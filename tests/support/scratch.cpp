#include "support/scratch.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace weir::test {

std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

scratch_folder::scratch_folder() {
  std::string pattern = std::filesystem::temp_directory_path() / "weir-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string scratch_folder::write(const std::string& name, std::string_view text) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name) << text;
  return path_ / name;
}

std::string scratch_folder::append(const std::string& name, std::string_view text) const {
  std::ofstream(path_ / name, std::ios::app) << text;
  return path_ / name;
}

}  // namespace weir::test
