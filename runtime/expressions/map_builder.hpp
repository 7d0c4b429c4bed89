#pragma once

#include <map>
#include <string>
#include <vector>

#include "weir/runtime/columns/fields.hpp"

namespace weir::runtime::functions {

/// Makes the fields of a MAP. A key that comes again keeps its place and takes the later value.
class map_builder {
 public:
  /// The fields' bytes must last as long as the builder.
  void set(packed_field key, packed_field value) {
    const auto [place, added] = places_.try_emplace({key.is_null(), key.text()}, entries_.size());
    if (added) entries_.insert(entries_.end(), {key, value});
    entries_[place->second + 1] = value;
  }

  void set_all(std::string_view map) {
    for (field_reader in(map); !in.at_end();) {
      const packed_field key = in.next();
      set(key, in.next());
    }
  }

  std::string fields() const { return join_fields(entries_); }

 private:
  std::map<std::pair<bool, std::string_view>, std::size_t> places_;
  std::vector<packed_field> entries_;
};

}  // namespace weir::runtime::functions
