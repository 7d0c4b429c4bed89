#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace weir::test {

std::string read_text(const std::filesystem::path& path);

/// A temporary folder that goes with this object.
class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  std::string operator/(const std::string& name) const { return path_ / name; }
  /// Both return the file's path.
  std::string write(const std::string& name, std::string_view text) const;
  std::string append(const std::string& name, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace weir::test
