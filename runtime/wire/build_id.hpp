#pragma once

#include <string>

namespace weir::runtime {

/// Identifies the code of the executable and, if Weir is linked into a shared library, of that library. It is
/// never empty: a file that was linked without a build id is hashed. Throws if that file cannot be read.
std::string get_build_id();

}  // namespace weir::runtime
