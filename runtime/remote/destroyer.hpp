#pragma once

namespace weir::runtime {

/// Lets a std::unique_ptr own an object of a C library.
template <auto Destroy>
struct destroyer {
  void operator()(auto* object) const { Destroy(object); }
};

}  // namespace weir::runtime
